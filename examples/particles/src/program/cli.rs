//! The command line.

use crate::{
    simulation::Settings,
    thermostat::{Bath, Thermostat},
};
use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use gpu_layout::Device;
use gpu_layout_kernels::Ranks;
use std::{num::NonZeroU64, path::PathBuf};

const RUN: &str = "The run";
const HEAT: &str = "Temperature";
const OUTPUT: &str = "Output";
const MACHINE: &str = "The machine";

/// Lennard-Jones molecular dynamics in reduced units. With no arguments it runs the standard melt.
#[derive(Parser)]
#[command(version, allow_negative_numbers = true)]
pub struct Arguments {
    /// A LAMMPS data file, or extended XYZ (.xyz, .extxyz); either may be packed (.gz)
    #[arg(long, value_name = "FILE", conflicts_with = "cells", help_heading = RUN)]
    pub input: Option<PathBuf>,
    /// An fcc lattice of 4·N³ atoms
    #[arg(long, value_name = "N", default_value_t = 20, help_heading = RUN)]
    pub cells: usize,
    /// Atoms in a unit of volume; a file's box is scaled to it [default for a lattice: 0.8442]
    #[arg(long, value_name = "X", value_parser = positive, help_heading = RUN)]
    pub density: Option<f64>,
    /// First move a file's atoms downhill, until no force is above this one, or 0.001
    #[arg(long, value_name = "FORCE", num_args = 0..=1, default_missing_value = "0.001", value_parser = positive, help_heading = RUN)]
    pub minimize: Option<f64>,
    /// Go on from a checkpoint, with its physics, its columns and its trajectory
    #[arg(long, value_name = "FILE", help_heading = RUN)]
    pub resume: Option<PathBuf>,
    /// The steps to take; 0 prints the starting state
    #[arg(long, value_name = "N", default_value_t = 100, help_heading = RUN)]
    pub steps: u64,
    /// The time step
    #[arg(long, value_name = "X", default_value_t = Settings::default().dt, value_parser = positive, help_heading = RUN)]
    dt: f64,
    /// The cutoff, for pairs that have none in the input
    #[arg(long, value_name = "X", default_value_t = Settings::default().cutoff, value_parser = positive, help_heading = RUN)]
    cutoff: f64,
    /// Raise the potential to be zero at the cutoff
    #[arg(long, help_heading = RUN)]
    shift: bool,
    /// How much farther than the cutoff the neighbour lists reach
    #[arg(long, value_name = "X", default_value_t = Settings::default().skin, value_parser = not_negative, help_heading = RUN)]
    skin: f64,
    /// Rebuild the lists on this period, unchecked; without it no pair is ever missed
    #[arg(long, value_name = "N", help_heading = RUN)]
    rebuild_every: Option<NonZeroU64>,

    /// Hold the run at --temperature; without this the energy is conserved
    #[arg(long, value_enum, ignore_case = true, requires = "temperature", help_heading = HEAT)]
    thermostat: Option<Thermostat>,
    /// Of the thermostat, and of a lattice or a file at rest at the start [default for a lattice: 1.44]
    #[arg(long, value_name = "X", value_parser = not_negative, help_heading = HEAT)]
    pub temperature: Option<f64>,
    /// The time in which the thermostat relaxes
    #[arg(long, value_name = "X", default_value_t = 0.5, value_parser = positive, requires = "thermostat", help_heading = HEAT)]
    damping: f64,
    /// Of the velocities that are drawn, and of Langevin's noise
    #[arg(long, value_name = "N", default_value_t = Settings::default().seed, help_heading = HEAT)]
    seed: u64,

