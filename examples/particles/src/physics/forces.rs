//! The potential, and the sum over an atom's neighbours.

use super::{Point, each};
use gpu_layout::{Parameter, prelude::*, unroll};
use gpu_layout_kernels::{Domain, Neighbors};

/// The potential between two types: `repulsion / r^12 - attraction / r^6 - shift` within the cutoff.
#[derive(Clone, Copy, GpuLayout)]
pub struct Pair<R> {
    pub repulsion: R,
    pub attraction: R,
    pub shift: R,
    pub cutoff_squared: R,
}

impl<R: Real> Pair<R> {
    /// The energy, and the force divided by the distance.
    #[inline(always)]
    fn at(&self, r_squared: R) -> (R, R) {
        let inverse2 = math::recip_normal(r_squared);
        let inverse4 = inverse2 * inverse2;
        let inverse6 = inverse4 * inverse2;
        let energy = inverse6 * self.repulsion.mul_add(inverse6, -self.attraction) - self.shift;
        let slope = (R::from_i32(12) * self.repulsion).mul_add(inverse6, R::from_i32(-6) * self.attraction);
        (energy, slope * (inverse4 * inverse4))
    }
}

/// What is the same for all atoms.
#[derive(Clone, Copy, GpuLayout)]
pub struct Model<R> {
    pub domain: Domain<R>,
    /// The longest cutoff, and the skin.
    pub reach: R,
    /// The potential, when there is only one. It spares a look-up for each neighbour.
    pub only_pair: Pair<R>,
}

/// What its neighbours do to an atom. Each pair counts in full for both of its atoms.
#[derive(Clone, Copy, Default, GpuLayout)]
pub struct Interaction<R> {
    pub force: [R; 3],
    pub energy: R,
    pub virial: R,
}

/// All that the force on an atom depends on.
#[derive(Parameter)]
pub struct Surroundings<'a, R> {
    pub model: Model<R>,
    pub neighbors: Neighbors<'a>,
    pub pos: View<'a, Point<R>>,
    pub kinds: View<'a, u32>,
    pub pairs: View2<'a, Whole<Pair<R>>>,
}

impl<R: Real> Surroundings<'_, R> {
    /// `MIXED` says whether the potential depends on the types. Without `ENERGY`, only the force is computed.
    #[inline(always)]
    pub fn act_on<const MIXED: bool, const ENERGY: bool>(&self, i: usize) -> Interaction<R> {
        let (here, Model { domain, reach, .. }) = (self.pos.at(i).0, self.model);
        if domain.spares_images(here, reach) {
            self.sum::<MIXED, ENERGY>(
                i,
                #[inline(always)]
                |there| Domain::direct_separation(here, there),
            )
        } else {
            self.sum::<MIXED, ENERGY>(
                i,
                #[inline(always)]
                |there| domain.separation(here, there),
            )
        }
    }

    #[inline(always)]
    fn sum<const MIXED: bool, const ENERGY: bool>(
        &self,
        i: usize,
        separation: impl Fn([R; 3]) -> ([R; 3], R),
    ) -> Interaction<R> {
        let kind = self.kinds.at(i) as usize;
        // Four sums side by side, without branches: a GPU overlaps their loads, and a CPU makes vectors of them.
        let (mut force, mut energy, mut virial) = ([[R::ZERO; 4]; 3], [R::ZERO; 4], [R::ZERO; 4]);
        self.neighbors.for_each_quad(
            #[inline(always)]
            |quad| {
                let (there, mut pair) = (self.pos.at_each(quad), [self.model.only_pair; 4]);
                if MIXED {
                    let kinds = self.kinds.at_each(quad);
                    unroll::<4>(|n| pair[n] = self.pairs.at([kinds[n] as usize, kind]).0);
                }
                let apart = [
                    separation(there[0].0),
                    separation(there[1].0),
                    separation(there[2].0),
                    separation(there[3].0),
                ];
                (quad, pair, apart)
            },
            #[inline(always)]
            |(quad, pair, apart)| {
                for n in 0..4 {
                    let (d, r_squared) = apart[n];
                    // The atom itself pads the list. Only `ENERGY` tells it from another at the very same place.
                    let is_other = if ENERGY { quad[n] != i as u32 } else { r_squared > R::ZERO };
                    let counts = is_other & (r_squared < pair[n].cutoff_squared);
                    let (own_energy, slope) = pair[n].at(r_squared);
                    let (own_energy, slope) = if counts { (own_energy, slope) } else { (R::ZERO, R::ZERO) };
                    for k in 0..3 {
                        force[k][n] = slope.mul_add(d[k], force[k][n]);
                    }
                    energy[n] += own_energy;
                    virial[n] = slope.mul_add(r_squared, virial[n]);
                }
            },
        );
        let [energy, virial] =
            if ENERGY { [math::sum_of_four(energy), math::sum_of_four(virial)] } else { [R::ZERO; 2] };
        Interaction { force: each(|k| math::sum_of_four(force[k])), energy, virial }
    }
}

#[kernel(for <f32, false>, <f32, true>, <f64, false>, <f64, true>, block = 128)]
pub fn interact<R: Real, const MIXED: bool>(
    interaction: &mut Interaction<R>,
    #[index] i: usize,
    surroundings: Surroundings<R>,
) {
    *interaction = surroundings.act_on::<MIXED, true>(i);
}
