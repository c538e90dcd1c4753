//! Prints how a dam breaks over a cube of jelly.

#![forbid(unsafe_code)]

use clap::Parser;
use gpu_layout::Device;
use splash::tank::{Tank, dam_break};

/// Breaks a dam over a falling cube of jelly.
#[derive(Parser)]
struct Arguments {
    /// The steps to take, each as long as is stable
    #[arg(long, default_value_t = 1000)]
    steps: usize,
    /// The cells along each side of the tank
    #[arg(long, default_value_t = 32, value_parser = clap::value_parser!(u16).range(8..=512))]
    cells: u16,
}

fn main() -> anyhow::Result<()> {
    let Arguments { steps, cells } = Arguments::parse();
    let device = Device::best()?;
    let mut tank = Tank::new(&device, cells.into(), &dam_break(cells.into()))?;
    println!("{} particles on {device}", tank.particles.len());
    println!("    step     time  step, ms    water: height  energy    jelly: height  energy");
    let mut done = 0;
    while done < steps {
        let part = steps.div_ceil(10).min(steps - done);
        tank.run(part)?;
        done += part;
        let (clock, [water, jelly]) = (tank.clock.get(0)?, tank.means()?);
        let (time, step) = (clock.time, 1e3 * clock.next_step);
        println!(
            "{done:8} {time:8.4} {step:9.4} {:16.4} {:7.4} {:16.4} {:7.4}",
            water[0], water[1], jelly[0], jelly[1]
        );
    }
    Ok(())
}
