//! Holds a run at a temperature. A thermostat acts on the velocities at the start of each step.

use gpu_layout::math::exp;

/// The thermostats of a chain, as in LAMMPS.
const LINKS: usize = 3;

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

/// A Nosé-Hoover chain, integrated as by Martyna, Tuckerman, Tobias and Klein (1996).
#[derive(Clone, Copy, Debug, Default, gpu_layout::GpuLayout)]
pub(crate) struct Chain {
    rates: [f64; LINKS],
}

impl Chain {
    /// Advances by `dt` from atoms at `temperature` with `freedoms` degrees, and returns the factor on their
    /// velocities.
    pub fn advance(&mut self, bath: &Bath, mut temperature: f64, freedoms: f64, dt: f64) -> f64 {
        let (stiffness, quarter, mut factor) = (bath.damping.powi(-2), dt / 4.0, 1.0);
        let push = |rates: &mut [f64; LINKS], link: usize, temperature: f64| {
            let force = match link {
                0 => (temperature / bath.temperature - 1.0) * stiffness,
                1 => freedoms * rates[0] * rates[0] - stiffness,
                _ => rates[link - 1] * rates[link - 1] - stiffness,
            };
            let drag = rates.get(link + 1).map_or(1.0, |next| exp(-next * quarter / 2.0));
            rates[link] = (rates[link] * drag + force * quarter) * drag;
        };
        for _half in 0..2 {
            (0..LINKS).rev().for_each(|link| push(&mut self.rates, link, temperature));
            let scale = exp(-self.rates[0] * dt / 2.0);
            (temperature, factor) = (temperature * scale * scale, factor * scale);
            (0..LINKS).for_each(|link| push(&mut self.rates, link, temperature));
        }
        factor
    }
}
