//! Turns the flags and the input into what a run starts from, and says what in them may be a mistake.

use super::cli::Arguments;
use crate::{
    formats::{self, Input, Truncation},
    simulation::{Displacement, MOST_ITERATIONS, RadialDistribution, Settings, Start, minimize},
    system::{Coefficients, System},
};
use anyhow::{Result, ensure};
use gpu_layout::{Device, checkpoint::Reader, math, random::Random};

/// The default cutoff suits a sigma of 1. Below this many sigmas it cuts into the well.
const SHORTEST_DEFAULT_CUTOFF: f64 = 1.5;

/// `tell` takes warnings and notes. The seed of the settings may change.
pub fn start(
    arguments: &Arguments,
    settings: &mut Settings,
    device: &Device,
    tell: &dyn Fn(String),
) -> Result<Start> {
    let Some(path) = &arguments.input else {
        if arguments.minimize.is_some() {
            tell("warning: --minimize does nothing to a lattice, whose forces are zero".into());
        }
        let density = arguments.density.unwrap_or(Start::MELT_DENSITY);
        return Ok(Start::Lattice {
            cells: arguments.cells,
            density,
            temperature: arguments.temperature.unwrap_or(Start::MELT_TEMPERATURE),
        });
    };
    let Input { mut system, mut warnings, is_ours, truncation } = formats::read(path, settings.cutoff)?;
    let uses_cutoff = system.pairs.iter().any(|pair| pair.cutoff.is_none());
    let differs = |then: &Truncation| {
        uses_cutoff && !arguments.has_cutoff && then.cutoff != settings.cutoff || then.shift != settings.shift
    };
    if let Some(Truncation { cutoff, shift }) = truncation.filter(differs) {
        let shift = if shift { "--shift" } else { "no --shift" };
        warnings
            .push(format!("the run that wrote it had --cutoff {cutoff} and {shift}, and this one differs"));
    }
    warnings.extend(doubts(arguments, settings, &system));
    warnings.iter().for_each(|warning| tell(format!("warning: {}: {warning}", path.display())));

    let is_at_rest = system.atoms.iter().all(|atom| atom.vel == [0.0; 3]);
    ensure!(
        arguments.temperature.is_none() || settings.bath.is_some() || is_at_rest,
        "{} has velocities, so --temperature does nothing without --thermostat",
        path.display()
    );
    // Steps count from 0 again, so the same seed would give the noise that has made this very state.
    if is_ours {
        let numbers = system.atoms.iter().flat_map(|atom| [atom.pos, atom.vel]).flatten();
        settings.seed =
            numbers.fold(settings.seed, |seed, number| Random::new(seed, number.to_bits(), 0).next_u64());
    }
    if let Some(density) = arguments.density {
        compress(&mut system, density)?;
    }
    if let Some(tolerance) = arguments.minimize {
        let (iterations, force) = minimize(device, &mut system, *settings, tolerance)?;
        tell(match force <= tolerance {
            true => format!("minimized in {iterations} iterations: the largest force is {force:.3e}"),
            false => format!(
                "warning: after {MOST_ITERATIONS} iterations of --minimize, the largest force is still {force:.3e}"
            ),
        });
    }
    if let Some(temperature) = arguments.temperature.filter(|&temperature| is_at_rest && temperature > 0.0) {
        draw_velocities(&mut system, temperature, settings.seed);
        tell(format!(
            "{} has no velocities, so they are drawn for a temperature of {temperature}",
            path.display()
        ));
    }
    Ok(Start::Given(system))
}

/// What the flags will not do, though that might be expected of them.
pub fn notes(arguments: &Arguments, saved: Option<&Reader>) -> Vec<String> {
    let &Arguments { msd, by_type, .. } = arguments;
    let has_rdf = arguments.rdf.is_some();
    let notes = [
        (by_type && !msd && !has_rdf && saved.is_none(), "--by-type does nothing without --msd or --rdf"),
        (saved.is_some() && arguments.checkpoint.is_none(), "without --checkpoint, this run writes none"),
        (
            saved.is_some_and(RadialDistribution::is_in) && !has_rdf,
            "g(r) goes on, but without --rdf it is not written",
        ),
        (
            saved.is_some_and(|saved| !Displacement::is_in(saved)) && msd,
            "the checkpoint has no displacements, so --msd counts from here",
        ),
    ];
    Vec::from_iter(notes.into_iter().filter(|&(holds, _)| holds).map(|(_, note)| format!("note: {note}")))
}

