//! The program: a run from its flags to its files.

mod cli;
mod files;
mod flags;
mod frames;
mod prepare;
mod rows;
mod signals;

use crate::{
    log,
    simulation::{SharedError, Simulation, together},
};
use anyhow::Result;
use cli::{Arguments, Precision};
use files::Files;
use gpu_layout::{Real, accumulate::Greatest, checkpoint::Reader};
use gpu_layout_kernels::Ranks;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use rows::Rows;
use signals::{INTERRUPTED, Stop};
use std::{process::ExitCode, time::Instant};

/// Runs what the command line asks for.
pub fn main() -> ExitCode {
    Ranks::main(|ranks| match flags::parse().map_err(anyhow::Error::downcast::<clap::Error>) {
        Ok((arguments, saved)) => match arguments.precision {
            Precision::F32 => run::<f32>(&arguments, saved, ranks),
            Precision::F64 => run::<f64>(&arguments, saved, ranks),
        },
        Err(Ok(usage)) => {
            if ranks.rank() == 0 {
                usage.print()?;
            }
            Ok((usage.exit_code() as u8).into())
        }
        Err(Err(error)) => Err(error),
    })
}

fn run<R: Real>(arguments: &Arguments, mut saved: Option<Reader>, ranks: &Ranks) -> Result<ExitCode> {
    let tell = |line: String| {
        if ranks.rank() == 0 {
            log::tell(line);
        }
    };
    let (mut settings, device) = (arguments.settings()?, arguments.open_device(ranks)?);
    together(ranks, if ranks.rank() == 0 { files::check(arguments, settings) } else { Ok(()) })?;
    let mut simulation = match &mut saved {
        Some(saved) => Simulation::<R>::resume(ranks, &device, saved, settings)?,
        None => {
            let start = together(ranks, prepare::start(arguments, &mut settings, &device, &tell))?;
            Simulation::split(ranks, &device, start, settings)?
        }
    };
    let (stop, is_split, first) = (Stop::listen()?, ranks.count() > 1, simulation.step());
    let others = if is_split { format!(", the first of {} ranks", ranks.count()) } else { String::new() };
    let origin = arguments
        .resume
        .as_ref()
        .map(|path| format!(", from step {first} of {}", path.display()))
        .unwrap_or_default();
    tell(format!(
        "{} atoms in {} on {device}{others}{origin}",
        simulation.count(),
        std::any::type_name::<R>()
    ));

    prepare::notes(arguments, saved.as_ref()).into_iter().for_each(tell);
    let mut rows = Rows::new(arguments, &simulation, saved.as_mut())?;
    let (mut files, before) =
        (Files::open(arguments, settings, &simulation, saved.as_mut())?, ranks.traffic());
    drop(saved);
    let outcome = match integrate(arguments, &mut simulation, &mut rows, &mut files, &stop) {
        Err(error) if is_split && !error.is::<SharedError>() => return Err(error),
        outcome => outcome,
    };
    let (after, steps) = (ranks.traffic(), simulation.step() - first);
    // Whatever has ended the run, its frames are kept, and so is its state unless that is the cause.
    let is_worth_saving = !simulation.is_broken() && (outcome.is_ok() || steps > 0);
    let kept = is_worth_saving.then(|| files.write_checkpoint(&mut simulation, &rows));
    let (closed, was_stopped) = (together(ranks, files.close_trajectory()), stop.is_asked(ranks));
    let written = is_worth_saving.then(|| files.finish(&mut simulation, &rows, was_stopped));
    let seconds = outcome?;
    [kept, Some(closed), written].into_iter().flatten().collect::<Result<()>>()?;
    if is_split && steps > 0 {
        let [messages, bytes] = [after.messages - before.messages, after.bytes - before.bytes]
            .map(|sent| ranks.reduce(sent, Greatest) as f64 / steps as f64);
        tell(format!("the busiest rank sent {bytes:.0} bytes in {messages:.1} messages a step"));
    }
    let rate = if steps == 0 { 0.0 } else { simulation.count() as f64 * steps as f64 / seconds };
    tell(format!("{steps} steps in {seconds:.3} s: {rate:.0} atom-steps/s"));
    Ok(if steps < arguments.steps { INTERRUPTED.into() } else { ExitCode::SUCCESS })
}

/// Takes the steps, with a row, a frame or a checkpoint wherever one is due, and returns the seconds that they took.
///
/// A checkpoint comes after the frame and the sample that are due at its step. It comes before those that only the last step has,
/// so that a run in parts keeps what an unbroken one does. Each row is printed last, since that is what fails after a hang-up.
fn integrate<R: Real>(
    arguments: &Arguments,
    run: &mut Simulation<R>,
    rows: &mut Rows,
    files: &mut Files<R>,
    stop: &Stop,
) -> Result<f64> {
    let frames = arguments.trajectory.as_ref().map_or(0, |_| arguments.trajectory_every.get());
    let checkpoints = arguments.checkpoint.as_ref().map_or(0, |_| arguments.checkpoint_every.get());
    let (first, end, row) = (run.step(), run.step().saturating_add(arguments.steps), rows.measure(run)?);
    if !arguments.has_same_trajectory {
        files.write_frame(run)?;
    }
    files.write_checkpoint(run, rows)?;
    rows.print(run, &row)?;

    let style = ProgressStyle::with_template("{wide_bar} {human_pos} of {human_len} steps, {eta} left")?;
    let bar =
        ProgressBar::new(arguments.steps).with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
    if run.ranks().rank() != 0 {
        bar.set_draw_target(ProgressDrawTarget::hidden());
    }
    let (start, mut is_last) = (Instant::now(), arguments.steps == 0);
    while !is_last {
        let until = |period: u64| run.step().checked_rem(period).map_or(u64::MAX, |passed| period - passed);
        run.advance(
            [arguments.thermo, frames, checkpoints].map(until).into_iter().fold(end - run.step(), u64::min),
        )?;
        let step = run.step();
        is_last = step == end || stop.is_asked(run.ranks());
        let mut row = step.is_multiple_of(arguments.thermo).then(|| rows.measure(run)).transpose()?;
        if step.is_multiple_of(frames) {
            files.write_frame(run)?;
        }
        if is_last || step.is_multiple_of(checkpoints) {
            files.write_checkpoint(run, rows)?;
        }
        if is_last && !step.is_multiple_of(frames) {
            files.write_frame(run)?;
        }
        if is_last && row.is_none() {
            row = Some(rows.measure(run)?);
        }
        row.iter().try_for_each(|row| bar.suspend(|| rows.print(run, row)))?;
        bar.set_position(step - first);
    }
    let seconds = start.elapsed().as_secs_f64();
    rows.rdf.iter_mut().filter(|rdf| rdf.is_empty()).try_for_each(|rdf| rdf.sample(run))?;
    Ok(seconds)
}
