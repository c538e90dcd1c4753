//! The kernels: velocity Verlet with a truncated Lennard-Jones potential.

use gpu_layout::prelude::*;
use gpu_layout_kernels::Domain;

#[derive(Clone, Copy, GpuLayout)]
pub struct Atom<R> {
    #[gpu_layout(whole)]
    pub pos: [R; 3],
    pub motion: Motion<R>,
    /// The atom's type, from 0.
    pub kind: u32,
    /// Where it was when the neighbour list was built.
    pub listed_at: [R; 3],
    /// How many boxes it has crossed.
    pub image: [i32; 3],
    /// Its place in the input.
    pub serial: u32,
}

/// What the force kernel writes, while it reads every atom's position.
#[derive(Clone, Copy, GpuLayout)]
pub struct Motion<R> {
    pub vel: [R; 3],
    pub force: [R; 3],
    pub inverse_mass: R,
}

impl<R: Real> Motion<R> {
    #[inline(always)]
    fn kick(&mut self, dt: R) {
        for k in 0..3 {
            self.vel[k] = self.force[k].mul_add(dt * self.inverse_mass, self.vel[k]);
        }
    }
}

/// The potential between two types of atom: `repulsion / r^12 - attraction / r^6` within the cutoff.
#[derive(Clone, Copy, GpuLayout)]
pub struct Pair<R> {
    pub repulsion: R,
    pub attraction: R,
    pub cutoff_squared: R,
}

impl<R: Real> Pair<R> {
    /// The energy, and the force divided by the distance.
    #[inline(always)]
    fn at(&self, r_squared: R) -> (R, R) {
        let inverse2 = r_squared.recip();
        let inverse6 = inverse2 * inverse2 * inverse2;
        let energy = inverse6 * self.repulsion.mul_add(inverse6, -self.attraction);
        let slope = (R::from_i32(12) * self.repulsion).mul_add(inverse6, R::from_i32(-6) * self.attraction);
        (energy, slope * inverse6 * inverse2)
    }
}

/// Everything about the surroundings that is the same for all atoms.
#[derive(Clone, Copy, GpuLayout)]
pub struct Model<R> {
    pub domain: Domain<R>,
    /// The potential, when there is only one. It spares a look-up for each neighbour.
    pub only_pair: Pair<R>,
}

/// The arguments that both kernels with a pair loop have.
struct Surroundings<'a, R> {
    model: Model<R>,
    neighbors: View<'a, u32>,
    pos: View<'a, Whole<[R; 3]>>,
    kinds: View<'a, u32>,
    pairs: View2<'a, Whole<Pair<R>>>,
}

impl<R: Real> Surroundings<'_, R> {
    /// Calls `each` with the separation, its square, the energy and the force over distance of every pair that
    /// atom `i` is in. `MIXED` says whether the potential depends on the types.
    #[inline(always)]
    fn for_each_pair<const MIXED: bool>(&self, i: usize, mut each: impl FnMut([R; 3], R, R, R)) {
        let (here, kind) = (self.pos.at(i).0, self.kinds.at(i) as usize);
        let mut visit = |j: usize, there: Whole<[R; 3]>| {
            let pair =
                if MIXED { self.pairs.at([self.kinds.at(j) as usize, kind]).0 } else { self.model.only_pair };
            let (d, r_squared) = self.model.domain.separation(here, there.0);
            if r_squared < pair.cutoff_squared && j != i {
                let (energy, force) = pair.at(r_squared);
                each(d, r_squared, energy, force);
            }
        };
        // Four at a time, so that their loads overlap. The atom itself pads the last four.
        for first in (0..self.neighbors.len()).step_by(4) {
            let neighbor = |k| self.neighbors.get(first + k).map_or(i, |j| j as usize);
            let (a, b, c, d) = (neighbor(0), neighbor(1), neighbor(2), neighbor(3));
            let there = (self.pos.at(a), self.pos.at(b), self.pos.at(c), self.pos.at(d));
            visit(a, there.0);
            visit(b, there.1);
            visit(c, there.2);
            visit(d, there.3);
        }
    }
}

/// The first half of a step: half a kick, and the drift.
#[kernel(for <f32>, <f64>)]
pub fn advance<R: Real>(atom: &mut Atom<R>, dt: R) {
    atom.motion.kick(dt * R::from_f64(0.5));
    for k in 0..3 {
        atom.pos[k] = atom.motion.vel[k].mul_add(dt, atom.pos[k]);
    }
}

/// The second half of a step: the new force, and the other half kick.
#[kernel(for <f32, false>, <f32, true>, <f64, false>, <f64, true>, block = 128)]
pub fn accelerate<R: Real, const MIXED: bool>(
    motion: &mut Motion<R>,
    #[index] i: usize,
    count: &u32,
    #[column] neighbors: View<u32>,
    pos: View<Whole<[R; 3]>>,
    kinds: View<u32>,
    pairs: View2<Whole<Pair<R>>>,
    (model, dt): (Model<R>, R),
) {
    let mut total = [R::ZERO; 3];
    let surroundings =
        Surroundings { model, neighbors: neighbors.slice(..*count as usize), pos, kinds, pairs };
    surroundings.for_each_pair::<MIXED>(i, |d, _, _, force| {
        for k in 0..3 {
            total[k] = force.mul_add(d[k], total[k]);
        }
    });
    motion.force = total;
    motion.kick(dt * R::from_f64(0.5));
}

/// Sums twice the kinetic energy, twice the potential energy and twice the virial.
#[kernel(for <f32>, <f64>)]
pub fn measure<R: Real>(
    motion: &Motion<R>,
    #[index] i: usize,
    count: &u32,
    #[column] neighbors: View<u32>,
    pos: View<Whole<[R; 3]>>,
    kinds: View<u32>,
    pairs: View2<Whole<Pair<R>>>,
    model: Model<R>,
    totals: Sum<[f64; 3]>,
) {
    let (mut potential, mut virial) = (R::ZERO, R::ZERO);
    let surroundings =
        Surroundings { model, neighbors: neighbors.slice(..*count as usize), pos, kinds, pairs };
    surroundings.for_each_pair::<true>(i, |_, r_squared, energy, force| {
        potential += energy;
        virial += force * r_squared;
    });
    let [x, y, z] = motion.vel;
    totals.add([
        ((x * x + y * y + z * z) / motion.inverse_mass).to_f64(),
        potential.to_f64(),
        virial.to_f64(),
    ]);
}

/// The largest squared distance that an atom has moved since the neighbour list was built.
#[kernel(for <f32>, <f64>)]
pub fn farthest<R: Real>(atom: &Atom<R>, squared: Max<R>) {
    let moved = |k: usize| atom.pos[k] - atom.listed_at[k];
    squared.add(moved(0) * moved(0) + moved(1) * moved(1) + moved(2) * moved(2));
}

/// Brings each atom back into the box, before a new neighbour list.
#[kernel(for <f32>, <f64>)]
pub fn wrap<R: Real>(atom: &mut Atom<R>, domain: Domain<R>) {
    let (inside, crossed) = domain.wrap(atom.pos);
    let is_near = |k: usize| atom.pos[k].is_finite() && crossed[k].unsigned_abs() < 1000;
    assert!(is_near(0) && is_near(1) && is_near(2), "an atom has flown off");
    atom.image = core::array::from_fn(|k| atom.image[k].wrapping_add(crossed[k]));
    (atom.pos, atom.listed_at) = (inside, inside);
}
