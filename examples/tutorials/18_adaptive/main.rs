//! An adaptive time step that stays on the device, so that a whole step can be recorded and replayed.

use gpu_layout::{Recording, prelude::*};
use tutorials::adaptive::{Clock, LEASH, advance, find_fastest, tick};

const STEPS: u32 = 300;

fn main() -> gpu_layout::Result<()> {
    let device = Device::best()?;
    let mut points: GpuVec<f64> = GpuVec::from_slice(&device, &[0.1, -0.5, 1.0])?;
    let (mut clock, mut fastest) =
        (GpuVec::<Clock>::filled(&device, 1, Clock::default())?, Total::new(&device)?);

    let mut step = Recording::new(&device, || {
        find_fastest(&points, &mut fastest)?;
        tick(&mut clock, &mut fastest)?;
        advance(&mut points, clock.fields().dt)
    })?;
    for _ in 1..STEPS {
        step.replay((&mut points, &mut clock, &mut fastest))?;
    }

    // The host waits for the first time here. The exact solution is x = exp(t).
    let (x, Clock { time, dt }) = (points.get(2)?, clock.get(0)?);
    assert!((x - 1.0 - LEASH * f64::from(STEPS)).abs() < 1e-9 && (time - x.ln()).abs() < LEASH);
    println!("x is {x:.3} at time {time:.3}, and the step has shrunk to {dt:.4}");
    Ok(())
}
