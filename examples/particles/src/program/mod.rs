//! The program: a run from its flags to its files.

mod cli;
mod files;
mod rows;

use crate::{
    formats,
    simulation::{SharedError, Simulation, Start, together},
};
use anyhow::Result;
use clap::Parser;
use cli::{Arguments, Precision};
use files::Files;
use gpu_layout::{Real, accumulate::Greatest};
use gpu_layout_kernels::Ranks;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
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

/// Runs what the command line asks for.
pub fn main() -> ExitCode {
    Ranks::main(|ranks| match Arguments::try_parse() {
        Ok(arguments) => match arguments.precision {
            Precision::F32 => run::<f32>(&arguments, ranks),
            Precision::F64 => run::<f64>(&arguments, ranks),
        },
        Err(usage) => {
            if ranks.rank() == 0 {
                usage.print()?;
            }
            Ok((usage.exit_code() as u8).into())
        }
    })
}

fn run<R: Real>(arguments: &Arguments, ranks: &Ranks) -> Result<ExitCode> {
    let tell = |line: String| {
        if ranks.rank() == 0 {
            eprintln!("{line}");
        }
    };
    let (settings, device) = (arguments.settings()?, arguments.open_device(ranks)?);
    let mut files = Files::new(arguments, settings, ranks)?;
    let start = match &arguments.input {
        Some(path) => Start::Given(together(ranks, formats::read(path))?),
        None => Start::Lattice {
            cells: arguments.cells,
            temperature: arguments.temperature.unwrap_or(Start::MELT_TEMPERATURE),
        },
    };
    let mut simulation = Simulation::<R>::split(ranks, &device, start, settings)?;
    let (stop, is_split) = (listen_for_stop()?, ranks.count() > 1);
    let others = if is_split { format!(", the first of {} ranks", ranks.count()) } else { String::new() };
    tell(format!("{} atoms in {} on {device}{others}", simulation.count(), std::any::type_name::<R>()));

    let (mut rows, before) = (Rows::new(arguments, &simulation)?, ranks.traffic());
    let outcome = match integrate(arguments, &mut simulation, &mut rows, &mut files, &stop) {
        Err(error) if is_split && !error.is::<SharedError>() => return Err(error),
        outcome => outcome,
    };
    let (after, steps) = (ranks.traffic(), simulation.step());
    // Whatever has ended the run, its frames are kept, and so is its state unless that is the cause.
    let (closed, was_stopped) = (together(ranks, files.close_trajectory()), is_stopped(&stop, ranks));
    let is_worth_saving = !simulation.is_broken() && (outcome.is_ok() || steps > 0);
    let saved = is_worth_saving.then(|| files.finish(&mut simulation, &rows, was_stopped));
    let seconds = outcome?;
    closed.and(saved.unwrap_or(Ok(())))?;
    if is_split && steps > 0 {
        let [messages, bytes] = [after.messages - before.messages, after.bytes - before.bytes]
            .map(|sent| ranks.reduce(sent, Greatest) as f64 / steps as f64);
        tell(format!("the busiest rank sent {bytes:.0} bytes in {messages:.1} messages a step"));
    }
    let rate = if steps == 0 { 0.0 } else { simulation.count() as f64 * steps as f64 / seconds };
    tell(format!("{steps} steps in {seconds:.3} s: {rate:.0} atom-steps/s"));
    Ok(if steps < arguments.steps { INTERRUPTED.into() } else { ExitCode::SUCCESS })
}

fn is_stopped(stop: &AtomicBool, ranks: &Ranks) -> bool {
    ranks.reduce(u8::from(stop.load(Ordering::Relaxed)), Greatest) != 0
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
    if simulation.ranks().rank() != 0 {
        bar.set_draw_target(ProgressDrawTarget::hidden());
    }
    let (start, mut is_last) = (Instant::now(), arguments.steps == 0);
    while !is_last {
        let step = simulation.step();
        let until = |period: u64| step.checked_rem(period).map_or(u64::MAX, |passed| period - passed);
        simulation.advance((arguments.steps - step).min(until(arguments.thermo)).min(until(frames)))?;
        let step = simulation.step();
        is_last = step == arguments.steps || is_stopped(stop, simulation.ranks());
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
