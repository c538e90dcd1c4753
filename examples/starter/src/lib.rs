use gpu_layout::prelude::*;

/// A moon of a planet that sits at the origin, in units where the planet's `GM` is 1.
#[derive(Clone, Copy, Debug, GpuLayout)]
pub struct Moon {
    pub pos: [f32; 2],
    pub vel: [f32; 2],
}

/// Takes one time step, by the semi-implicit Euler method.
#[kernel]
pub fn orbit(moon: &mut Moon, dt: f32) {
    let [x, y] = moon.pos;
    let r = (x * x + y * y).sqrt();
    for k in 0..2 {
        moon.vel[k] -= dt * moon.pos[k] / (r * r * r);
        moon.pos[k] += dt * moon.vel[k];
    }
}

/// Adds up the kinetic and potential energy of all moons.
#[kernel]
pub fn add_energy(moon: &Moon, energy: Sum<f64>) {
    let ([x, y], [u, v]) = (moon.pos, moon.vel);
    energy.add(f64::from(0.5 * (u * u + v * v) - 1.0 / (x * x + y * y).sqrt()));
}
