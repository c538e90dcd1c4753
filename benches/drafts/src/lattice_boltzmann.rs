//! The lattice Boltzmann method on the D3Q19 lattice, in a periodic box.

use gpu_layout::prelude::*;

#[rustfmt::skip]
pub const VELOCITIES: [[i32; 3]; 19] = [
    [0, 0, 0],
    [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1],
    [1, 1, 0], [-1, -1, 0], [1, -1, 0], [-1, 1, 0],
    [1, 0, 1], [-1, 0, -1], [1, 0, -1], [-1, 0, 1],
    [0, 1, 1], [0, -1, -1], [0, 1, -1], [0, -1, 1],
];

const FACE: f32 = 1.0 / 18.0;
const EDGE: f32 = 1.0 / 36.0;

#[rustfmt::skip]
pub const WEIGHTS: [f32; 19] = [
    1.0 / 3.0,
    FACE, FACE, FACE, FACE, FACE, FACE,
    EDGE, EDGE, EDGE, EDGE, EDGE, EDGE, EDGE, EDGE, EDGE, EDGE, EDGE, EDGE,
];

#[derive(Clone, Copy, Debug, Default, GpuLayout)]
pub struct Site {
    pub f: [f32; 19],
}

/// Pulls each population from the site upstream, and relaxes it towards equilibrium (the BGK collision).
#[kernel]
pub fn stream_and_collide(site: &mut Site, #[index] at: [usize; 3], old: View3<Site>, omega: f32) {
    let size = old.extent();
    let mut f = [0.0; 19];
    for q in 0..19 {
        let mut from = [0; 3];
        for a in 0..3 {
            let n = size[a] as i32;
            from[a] = ((at[a] as i32 - VELOCITIES[q][a] + n) % n) as usize;
        }
        f[q] = old.at(from).f[q];
    }

    let mut rho = 0.0;
    let mut u = [0.0; 3];
    for q in 0..19 {
        rho += f[q];
        for a in 0..3 {
            u[a] += f[q] * VELOCITIES[q][a] as f32;
        }
    }
    for a in 0..3 {
        u[a] /= rho;
    }

    let uu = u[0] * u[0] + u[1] * u[1] + u[2] * u[2];
    for q in 0..19 {
        let c = VELOCITIES[q];
        let cu = c[0] as f32 * u[0] + c[1] as f32 * u[1] + c[2] as f32 * u[2];
        let equilibrium = WEIGHTS[q] * rho * (1.0 + 3.0 * cu + 4.5 * cu * cu - 1.5 * uu);
        site.f[q] = f[q] + omega * (equilibrium - f[q]);
    }
}
