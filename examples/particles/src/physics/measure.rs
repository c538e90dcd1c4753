//! Looks at the atoms, and changes nothing.

use super::{
    Atom, Point, each,
    forces::{Interaction, Surroundings},
    square,
};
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
pub(super) fn velocity<R: Real>(atom: &Atom<R>, force: [R; 3], mobility: R, lag: R) -> [R; 3] {
    each(|k| (force[k] * mobility).mul_add(lag, atom.vel[k]))
}

/// A fixed atom has no mobility, and counts as having no mass.
#[inline(always)]
pub(super) fn times_mass<R: Real>(value: R, mobility: R) -> R {
    if mobility > R::ZERO { value / mobility } else { R::ZERO }
}

/// Sums twice the kinetic energy, twice the potential energy and twice the virial. An atom whose squared speed is above `too_fast`
/// makes the first infinite.
#[kernel(for <f32>, <f64>)]
pub fn energies<R: Real>(
    atom: &Atom<R>,
    felt: &Interaction<R>,
    mobilities: View<R>,
    (lag, too_fast): (R, R),
    totals: Sum<[f64; 3]>,
) {
    let mobility = mobilities.at(atom.kind as usize);
    let squared = square(velocity(atom, felt.force, mobility, lag));
    let kinetic = if squared <= too_fast { times_mass(squared, mobility).to_f64() } else { f64::INFINITY };
    totals.add([kinetic, felt.energy.to_f64(), felt.virial.to_f64()]);
}

/// Sums the pressure tensor times the volume, in the order xx, yy, zz, xy, xz, yz.
#[kernel(for <f32>, <f64>)]
pub fn stress<R: Real>(
    atom: &Atom<R>,
    surroundings: Surroundings<R>,
    mobilities: View<R>,
    lag: R,
    totals: Sum<[f64; 6]>,
) {
    let products = |[x, y, z]: [R; 3], factor: R| {
        [x * x, y * y, z * z, x * y, x * z, y * z].map(|product| factor * product)
    };
    let (Whole(force), virial) = surroundings.pairs.force_and_sum(|pair| {
        let (force_over_r, _) = surroundings.between::<true>(pair);
        (force_over_r, products(pair.separation.0, force_over_r))
    });
    let mobility = mobilities.at(atom.kind as usize);
    let kinetic = products(velocity(atom, force, mobility, lag), times_mass(R::ONE, mobility));
    totals.add(core::array::from_fn(|k| kinetic[k].to_f64() + 0.5 * virial[k].to_f64()));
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

/// An atom with no periodic wrapping.
#[derive(Clone, Copy, Default, GpuLayout)]
pub struct Unwrapped {
    pub pos: [f64; 3],
    pub mass: f64,
    pub kind: u32,
}

#[kernel(for <f32>, <f64>)]
pub fn unwrap<R: Real>(
    out: &mut Unwrapped,
    atom: &Atom<R>,
    pos: &Point<R>,
    sides: [f64; 3],
    masses: View<f64>,
) {
    let (pos, kind) = (
        each(|k| f64::from(atom.image[k]).mul_add(sides[k], pos[k].to_f64())),
        atom.kind % masses.len() as u32,
    );
    *out = Unwrapped { pos, mass: masses.at(kind as usize), kind };
}

/// Sums the displacements times the masses, and the masses.
#[kernel]
pub fn drift(now: &Unwrapped, origin: &[f64; 3], totals: Sum<[f64; 4]>) {
    let [x, y, z] = each(|k| now.mass * (now.pos[k] - origin[k]));
    totals.add([x, y, z, now.mass]);
}

#[kernel]
pub fn displacements(squared: &mut f64, now: &[f64; 3], origin: &[f64; 3], drift: [f64; 3], total: Sum<f64>) {
    *squared = square(each(|k| now[k] - origin[k] - drift[k]));
    total.add(*squared);
}

/// The rank that an atom was dealt to at the start, and its place there.
#[kernel]
pub fn find_home(rank: &mut u32, place: &mut u32, serial: &u32, dealt_to_each: u32) {
    (*rank, *place) = (serial / dealt_to_each, serial % dealt_to_each);
}

/// Counts the neighbours by distance, in a plane for each ordered pair of `types` types. Atoms share the rows of a plane in turn, so
/// that few meet at one number.
#[kernel(for <f32>, <f64>)]
pub fn distances<R: Real>(
    pairs: Pairs<Point<R>, R>,
    kinds: View<u32>,
    (bins_per_length, types): (R, u32),
    counts: AtomicView<u64, [usize; 3]>,
) {
    let ([bins, rows, _], kind) = (counts.extent(), |atom| kinds.near(atom, 0) % types);
    pairs.for_each(|pair| {
        let bin = (pair.r_squared.sqrt() * bins_per_length).to_i32() as usize;
        if bin < bins {
            counts.fetch_add(
                [bin, pairs.index() % rows, (kind(pairs.index()) * types + kind(pair.other)) as usize],
                1,
            );
        }
    });
}
