//! Prints how a dam breaks over a cube of jelly.

#![forbid(unsafe_code)]

use clap::Parser;
use gpu_layout::{Device, vtk::Series};
use splash::tank::{Tank, dam_break};
use std::path::PathBuf;

/// Breaks a dam over a falling cube of jelly.
#[derive(Parser)]
struct Arguments {
    /// The steps to take, each as long as is stable
    #[arg(long, default_value_t = 1000)]
    steps: u64,
    /// The cells along each side of the tank
    #[arg(long, default_value_t = 32, value_parser = clap::value_parser!(u16).range(8..=512))]
    cells: u16,
    /// The steps between two rows, frames or checkpoints
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u64).range(1..))]
    every: u64,
    /// A `.pvd` file to write the frames to, for ParaView
    #[arg(long)]
    series: Option<PathBuf>,
    /// A file to keep the latest state in
    #[arg(long)]
    checkpoint: Option<PathBuf>,
    /// A checkpoint to go on from
    #[arg(long, conflicts_with = "cells")]
    resume: Option<PathBuf>,
}

fn main() -> anyhow::Result<()> {
    let Arguments { steps, cells, every, series, checkpoint, resume } = Arguments::parse();
    let device = Device::best()?;
    let start = || Tank::new(&device, cells.into(), &dam_break(cells.into()));
    let mut tank = resume.as_ref().map_or_else(start, |path| Tank::resume(&device, path))?;
    let open = |path| {
        if resume.is_some() { Series::resume(path, tank.clock.get(0)?.time) } else { Series::create(path) }
    };
    let mut series = series.map(open).transpose()?;
    println!("{} particles on {device}", tank.particles.len());
    println!("    step     time  step, ms    water: height  energy    jelly: height  energy");

    let end = tank.step.saturating_add(steps);
    loop {
        let (step, clock, [water, jelly]) = (tank.step, tank.clock.get(0)?, tank.means()?);
        let (time, length) = (clock.time, 1e3 * clock.next_step);
        println!(
            "{step:8} {time:8.4} {length:9.4} {:16.4} {:7.4} {:16.4} {:7.4}",
            water[0], water[1], jelly[0], jelly[1]
        );
        if let Some(series) = series.as_mut().filter(|series| series.last_time() != Some(time)) {
            series.add_points(time, &tank.particles, "pos")?;
        }
        if let Some(path) = &checkpoint {
            series.iter_mut().try_for_each(Series::flush)?;
            tank.save(path)?;
        }
        if step == end {
            return Ok(series.map_or(Ok(()), Series::finish)?);
        }
        tank.run((every - step % every).min(end - step) as usize)?;
    }
}
