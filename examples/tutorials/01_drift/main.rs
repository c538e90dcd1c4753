//! A plain struct, a kernel over it, and a panic that comes back as an error.

use gpu_layout::prelude::*;
use tutorials::drift::{Particle, drift};

fn main() -> gpu_layout::Result<()> {
    let device = Device::best()?;
    let host: Vec<_> =
        (0..1000).map(|id| Particle { pos: [0.0; 3], vel: [id as f32, 0.0, 2.0], mass: 1.0, id }).collect();
    let mut particles: GpuVec<Particle> = GpuVec::from_slice(&device, &host)?;

    drift(&mut particles, 0.5)?;
    assert_eq!(particles.get(10)?.pos, [5.0, 0.0, 1.0]);

    // A launch does not wait, so the next call that does wait reports the panic.
    drift(&mut particles, -1.0)?;
    println!("on {device}: {}", particles.to_vec().unwrap_err());
    Ok(())
}
