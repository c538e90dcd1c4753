//! Prints how a silo drains.

#![forbid(unsafe_code)]

use clap::Parser;
use gpu_layout::{Device, vtk::Series};
use grains::silo::{Silo, block};
use std::path::PathBuf;

/// Drains a silo of spheres through a hole in its floor.
#[derive(Parser)]
struct Arguments {
    /// The steps to take, of 10 µs each
    #[arg(long, default_value_t = 20_000)]
    steps: u64,
    /// The grains along each side of the floor, in each of 20 layers
    #[arg(long, default_value_t = 12, value_parser = clap::value_parser!(u16).range(1..=2000))]
    side: u16,
    /// The steps between two rows, frames or checkpoints
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u64).range(1..))]
    every: u64,
    /// A `.pvd` file to write the frames to, for ParaView
    #[arg(long)]
    series: Option<PathBuf>,
    /// A file to keep the latest state in
    #[arg(long)]
    checkpoint: Option<PathBuf>,
    /// A checkpoint to go on from
    #[arg(long, conflicts_with = "side")]
    resume: Option<PathBuf>,
}

fn main() -> anyhow::Result<()> {
    let Arguments { steps, side, every, series, checkpoint, resume } = Arguments::parse();
    let (device, (setup, grains)) = (Device::best()?, block(side.into(), 20));
    let mut silo = resume
        .as_ref()
        .map_or_else(|| Silo::new(&device, setup, &grains), |path| Silo::resume(&device, path))?;
    let open = |path| if resume.is_some() { Series::resume(path, silo.time()) } else { Series::create(path) };
    let mut series = series.map(open).transpose()?;
    println!("{} grains on {device}\n    step  time, s  drained    energy, J", silo.grains.len());

    let end = silo.step.saturating_add(steps);
    loop {
        let (step, time, drained) = (silo.step, silo.time(), silo.poured - silo.grains.len() as u64);
        println!("{step:8} {time:8.4} {drained:8} {:12.4e}", silo.energy()?);
        if let Some(series) = series.as_mut().filter(|series| series.last_time() != Some(time)) {
            series.add_points(time, &silo.grains, "pos")?;
        }
        if let Some(path) = &checkpoint {
            series.iter_mut().try_for_each(Series::flush)?;
            silo.save(path)?;
        }
        if step == end {
            return Ok(series.map_or(Ok(()), Series::finish)?);
        }
        silo.run((every - step % every).min(end - step) as usize)?;
    }
}
