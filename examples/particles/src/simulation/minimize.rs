//! Finds a minimum of the energy by FIRE (Bitzek, Koskinen, Gähler, Moseler and Gumbsch, 2006), with a limit on each atom's force
//! and on its move.

use super::{Settings, Simulation, Start};
use crate::{
    physics::descent::{self, Descent},
    system::{Particle, System},
};
use anyhow::Result;
use gpu_layout::{prelude::*, random::Random};

/// It gives up after this many.
pub const MOST_ITERATIONS: u32 = 100_000;

/// The share of each velocity that is turned along the force, after a restart.
const MIXING: f64 = 0.1;

/// The iterations downhill after which the time step starts to grow.
const PATIENCE: u32 = 5;

/// Moves the atoms until no force is above `tolerance`, and returns the iterations and the largest force. They keep their
/// velocities. It works in `f64`, since rounding to `f32` would leave larger forces.
pub fn minimize(
    device: &Device,
    system: &mut System,
    settings: Settings,
    tolerance: f64,
) -> Result<(u32, f64)> {
    let least = |of: fn(f64, f64) -> f64| {
        system.interacting().map(|pair| of(pair.epsilon, pair.sigma)).reduce(f64::min)
    };
    let Some(sigma) = least(|_, sigma| sigma) else { return Ok((0, 0.0)) };
    let unit_time = least(|epsilon, sigma| sigma / epsilon.sqrt()).unwrap_or(1.0);
    let (strongest, skin) = (100.0 * sigma / (unit_time * unit_time), settings.skin.max(0.3 * sigma));

    // The nudge takes a symmetric start, such as a flat one, off its saddle.
    let mut random = Random::new(settings.seed, 0, u64::MAX - 1);
    let mut nudged = |atom: Particle| {
        atom.pos.map(|x| if atom.is_fixed { x } else { x + 0.01 * sigma * (random.uniform::<f64>() - 0.5) })
    };
    let atoms = Vec::from_iter(system.atoms.iter().map(|&atom| Particle {
        pos: nudged(atom),
        vel: [0.0; 3],
        ..atom
    }));
    let mut run = Simulation::<f64>::new(
        device,
        Start::Given(System { atoms, ..system.clone() }),
        Settings { skin, ..settings },
    )?;
    let (mut forces, mut largest) = (GpuVec::<_>::filled(device, run.count, [0.0; 3])?, Total::new(device)?);
    let (mut dt, mut mixing, mut downhill, mut iterations) = (0.005 * unit_time, MIXING, 0, 0);
    let force = loop {
        descent::push(
            &mut forces,
            &run.atoms,
            run.surroundings()?,
            &run.mobilities,
            strongest.max(2.0 * tolerance),
        )?;
        descent::gauge(&forces, run.atoms.fields().vel, &mut run.totals, &mut largest)?;
        let ([power, speeds, all_forces], force) = (run.totals.get()?, largest.get()?.sqrt());
        if force <= tolerance || iterations == MOST_ITERATIONS {
            break force;
        }
        let (mut keep, mut along) = (1.0 - mixing, mixing * (speeds / all_forces).sqrt());
        if power < 0.0 {
            (keep, along, dt, mixing, downhill) = (0.0, 0.0, (0.5 * dt).max(1e-5 * unit_time), MIXING, 0);
        } else if downhill >= PATIENCE {
            (dt, mixing) = ((1.1 * dt).min(0.05 * unit_time), 0.99 * mixing);
        }
        (downhill, iterations) = (downhill + 1, iterations + 1);
        let step = Descent { keep, along: along + dt, dt, longest_move: 0.1 * sigma };
        descent::descend(&mut run.pos, &mut run.atoms, &forces, step, &mut largest)?;
        if 2.0 * largest.get()?.sqrt() >= skin {
            run.rebuild()?;
        }
    };
    for (atom, moved) in system.atoms.iter_mut().zip(run.snapshot()?.into_system().atoms) {
        *atom = Particle { vel: atom.vel, ..moved };
    }
    Ok((iterations, force))
}
