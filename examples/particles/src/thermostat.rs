//! Holds a run at a temperature. A thermostat acts on the velocities at the start of each step.

use gpu_layout::math::exp;

/// How a run exchanges heat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Thermostat {
    /// Friction and noise on each atom
    Langevin,
    /// A chain of three, which scales all velocities alike
    NoseHoover,
}

/// A thermostat and its settings.
#[derive(Clone, Copy, Debug)]
pub struct Bath {
    /// Which one.
    pub thermostat: Thermostat,
    /// The temperature to hold.
    pub temperature: f64,
    /// The time in which it relaxes.
    pub damping: f64,
}

impl Bath {
    /// The exact effect of Langevin's equation over `dt`: a factor on the velocity, and the variance of the noise
    /// for a unit mass.
    pub(crate) fn langevin(&self, dt: f64) -> (f64, f64) {
        let keep = exp(-dt / self.damping);
        (keep, self.temperature * (1.0 - keep * keep))
    }
}