    /// Print a row every N steps, as well as at the first and the last; 0 for those two only
    #[arg(long, value_name = "N", default_value_t = 100, help_heading = OUTPUT)]
    pub thermo: u64,
    /// How to print the rows; CSV keeps every digit
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Table, help_heading = OUTPUT)]
    pub format: Format,
    /// Add the mean squared displacement to the rows, less the motion of the centre of mass
    #[arg(long, help_heading = OUTPUT)]
    pub msd: bool,
    /// Add the pressure tensor to the rows
    #[arg(long, help_heading = OUTPUT)]
    pub pressure_tensor: bool,
    /// Give --msd for each type too, and --rdf for each pair of types
    #[arg(long, help_heading = OUTPUT)]
    pub by_type: bool,
    /// Write the final state, as a LAMMPS data file (.data, .lmp) or extended XYZ (.xyz, .extxyz)
    #[arg(long, value_name = "FILE", help_heading = OUTPUT)]
    pub output: Option<PathBuf>,
    /// Write frames as extended XYZ or as a LAMMPS dump (.lammpstrj), to one file, or to a file each if the name has a * for the step
    #[arg(long, value_name = "FILE", help_heading = OUTPUT)]
    pub trajectory: Option<PathBuf>,
    /// The steps between frames
    #[arg(long, value_name = "N", default_value = "100", requires = "trajectory", help_heading = OUTPUT)]
    pub trajectory_every: NonZeroU64,
    /// Keep the whole state in this file, for --resume
    #[arg(long, value_name = "FILE", help_heading = OUTPUT)]
    pub checkpoint: Option<PathBuf>,
    /// The steps between checkpoints; the first and the last step have one too
    #[arg(long, value_name = "N", default_value = "10000", requires = "checkpoint", help_heading = OUTPUT)]
    pub checkpoint_every: NonZeroU64,
    /// Write the radial distribution function as CSV, averaged over the rows after the first
    #[arg(long, value_name = "FILE", help_heading = OUTPUT)]
    pub rdf: Option<PathBuf>,
    /// Draw the final state, the energies and g(r), as SVG
    #[arg(long, value_name = "FILE", help_heading = OUTPUT)]
    pub picture: Option<PathBuf>,

    /// The precision of positions, velocities and forces
    #[arg(long, value_enum, ignore_case = true, default_value_t = Precision::F64, help_heading = MACHINE)]
    pub precision: Precision,
    /// Where to run; auto takes a GPU if there is one
    #[arg(long, value_enum, ignore_case = true, default_value_t = Processor::Auto, help_heading = MACHINE)]
    device: Processor,
    /// The threads of each rank on the CPU [default: all, shared among the ranks]
    #[arg(long, value_name = "N", help_heading = MACHINE)]
    threads: Option<usize>,

    /// Whether --cutoff was typed.
    #[arg(skip)]
    pub has_cutoff: bool,
    /// The flags that a checkpoint keeps.
    #[arg(skip)]
    pub kept: Vec<String>,
    /// Whether the trajectory is that of the checkpoint which the run resumes from.
    #[arg(skip)]
    pub has_same_trajectory: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Table,
    Csv,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Precision {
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

impl Arguments {
    pub fn settings(&self) -> Result<Settings> {
        let &Self { dt, cutoff, shift, skin, rebuild_every, thermostat, temperature, damping, seed, .. } =
            self;
        ensure!(
            thermostat != Some(Thermostat::NoseHoover) || temperature != Some(0.0),
            "a Nosé-Hoover thermostat needs a --temperature above zero"
        );
        let bath = thermostat.zip(temperature).map(|(thermostat, temperature)| Bath {
            thermostat,
            temperature,
            damping,
        });
        Ok(Settings { dt, cutoff, shift, skin, rebuild_every, bath, seed })
    }

    /// The flags that a resumed run cannot change, with their values.
    pub fn physics(&self) -> [(&str, String); 11] {
        [
            ("dt", format!("{}", self.dt)),
            ("cutoff", format!("{}", self.cutoff)),
            ("shift", format!("{}", self.shift)),
            ("skin", format!("{}", self.skin)),
            ("rebuild-every", self.rebuild_every.map_or("none".into(), |steps| steps.to_string())),
            ("thermostat", self.thermostat.map_or("none".into(), |thermostat| format!("{thermostat:?}"))),
            ("temperature", self.temperature.map_or("none".into(), |temperature| temperature.to_string())),
            ("damping", format!("{}", self.damping)),
            ("seed", format!("{}", self.seed)),
            ("precision", format!("{:?}", self.precision)),
            ("by-type", format!("{}", self.by_type)),
        ]
    }

    pub fn open_device(&self, ranks: &Ranks) -> gpu_layout::Result<Device> {
        let device = match self.device {
            Processor::Auto => ranks.best()?,
            Processor::Cpu => ranks.cpu()?,
            Processor::Gpu => ranks.gpu()?,
        };
        self.threads.filter(|_| !device.is_gpu()).map_or(Ok(device), Device::cpu_with_threads)
    }
}
