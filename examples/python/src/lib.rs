//! The module `argon.kernels`. Each item with `#[python]` appears in it.

#![forbid(unsafe_code)]

pub mod lennard_jones;

use gpu_layout::{prelude::*, python};

gpu_layout::python_module!(kernels);

/// Point masses.
#[python(Particles)]
#[derive(Clone, Copy, Default, GpuLayout)]
pub struct Particle {
    /// Where it is.
    pub pos: [f32; 3],
    pub vel: [f32; 3],
    pub mass: f32,
    pub id: u32,
}

/// Moves each particle along its velocity for the time `dt`.
#[python]
#[kernel]
pub fn drift(particles: &mut Particle, dt: f32) {
    for k in 0..3 {
        particles.pos[k] += particles.vel[k] * dt;
    }
}

/// Returns the kinetic energy of all the particles.
#[python]
#[kernel]
pub fn kinetic_energy(particles: &Particle, energy: Sum<f64>) {
    let [x, y, z] = particles.vel;
    energy.add(f64::from(0.5 * particles.mass * (x * x + y * y + z * z)));
}

/// Adds `x` to `y`, element by element.
#[python]
#[kernel]
pub fn add(x: &f32, y: &mut f32) {
    *y += x;
}
