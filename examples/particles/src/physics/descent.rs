//! Moves the atoms downhill, as if each had a mass of 1.

use super::{Atom, Point, each, forces::Surroundings, square};
use gpu_layout::{prelude::*, random::Random};

/// Inside 0.7 sigma, where sigma over the distance has this sixth power, the repulsion grows only as one over the distance.
const CORE: f64 = 8.5;

/// Shortens a vector to a length, if it is longer.
#[inline(always)]
fn clipped(vector: [f64; 3], longest: f64) -> [f64; 3] {
    let scale = (longest / square(vector).sqrt()).min(1.0);
    each(|k| scale * vector[k])
}

/// Finds forces that are finite however the atoms overlap, and no stronger than `strongest`.
#[kernel]
pub fn push(
    force: &mut [f64; 3],
    atom: &Atom<f64>,
    surroundings: Surroundings<f64>,
    mobilities: View<f64>,
    strongest: f64,
) {
    let (Whole(sum), twins) = surroundings.pairs.force_and_sum(|pair| {
        let (potential, inverse2) = (surroundings.potential(pair), pair.inverse_r_squared);
        let inverse6 =
            (inverse2 * inverse2 * inverse2).min(CORE * potential.attraction / potential.repulsion);
        let slope =
            inverse6 * inverse2 * (12.0 * potential.repulsion * inverse6 - 6.0 * potential.attraction);
        let (acts, is_twin) =
            (potential.repulsion > 0.0 && pair.r_squared < potential.cutoff_squared, pair.r_squared < 1e-60);
        (if acts && !is_twin { slope } else { 0.0 }, u32::from(acts && is_twin))
    });
    *force = if mobilities.at(atom.kind as usize) == 0.0 {
        [0.0; 3]
    } else if twins > 0 {
        // Atoms at the very same place have no direction to part in.
        let mut random = Random::new(0, atom.serial.into(), 0);
        [(); 3].map(|()| strongest * (random.uniform::<f64>() - 0.5))
    } else {
        clipped(sum, strongest)
    };
}

/// Sums the power, the squared velocities and the squared forces, and finds the largest of those last.
#[kernel]
pub fn gauge(force: &[f64; 3], vel: &[f64; 3], totals: Sum<[f64; 3]>, largest: Max<f64>) {
    totals.add([force[0] * vel[0] + force[1] * vel[1] + force[2] * vel[2], square(*vel), square(*force)]);
    largest.add(square(*force));
}

/// What one iteration does.
#[derive(Clone, Copy, GpuLayout)]
pub struct Descent {
    /// The new velocity is the old one times `keep`, and the force times `along`.
    pub keep: f64,
    pub along: f64,
    pub dt: f64,
    pub longest_move: f64,
}

/// It finds the largest squared distance of an atom from where it was listed.
#[kernel]
pub fn descend(
    pos: &mut Point<f64>,
    atom: &mut Atom<f64>,
    force: &[f64; 3],
    descent: Descent,
    farthest: Max<f64>,
) {
    let Descent { keep, along, dt, longest_move } = descent;
    atom.vel = clipped(each(|k| keep * atom.vel[k] + along * force[k]), longest_move / dt);
    pos.0 = each(|k| pos[k] + dt * atom.vel[k]);
    farthest.add(square(each(|k| pos[k] - atom.listed_at[k])));
}
