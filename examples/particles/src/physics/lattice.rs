//! The start of the standard melt.

use super::{Atom, each, square};
use gpu_layout::{prelude::*, random::Random};

/// An fcc lattice with `cells` unit cells along each axis.
#[derive(Clone, Copy, GpuLayout)]
pub struct Fcc {
    pub cells: u32,
    pub spacing: f64,
    pub seed: u64,
}

/// Puts the atoms from `first` on at their sites with random velocities, and sums those and their squares.
#[kernel(for <f32>, <f64>)]
pub fn place<R: Real>(atom: &mut Atom<R>, #[index] i: usize, first: u32, fcc: Fcc, totals: Sum<[f64; 4]>) {
    let serial = first + i as u32;
    let site = serial % 4;
    let cell =
        [serial / 4 % fcc.cells, serial / 4 / fcc.cells % fcc.cells, serial / 4 / fcc.cells / fcc.cells];
    // The first site is the corner, and each other is the centre of a face.
    let offset = |k: usize| if site == 0 || site == 3 - k as u32 { 0.0 } else { 0.5 };
    let pos = each(|k| R::from_f64((f64::from(cell[k]) + offset(k)) * fcc.spacing));
    // No step has this number, so a thermostat draws other values.
    let mut random = Random::new(fcc.seed, serial.into(), u64::MAX);
    let mut draw = || R::from_f64(f64::from(random.uniform::<f32>()) - 0.5);
    *atom = Atom { listed_at: Whole(pos), vel: [draw(), draw(), draw()], serial, ..Atom::default() };
    let [x, y, z] = each(|k| atom.vel[k].to_f64());
    totals.add([x, y, z, square([x, y, z])]);
}

#[kernel(for <f32>, <f64>)]
pub fn rescale<R: Real>(vel: &mut [R; 3], drift: [f64; 3], scale: f64) {
    *vel = each(|k| R::from_f64((vel[k].to_f64() - drift[k]) * scale));
}
