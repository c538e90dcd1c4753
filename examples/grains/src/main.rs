//! Prints how a silo drains.

#![forbid(unsafe_code)]

use clap::Parser;
use gpu_layout::Device;
use grains::silo::{Silo, block};

/// Drains a silo of spheres through a hole in its floor.
#[derive(Parser)]
struct Arguments {
    /// The steps to take, of 10 µs each
    #[arg(long, default_value_t = 20_000)]
    steps: usize,
    /// The grains along each side of the floor, in each of 20 layers
    #[arg(long, default_value_t = 12, value_parser = clap::value_parser!(u16).range(1..=2000))]
    side: u16,
}

fn main() -> anyhow::Result<()> {
    let Arguments { steps, side } = Arguments::parse();
    let (device, (setup, grains)) = (Device::best()?, block(side.into(), 20));
    let mut silo = Silo::new(&device, setup, &grains)?;
    println!(
        "{} grains on {device}\n{:>8} {:>8} {:>8} {:>12}",
        grains.len(),
        "step",
        "time, s",
        "drained",
        "energy, J"
    );
    let mut done = 0;
    while done < steps {
        let part = steps.div_ceil(10).min(steps - done);
        silo.run(part)?;
        done += part;
        let (time, drained) = (done as f32 * setup.dt, grains.len() - silo.grains.len());
        println!("{done:8} {time:8.4} {drained:8} {:12.4e}", silo.energy()?);
    }
    Ok(())
}
