//! The command line.

#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use gpu_layout::{Device, Real};
use particles::{
    formats::{self, Output},
    simulation::{Settings, Simulation, Thermo},
    system::System,
};
use std::{
    io::{self, Write},
    num::NonZeroU64,
    path::PathBuf,
    process::ExitCode,
    time::Instant,
};

/// No run needs less memory than this for each atom.
const LEAST_BYTES_PER_ATOM: usize = 150;

/// Lennard-Jones molecular dynamics in reduced units. With no arguments it runs the standard melt.
#[derive(Parser)]
#[command(version, allow_negative_numbers = true)]
struct Arguments {
    /// A LAMMPS data file, or extended XYZ (.xyz, .extxyz)
    #[arg(long, value_name = "FILE", conflicts_with = "cells")]
    input: Option<PathBuf>,
    /// An fcc lattice of 4·N³ atoms
    #[arg(long, value_name = "N", default_value_t = 20)]
    cells: usize,
    /// The steps to take; 0 prints the starting state
    #[arg(long, value_name = "N", default_value_t = 100)]
    steps: u64,
    /// The time step
    #[arg(long, value_name = "X", default_value_t = Settings::default().dt, value_parser = positive)]
    dt: f64,
    /// The cutoff, for pairs that have none in the input
    #[arg(long, value_name = "X", default_value_t = Settings::default().cutoff, value_parser = positive)]
    cutoff: f64,
    /// How much farther than the cutoff the neighbour lists reach
    #[arg(long, value_name = "X", default_value_t = Settings::default().skin, value_parser = not_negative)]
    skin: f64,
    /// Rebuild the lists on this period, unchecked; without it no pair is ever missed
    #[arg(long, value_name = "N")]
    rebuild_every: Option<NonZeroU64>,
    /// Print a row every N steps, as well as at the first and the last; 0 for those two only
    #[arg(long, value_name = "N", default_value_t = 100)]
    thermo: u64,
    /// How to print the rows; CSV keeps every digit
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Table)]
    format: Format,
    /// The precision of positions, velocities and forces
    #[arg(long, value_enum, ignore_case = true, default_value_t = Precision::F64)]
    precision: Precision,
    /// Where to run; auto takes a GPU if there is one
    #[arg(long, value_enum, ignore_case = true, default_value_t = Processor::Auto)]
    device: Processor,
    /// The threads of a run on the CPU [default: all]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Write the final state, as a LAMMPS data file (.data, .lmp) or extended XYZ (.xyz, .extxyz)
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Table,
    Csv,
}

#[derive(Clone, Copy, ValueEnum)]
enum Precision {
    F32,
    F64,
}

#[derive(Clone, Copy, ValueEnum)]
enum Processor {
    Auto,
    Cpu,
    Gpu,
}

fn not_negative(text: &str) -> Result<f64> {
    let value: f64 = text.parse()?;
    ensure!(value >= 0.0 && value.is_finite(), "it must be finite, and not negative");
    Ok(value)
}

fn positive(text: &str) -> Result<f64> {
    let value: f64 = text.parse()?;
    ensure!(value > 0.0 && value.is_finite(), "it must be finite, and above zero");
    Ok(value)
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let outcome = match arguments.precision {
        Precision::F32 => run::<f32>(&arguments),
        Precision::F64 => run::<f64>(&arguments),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn open_device(arguments: &Arguments) -> gpu_layout::Result<Device> {
    let device = match arguments.device {
        Processor::Auto => Device::best()?,
        Processor::Cpu => Device::cpu(),
        Processor::Gpu => Device::gpu(0)?,
    };
    arguments.threads.filter(|_| !device.is_gpu()).map_or(Ok(device), Device::cpu_with_threads)
}

fn run<R: Real>(arguments: &Arguments) -> Result<()> {
    let &Arguments { steps, dt, cutoff, skin, rebuild_every, thermo, format, .. } = arguments;
    let output = arguments.output.as_deref().map(Output::new).transpose()?;
    let device = open_device(arguments)?;
    let system = match &arguments.input {
        Some(path) => formats::read(path)?,
        None => {
            let count = System::melt_atoms(arguments.cells)?;
            let (needed, free) = (count * LEAST_BYTES_PER_ATOM, device.free_memory().unwrap_or(usize::MAX));
            ensure!(
                needed <= free,
                "{count} atoms need more than {needed} bytes, and {device} has {free} free"
            );
            System::melt(arguments.cells)?
        }
    };
    let count = system.atoms.len();
    eprintln!("{count} atoms in {} on {device}", std::any::type_name::<R>());

    let mut simulation = Simulation::<R>::new(&device, system, Settings { dt, cutoff, skin, rebuild_every })?;
    print_row(format, 0, simulation.thermo()?)?;
    let start = Instant::now();
    for step in 1..=steps {
        simulation.step()?;
        if step == steps || step.is_multiple_of(thermo) {
            print_row(format, step, simulation.thermo()?)?;
        }
    }
    let seconds = start.elapsed().as_secs_f64();
    if let Some(output) = output {
        output.write(simulation.system()?, cutoff)?;
    }
    let rate = if steps == 0 { 0.0 } else { count as f64 * steps as f64 / seconds };
    eprintln!("{steps} steps in {seconds:.3} s: {rate:.0} atom-steps/s");
    Ok(())
}

fn print_row(format: Format, step: u64, Thermo { temp, pe, ke, etotal, press }: Thermo) -> io::Result<()> {
    let mut out = io::stdout().lock();
    match (format, step) {
        (Format::Csv, 0) => writeln!(out, "step,temp,pe,ke,etotal,press")?,
        (Format::Table, 0) => writeln!(
            out,
            "{:>10} {:>14} {:>14} {:>14} {:>14} {:>14}",
            "step", "temp", "pe", "ke", "etotal", "press"
        )?,
        _ => {}
    }
    match format {
        Format::Csv => writeln!(out, "{step},{temp},{pe},{ke},{etotal},{press}"),
        Format::Table => {
            writeln!(out, "{step:10} {temp:14.8} {pe:14.8} {ke:14.8} {etotal:14.8} {press:14.8}")
        }
    }
}
