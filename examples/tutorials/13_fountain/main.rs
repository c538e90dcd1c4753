//! Particles that are born and die on the device, while the host only queues the steps.

use gpu_layout::{Error, prelude::*};
use gpu_layout_kernels::Population;
use tutorials::fountain::{Droplet, GRAVITY, fly, spout};

const NOZZLES: usize = 50;
const SPEED: f32 = 4.0;
const DT: f32 = 1.0 / 64.0;

fn main() -> gpu_layout::Result<()> {
    let device = Device::best()?;
    let nozzles: GpuVec<f32> = GpuVec::filled(&device, NOZZLES, SPEED)?;
    let mut droplets = Population::new(GpuVec::<Droplet>::new(&device), 1000)?;

    for second in 0..8 {
        for step in 64 * second..64 * (second + 1) {
            spout(&nozzles, step, droplets.append())?;
            droplets.update(|live, gone, born| fly(live, gone, born, DT))?;
        }
        // Only this waits. The first capacity is too small, which costs the fountain some births and no more.
        match droplets.len() {
            Err(Error::Full { needed, .. }) => droplets.grow_to(2 * needed)?,
            len => println!("{} droplets after {} s", len?, second + 1),
        }
    }

    // In the steady state each nozzle has a droplet for each step of a flight, and two for each of spray's.
    let steps_aloft = |speed: f32| (2.0 * speed / (GRAVITY * DT)) as usize - 1;
    assert_eq!(droplets.len()?, NOZZLES * (steps_aloft(SPEED) + 2 * (steps_aloft(1.0) + 1)));
    assert!(droplets.to_vec()?.iter().all(|droplet| droplet.pos[1] >= 0.0));
    Ok(())
}
