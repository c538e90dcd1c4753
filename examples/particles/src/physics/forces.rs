//! The potential, and the sum over an atom's neighbours.

use super::Point;
use gpu_layout::{Parameter, prelude::*};
use gpu_layout_kernels::{Pair, Pairs};

/// The potential between two types: `repulsion / r^12 - attraction / r^6 - shift` within the cutoff.
#[derive(Clone, Copy, GpuLayout)]
pub struct LennardJones<R> {
    pub repulsion: R,
    pub attraction: R,
    pub shift: R,
    pub cutoff_squared: R,
}

impl<R: Real> LennardJones<R> {
    /// The force divided by the distance, and the energy.
    fn at(&self, pair: Pair<Point<R>, R>) -> (R, R) {
        let inverse4 = pair.inverse_r_squared * pair.inverse_r_squared;
        let inverse6 = inverse4 * pair.inverse_r_squared;
        let slope = (R::from_i32(12) * self.repulsion).mul_add(inverse6, R::from_i32(-6) * self.attraction);
        (
            slope * (inverse4 * inverse4),
            inverse6 * self.repulsion.mul_add(inverse6, -self.attraction) - self.shift,
        )
    }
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
pub struct Surroundings<'a, R: Real> {
    /// Those within the longest cutoff.
    pub pairs: Pairs<'a, Point<R>, R>,
    pub kinds: View<'a, u32>,
    /// The potential between each two types, and that between the first two.
    pub potentials: View2<'a, Whole<LennardJones<R>>>,
    pub first: LennardJones<R>,
}

impl<R: Real> Surroundings<'_, R> {
    /// One pair's force divided by its distance, and its energy. `MIXED` says whether the potential depends on the types.
    pub fn between<const MIXED: bool>(&self, pair: Pair<Point<R>, R>) -> (R, R) {
        if !MIXED {
            return self.first.at(pair);
        }
        let potential = self.potential(pair);
        if pair.r_squared < potential.cutoff_squared { potential.at(pair) } else { (R::ZERO, R::ZERO) }
    }

    pub fn potential(&self, pair: Pair<Point<R>, R>) -> LennardJones<R> {
        let kind = |atom: usize| self.kinds.near(atom, 0) as usize;
        self.potentials.near([kind(pair.other), kind(self.pairs.index())], [0, 0]).0
    }
}

#[kernel(for <f32, false>, <f32, true>, <f64, false>, <f64, true>, block = 128)]
pub fn interact<R: Real, const MIXED: bool>(interaction: &mut Interaction<R>, surroundings: Surroundings<R>) {
    let (Whole(force), [energy, virial]) = surroundings.pairs.force_and_sum(|pair| {
        let (force_over_r, energy) = surroundings.between::<MIXED>(pair);
        (force_over_r, [energy, force_over_r * pair.r_squared])
    });
    *interaction = Interaction { force, energy, virial };
}
