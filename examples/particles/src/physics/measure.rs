//! Looks at the atoms, and changes nothing.

use super::{Atom, Point, each, forces::Interaction, square};
use gpu_layout::prelude::*;
use gpu_layout_kernels::Pairs;

/// An atom as it is at a whole step.
#[derive(Clone, Copy, Default, GpuLayout)]
pub struct State<R> {
    pub pos: [R; 3],
    pub vel: [R; 3],
    pub image: [i32; 3],
    pub kind: u32,
    pub serial: u32,
}

/// The velocity with the kick that it lacks.
#[inline(always)]
fn velocity<R: Real>(atom: &Atom<R>, force: [R; 3], mobility: R, lag: R) -> [R; 3] {
    each(|k| (force[k] * mobility).mul_add(lag, atom.vel[k]))
}

/// Sums twice the kinetic energy, twice the potential energy and twice the virial.
#[kernel(for <f32>, <f64>)]
pub fn energies<R: Real>(
    atom: &Atom<R>,
    felt: &Interaction<R>,
    mobilities: View<R>,
    lag: R,
    totals: Sum<[f64; 3]>,
) {
    let mobility = mobilities.at(atom.kind as usize);
    let kinetic = square(velocity(atom, felt.force, mobility, lag)) / mobility;
    totals.add([kinetic.to_f64(), felt.energy.to_f64(), felt.virial.to_f64()]);
}

#[kernel(for <f32>, <f64>)]
pub fn snapshot<R: Real>(
    state: &mut State<R>,
    atom: &Atom<R>,
    pos: &Point<R>,
    force: &[R; 3],
    mobilities: View<R>,
    lag: R,
) {
    let vel = velocity(atom, *force, mobilities.at(atom.kind as usize), lag);
    *state = State { pos: pos.0, vel, image: atom.image, kind: atom.kind, serial: atom.serial };
}

#[kernel(for <f32>, <f64>)]
pub fn unwrap<R: Real>(out: &mut Point<f64>, atom: &Atom<R>, pos: &Point<R>, sides: [f64; 3]) {
    out.0 = each(|k| f64::from(atom.image[k]).mul_add(sides[k], pos[k].to_f64()));
}

#[kernel]
pub fn displacements(now: &Point<f64>, origin: &Point<f64>, total: Sum<f64>) {
    total.add(square(each(|k| now[k] - origin[k])));
}

/// The rank that an atom was dealt to at the start, and its place there.
#[kernel]
pub fn find_home(rank: &mut u32, place: &mut u32, serial: &u32, dealt_to_each: u32) {
    (*rank, *place) = (serial / dealt_to_each, serial % dealt_to_each);
}

/// Counts the neighbours by distance. Atoms share the rows of `counts` in turn, so that few meet at one number.
#[kernel(for <f32>, <f64>)]
pub fn distances<R: Real>(
    pairs: Pairs<Point<R>, R>,
    bins_per_length: R,
    counts: AtomicView<u64, [usize; 2]>,
) {
    let [bins, rows] = counts.extent();
    pairs.for_each(|pair| {
        let bin = (pair.r_squared.sqrt() * bins_per_length).to_i32() as usize;
        if bin < bins {
            counts.fetch_add([bin, pairs.index() % rows], 1);
        }
    });
}
