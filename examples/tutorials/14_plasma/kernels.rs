//! Electrons on a uniform background of ions, in a periodic box. The plasma frequency is 1.

use gpu_layout::prelude::*;

pub const LENGTH: f64 = core::f64::consts::TAU;
pub const CELLS: usize = 64;
pub const DX: f64 = LENGTH / CELLS as f64;
pub const ELECTRONS: usize = 2048;
/// The mass of a particle. Its charge is `-MASS`.
pub const MASS: f64 = LENGTH / ELECTRONS as f64;
/// One particle in fixed point. Integers give the same sum in any order, and floats do not.
const ONE: f64 = (1u64 << 40) as f64;

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Electron {
    pub x: f64,
    pub v: f64,
}

/// The two nodes around `x`, and the weight of each.
#[inline]
fn shape(x: f64) -> [(usize, f64); 2] {
    let (i, w) = ((x / DX).floor() as usize, (x / DX).fract());
    [(i % CELLS, 1.0 - w), ((i + 1) % CELLS, w)]
}

#[kernel]
pub fn deposit(p: &Electron, count: AtomicView<u64>) {
    let [(i, a), (j, b)] = shape(p.x);
    count.fetch_add(i, (a * ONE).round() as u64);
    count.fetch_add(j, (b * ONE).round() as u64);
}

/// Gauss's law: a sheet of charge `q` at a distance `d` to the left makes the field `q (1/2 - d/L)`.
#[kernel]
pub fn solve(e: &mut f64, #[index] i: usize, count: View<u64>) {
    *e = 0.0;
    for d in 1..CELLS {
        let q = -MASS * count.at((i + CELLS - d) % CELLS) as f64 / ONE;
        *e += q * (0.5 - d as f64 * DX / LENGTH);
    }
}

#[kernel]
pub fn kick(p: &mut Electron, field: View<f64>, dt: f64) {
    let [(i, a), (j, b)] = shape(p.x);
    let e = a * field.at(i) + b * field.at(j);
    p.v -= e * dt;
}

#[kernel]
pub fn drift(p: &mut Electron, dt: f64) {
    p.x = (p.x + p.v * dt).rem_euclid(LENGTH);
}

#[kernel]
pub fn measure_electrons(p: &Electron, momentum: Sum<f64>, energy: Sum<f64>) {
    momentum.add(MASS * p.v);
    energy.add(0.5 * MASS * p.v * p.v);
}

#[kernel]
pub fn measure_field(e: &f64, energy: Sum<f64>) {
    energy.add(0.5 * e * e * DX);
}