fn doubts(arguments: &Arguments, settings: &Settings, system: &System) -> Vec<String> {
    let mut doubts = Vec::new();
    if arguments.has_cutoff && system.pairs.iter().all(|pair| pair.cutoff.is_some()) {
        doubts.push("every pair of types has its own cutoff, so --cutoff does nothing".into());
    }
    let is_short = |pair: &&Coefficients| {
        let sigmas = pair.cutoff.unwrap_or(settings.cutoff) / pair.sigma;
        sigmas <= 1.0 || pair.cutoff.is_none() && !arguments.has_cutoff && sigmas < SHORTEST_DEFAULT_CUTOFF
    };
    if let Some(pair) = system.interacting().find(is_short) {
        let (cutoff, sigma) = (pair.cutoff.unwrap_or(settings.cutoff), pair.sigma);
        doubts.push(format!("the cutoff of {cutoff} is too short for a sigma of {sigma}; --cutoff is a length, and is usually 2.5 sigma"));
    }
    if [&arguments.output, &arguments.trajectory].into_iter().flatten().any(|path| !formats::is_xyz(path)) {
        if !formats::has_valid_ids(system) {
            doubts.push("LAMMPS cannot take its ids, so in LAMMPS's formats the atoms are numbered from 1, in their order".into());
        }
        if system.atoms.iter().any(|atom| atom.is_fixed) {
            doubts.push("LAMMPS's formats cannot say which atoms `move_mask` holds; extended XYZ can".into());
        }
    }
    doubts
}

/// Scales the box and the positions about the lowest corner.
fn compress(system: &mut System, density: f64) -> Result<()> {
    let (scale, low) =
        (math::pow(system.atoms.len() as f64 / system.volume() / density, 1.0 / 3.0), system.low);
    let scaled = |point: [f64; 3]| [0, 1, 2].map(|k| low[k] + scale * (point[k] - low[k]));
    system.high = scaled(system.high);
    system.atoms.iter_mut().for_each(|atom| atom.pos = scaled(atom.pos));
    ensure!(system.volume().is_normal(), "--density {density} gives a box of {:?}", system.sides());
    Ok(())
}

/// Gives the atoms that can move Maxwell's velocities, at exactly this temperature. Unless some are fixed, they have no momentum.
fn draw_velocities(System { atoms, masses, .. }: &mut System, temperature: f64, seed: u64) {
    let (count, mut free) = (atoms.len(), Vec::from_iter(atoms.iter_mut().filter(|atom| !atom.is_fixed)));
    let (mut momentum, mut mass, mut twice_kinetic) = ([0.0; 3], 0.0, 0.0);
    for (atom, number) in free.iter_mut().zip(0..) {
        // No step has this number, so a thermostat draws other values.
        let (mut random, own) = (Random::new(seed, number, u64::MAX), masses[atom.kind as usize]);
        atom.vel = [(); 3].map(|()| random.normal::<f64>() / own.sqrt());
        (momentum, mass) = ([0, 1, 2].map(|k| momentum[k] + own * atom.vel[k]), mass + own);
    }
    let (drift, freedoms) = if free.len() == count {
        (momentum.map(|part| part / mass), 3 * count - 3)
    } else {
        ([0.0; 3], 3 * free.len())
    };
    for atom in &mut free {
        atom.vel = [0, 1, 2].map(|k| atom.vel[k] - drift[k]);
        twice_kinetic += masses[atom.kind as usize] * atom.vel.iter().map(|part| part * part).sum::<f64>();
    }
    let scale = if freedoms == 0 { 0.0 } else { (temperature * freedoms as f64 / twice_kinetic).sqrt() };
    free.iter_mut().for_each(|atom| atom.vel = atom.vel.map(|part| scale * part));
}
