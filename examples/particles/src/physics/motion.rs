//! Moves the atoms. A step starts from the force: it ends the last step's kick, and then kicks and drifts.

use super::{Atom, Point, each, forces::Surroundings, square};
use gpu_layout::{Parameter, prelude::*, random::Random};
use gpu_layout_kernels::Domain;

/// What one step does.
#[derive(Clone, Copy, GpuLayout)]
pub struct Stride<R> {
    /// The number of steps before this one.
    pub step: u64,
    pub dt: R,
    /// How long a kick the velocities still lack.
    pub lag: R,
    /// A thermostat multiplies each velocity by `keep`, and adds noise of variance `heat / mass`.
    pub keep: R,
    pub heat: R,
    pub seed: u64,
    /// The square of how far an atom may go before the list is stale, or 0 if that is not watched.
    pub leash_squared: R,
}

impl<R: Real> Stride<R> {
    /// The new position.
    #[inline(always)]
    pub(super) fn take(
        &self,
        pos: [R; 3],
        vel: &mut [R; 3],
        acceleration: [R; 3],
        mobility: R,
        serial: u32,
    ) -> [R; 3] {
        *vel = each(|k| self.keep * acceleration[k].mul_add(self.lag, vel[k]));
        if self.heat > R::ZERO {
            let (mut random, spread) =
                (Random::new(self.seed, serial.into(), self.step), (self.heat * mobility).sqrt());
            let ((x, y), z) = (random.normal_pair::<f32>(), random.normal());
            *vel = each(|k| spread.mul_add(R::from_f64([x, y, z][k].into()), vel[k]));
        }
        *vel = each(|k| acceleration[k].mul_add(self.dt * R::from_f64(0.5), vel[k]));
        each(|k| vel[k].mul_add(self.dt, pos[k]))
    }
}

/// A step, and the first step that the neighbour list is no good for.
#[derive(Parameter)]
pub struct Progress<'a, R> {
    pub stride: Stride<R>,
    pub stale: AtomicView<'a, u64>,
}

impl<R: Real> Progress<'_, R> {
    /// The host queues steps ahead. From the one that `stale` names, they leave the atoms as they are.
    #[inline(always)]
    pub(super) fn is_called_off(&self) -> bool {
        self.stride.leash_squared > R::ZERO && self.stale.load(0) <= self.stride.step
    }

    #[inline(always)]
    pub(super) fn watch(&self, pos: [R; 3], listed_at: [R; 3]) {
        let Stride { leash_squared, step, .. } = self.stride;
        let is_near = || square(each(|k| pos[k] - listed_at[k])) < leash_squared;
        if leash_squared > R::ZERO && !is_near() {
            self.stale.store(0, step + 1);
        }
    }
}

/// What a step looks up about its atom.
#[derive(Parameter)]
pub struct Registry<'a, R> {
    pub listed_at: View<'a, Point<R>>,
    pub serials: View<'a, u32>,
    /// One over the mass of each type.
    pub mobilities: View<'a, R>,
}

/// A whole step.
#[kernel(for <f32, false>, <f32, true>, <f64, false>, <f64, true>, block = 128)]
pub fn step<R: Real, const MIXED: bool>(
    next: &mut Point<R>,
    vel: &mut [R; 3],
    #[index] i: usize,
    surroundings: Surroundings<R>,
    registry: Registry<R>,
    progress: Progress<R>,
) {
    *next = surroundings.pairs.point();
    if !progress.is_called_off() {
        let mobility = registry.mobilities.at(surroundings.kinds.at(i) as usize);
        let force = surroundings.pairs.force(|pair| surroundings.between::<MIXED>(pair).0);
        next.0 = progress.stride.take(
            next.0,
            vel,
            each(|k| force[k] * mobility),
            mobility,
            registry.serials.at(i),
        );
        progress.watch(next.0, registry.listed_at.at(i).0);
    }
}

/// Brings each atom back into the box, before a new neighbour list. `too_fast` is a squared speed.
#[kernel(for <f32>, <f64>)]
pub fn wrap<R: Real>(atom: &mut Atom<R>, pos: &Point<R>, domain: Domain<R>, too_fast: R) {
    let (inside, crossed) = domain.wrap(pos.0);
    let is_near = |k: usize| pos[k].is_finite() && crossed[k].unsigned_abs() < 1000;
    assert!(is_near(0) && is_near(1) && is_near(2) && square(atom.vel) <= too_fast, "an atom has flown off");
    (atom.listed_at, atom.image) = (Whole(inside), each(|k| atom.image[k].wrapping_add(crossed[k])));
}
