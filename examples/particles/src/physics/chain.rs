//! A step with a Nosé-Hoover thermostat. That needs the temperature between the force and the drift, so the step has three kernels.

use super::{
    Atom, Point, each,
    forces::Surroundings,
    measure::{times_mass, velocity},
    motion::Progress,
    square,
};
use gpu_layout::{math::exp, prelude::*};

/// The thermostats of a chain, as in LAMMPS.
const LINKS: usize = 3;

/// A Nosé-Hoover chain, integrated as by Martyna, Tuckerman, Tobias and Klein (1996).
#[derive(Clone, Copy, Debug, Default, GpuLayout)]
pub struct Chain {
    rates: [f64; LINKS],
}

/// What a chain is to do.
#[derive(Clone, Copy, GpuLayout)]
pub struct Aim {
    pub temperature: f64,
    /// One over the square of the time in which it relaxes.
    pub stiffness: f64,
    /// The atoms' degrees of freedom.
    pub freedoms: f64,
    pub dt: f64,
}

impl Chain {
    /// Takes a step from atoms at `temperature`, and returns the factor on their velocities.
    fn advance(&mut self, aim: Aim, mut temperature: f64) -> f64 {
        let (quarter, mut factor) = (aim.dt / 4.0, 1.0);
        let push = |rates: &mut [f64; LINKS], link: usize, temperature: f64| {
            let force = match link {
                0 => (temperature / aim.temperature - 1.0) * aim.stiffness,
                1 => aim.freedoms * rates[0] * rates[0] - aim.stiffness,
                _ => rates[link - 1] * rates[link - 1] - aim.stiffness,
            };
            let drag = rates.get(link + 1).map_or(1.0, |next| exp(-next * quarter / 2.0));
            rates[link] = (rates[link] * drag + force * quarter) * drag;
        };
        for _half in 0..2 {
            (0..LINKS).rev().for_each(|link| push(&mut self.rates, link, temperature));
            let scale = exp(-self.rates[0] * aim.dt / 2.0);
            (temperature, factor) = (temperature * scale * scale, factor * scale);
            (0..LINKS).for_each(|link| push(&mut self.rates, link, temperature));
        }
        factor
    }
}

/// Finds the forces, and sums twice the kinetic energy.
#[kernel(for <f32, false>, <f32, true>, <f64, false>, <f64, true>, block = 128)]
pub fn feel<R: Real, const MIXED: bool>(
    force: &mut Point<R>,
    atom: &Atom<R>,
    surroundings: Surroundings<R>,
    mobilities: View<R>,
    progress: Progress<R>,
    kinetic: Sum<f64>,
) {
    if !progress.is_called_off() {
        let mobility = mobilities.at(atom.kind as usize);
        *force = surroundings.pairs.force(|pair| surroundings.between::<MIXED>(pair).0);
        kinetic.add(
            times_mass(square(velocity(atom, force.0, mobility, progress.stride.lag)), mobility).to_f64(),
        );
    }
}

/// Advances the one chain, and leaves the factor on the velocities beside it.
#[kernel(for <f32>, <f64>)]
pub fn steer<R: Real>(
    (chain, keep): &mut (Chain, f64),
    #[total] kinetic: f64,
    aim: Aim,
    progress: Progress<R>,
) {
    if !progress.is_called_off() {
        // A single atom has no degrees of freedom, and LAMMPS then counts no kinetic energy.
        *keep = chain.advance(aim, if aim.freedoms > 0.0 { kinetic / aim.freedoms } else { 0.0 });
    }
}

/// Scales the velocities, and then kicks and drifts.
#[kernel(for <f32>, <f64>)]
pub fn coast<R: Real>(
    pos: &mut Point<R>,
    atom: &mut Atom<R>,
    force: &Point<R>,
    mobilities: View<R>,
    #[device] keep: f64,
    progress: Progress<R>,
) {
    if !progress.is_called_off() {
        let (mobility, mut stride) = (mobilities.at(atom.kind as usize), progress.stride);
        stride.keep = R::from_f64(keep);
        pos.0 = stride.take(pos.0, &mut atom.vel, each(|k| force[k] * mobility), mobility, atom.serial);
        progress.watch(pos.0, atom.listed_at.0);
    }
}
