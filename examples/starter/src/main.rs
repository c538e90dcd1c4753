use gpu_layout::prelude::*;
use starter::{Moon, add_energy, orbit};

const MOONS: usize = 100_000;

fn main() -> gpu_layout::Result<()> {
    let device = Device::best()?; // The first GPU, or the CPU if there is none.
    let on_a_circle = |r: f32| Moon { pos: [r, 0.0], vel: [0.0, 1.0 / r.sqrt()] };
    let host = Vec::from_iter((0..MOONS).map(|i| on_a_circle(1.0 + i as f32 / MOONS as f32)));
    let mut moons: GpuVec<Moon> = GpuVec::from_slice(&device, &host)?;
    let mut energy = Total::new(&device)?;

    println!("{MOONS} moons on {device}");
    for time in 1..=3 {
        for _ in 0..1000 {
            orbit(&mut moons, 0.001)?; // It queues the kernel, and does not wait.
        }
        add_energy(&moons, &mut energy)?;
        let (mean, [x, y]) = (energy.get()? / MOONS as f64, moons.get(0)?.pos); // These wait.
        println!("time {time}: mean energy {mean:.4}, first moon at ({x:.2}, {y:.2})");
    }
    Ok(())
}
