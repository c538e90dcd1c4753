//! The program: a run from its flags to its files.

#![forbid(unsafe_code)]

mod cli;
mod files;
mod rows;

use anyhow::Result;
use clap::Parser;
use cli::{Arguments, Precision};
use files::Files;
use gpu_layout::Real;
use indicatif::{ProgressBar, ProgressStyle};
use particles::{
    formats,
    simulation::{Simulation, Start},
};
use rows::Rows;
use signal_hook::{consts::TERM_SIGNALS, flag};
use std::{
    process::ExitCode,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Instant,
};

/// The status that shells give a program which Ctrl-C has ended.
const INTERRUPTED: u8 = 130;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let outcome = match arguments.precision {
        Precision::F32 => run::<f32>(&arguments),
        Precision::F64 => run::<f64>(&arguments),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run<R: Real>(arguments: &Arguments) -> Result<ExitCode> {
    let (settings, device) = (arguments.settings()?, arguments.open_device()?);
    let mut files = Files::new(arguments, settings)?;
    let start = match &arguments.input {
        Some(path) => Start::Given(formats::read(path)?),
        None => Start::Lattice {
            cells: arguments.cells,
            temperature: arguments.temperature.unwrap_or(Start::MELT_TEMPERATURE),
        },
    };
    let mut simulation = Simulation::<R>::new(&device, start, settings)?;
    let stop = listen_for_stop()?;
    eprintln!("{} atoms in {} on {device}", simulation.count(), std::any::type_name::<R>());

    let mut rows = Rows::new(arguments, &simulation)?;
    let outcome = integrate(arguments, &mut simulation, &mut rows, &mut files, &stop);
    // Whatever has ended the run, its frames are kept, and so is its state unless that is the cause.
    let (closed, steps) = (files.close_trajectory(), simulation.step());
    let is_worth_saving = !simulation.is_broken() && (outcome.is_ok() || steps > 0);
    let saved = is_worth_saving.then(|| files.finish(&mut simulation, &rows, stop.load(Ordering::Relaxed)));
    let seconds = outcome?;
    closed.and(saved.unwrap_or(Ok(())))?;
    let rate = if steps == 0 { 0.0 } else { simulation.count() as f64 * steps as f64 / seconds };
    eprintln!("{steps} steps in {seconds:.3} s: {rate:.0} atom-steps/s");
    Ok(if steps < arguments.steps { INTERRUPTED.into() } else { ExitCode::SUCCESS })
}

/// The first Ctrl-C, or a batch system's signal, sets the flag. A second ends the program at once.
fn listen_for_stop() -> Result<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    for &signal in TERM_SIGNALS {
        flag::register_conditional_shutdown(signal, INTERRUPTED.into(), stop.clone())?;
        flag::register(signal, stop.clone())?;
    }
    Ok(stop)
}

/// Takes the steps, with a row or a frame wherever one is due, and returns the seconds that they took.
fn integrate<R: Real>(
    arguments: &Arguments,
    simulation: &mut Simulation<R>,
    rows: &mut Rows,
    files: &mut Files<R>,
    stop: &AtomicBool,
) -> Result<f64> {
    let frames = if arguments.trajectory.is_some() { arguments.trajectory_every.get() } else { 0 };
    rows.print(simulation)?;
    files.write_frame(simulation)?;

    let style = ProgressStyle::with_template("{wide_bar} {human_pos} of {human_len} steps, {eta} left")?;
    let bar =
        ProgressBar::new(arguments.steps).with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
    let (start, mut is_last) = (Instant::now(), arguments.steps == 0);
    while !is_last {
        let step = simulation.step();
        let until = |period: u64| step.checked_rem(period).map_or(u64::MAX, |passed| period - passed);
        simulation.advance((arguments.steps - step).min(until(arguments.thermo)).min(until(frames)))?;
        let step = simulation.step();
        is_last = step == arguments.steps || stop.load(Ordering::Relaxed);
        if is_last || step.is_multiple_of(arguments.thermo) {
            bar.suspend(|| rows.print(simulation))?;
        }
        if is_last || step.is_multiple_of(frames) {
            files.write_frame(simulation)?;
        }
        bar.set_position(step);
    }
    Ok(start.elapsed().as_secs_f64())
}
