//! Checks that a system can run, and puts it on the device.

use super::{Model, Settings, Simulation, split::deal, together};
use crate::{
    physics::{
        Atom, Point,
        forces::LennardJones,
        lattice::{self, Fcc},
    },
    system::{Coefficients, MAX_ATOMS, Particle, System},
};
use anyhow::{Context, Result, bail, ensure};
use gpu_layout::{accumulate::Add, math, prelude::*};
use gpu_layout_kernels::{Bricks, CellList, Domain, NeighborList, Ranks};
use std::{ops::Range, sync::Arc};

/// What a run starts from.
#[derive(Debug)]
pub enum Start {
    /// These atoms.
    Given(System),
    /// An fcc lattice with random velocities, which is made on the device.
    Lattice {
        /// The unit cells along each axis.
        cells: usize,
        /// The atoms in a unit of volume.
        density: f64,
        /// The temperature that the velocities are scaled to.
        temperature: f64,
    },
}

impl Start {
    /// The temperature of the standard melt.
    pub const MELT_TEMPERATURE: f64 = 1.44;

    /// The density of the standard melt.
    pub const MELT_DENSITY: f64 = 0.8442;

    /// The standard melt.
    pub fn melt(cells: usize) -> Self {
        Self::Lattice { cells, density: Self::MELT_DENSITY, temperature: Self::MELT_TEMPERATURE }
    }
}

impl<R: Real> Simulation<R> {
    /// Puts a system on the device, and lists its neighbours.
    pub fn new(device: &Device, start: Start, settings: Settings) -> Result<Self> {
        Self::split(&Ranks::alone(), device, start, settings)
    }

    /// Puts a part of the box on each rank. They must all pass the same start.
    pub fn split(ranks: &Ranks, device: &Device, start: Start, settings: Settings) -> Result<Self> {
        let (system, count, lattice) = match start {
            Start::Given(system) => {
                let count = system.atoms.len();
                (system, count, None)
            }
            Start::Lattice { cells, density, temperature } => {
                let count = cells.checked_pow(3).filter(|cubes| (1..=MAX_ATOMS / 4).contains(cubes));
                let count = 4 * count.with_context(|| {
                    format!("--cells {cells} does not give between 1 and {MAX_ATOMS} atoms")
                })?;
                let fcc = Fcc {
                    cells: cells as u32,
                    spacing: math::pow(4.0 / density, 1.0 / 3.0),
                    seed: settings.seed,
                };
                let (high, pairs) = ([cells as f64 * fcc.spacing; 3], vec![Coefficients::default()]);
                (
                    System { high, masses: vec![1.0], pairs, ..System::default() },
                    count,
                    Some((fcc, temperature)),
                )
            }
        };
        let mut simulation =
            Self::with_atoms(ranks, device, (system, count), settings, |system| match lattice {
                Some((fcc, temperature)) => Ok(melt(ranks, device, count, fcc, temperature)?),
                None => upload(device, system, deal(ranks, count).1),
            })?;
        simulation.pos.extend_from(simulation.atoms.fields().listed_at)?;
        simulation.rebuild()?;
        Ok(simulation)
    }

    /// Makes all but the positions and the lists. `atoms` gives this rank's share of them.
    pub(super) fn with_atoms(
        ranks: &Ranks,
        device: &Device,
        (mut system, count): (System, usize),
        settings: Settings,
        atoms: impl FnOnce(&System) -> Result<GpuVec<Atom<R>>>,
    ) -> Result<Self> {
        let (sides, cutoff) = (system.sides(), system.longest_cutoff(settings.cutoff));
        for (axis, side) in "xyz".chars().zip(sides) {
            ensure!(
                side >= 2.0 * cutoff,
                "the box is {side} long in {axis}, less than twice the cutoff of {cutoff}"
            );
        }
        let (reach, dealt) = (cutoff + settings.skin, deal(ranks, count).1);
        together(ranks, expect_room::<R>(device, [dealt.len(), count], sides, reach))?;

        let (atoms, kinds) = (atoms(&system)?, system.masses.len());
        let (mut populations, fixed) =
            (vec![0; kinds], system.atoms.iter().filter(|atom| atom.is_fixed).count());
        populations[0] = count - system.atoms.len();
        system.atoms.iter().for_each(|atom| populations[atom.kind as usize] += 1);
        if ranks.rank() != 0 {
            system.atoms = Vec::new();
        }
        let all_kinds = if fixed == 0 { kinds } else { 2 * kinds };
        let pair =
            |n: usize| Whole(potential(&system.pairs[n / all_kinds % kinds * kinds + n % kinds], &settings));
        let pairs = Vec::from_iter((0..all_kinds * all_kinds).map(pair));
        let mobilities = Vec::from_iter(
            (0..all_kinds).map(|kind| R::from_f64(system.masses.get(kind).map_or(0.0, |mass| mass.recip()))),
        );
        let largest = system.interacting().map(|pair| pair.sigma).reduce(f64::max).unwrap_or(f64::INFINITY);
        // The device measures from the corner of the box, where its numbers are most precise.
        let domain = Domain::new([R::ZERO; 3], sides.map(R::from_f64), [true; 3]);
        let reach = R::from_f64(reach);
        let bricks = (ranks.count() > 1).then(|| Bricks::new(ranks, domain, reach)).transpose()?;
        let mut simulation = Self {
            count,
            ranks: ranks.clone(),
            model: Model {
                domain,
                cutoff: R::from_f64(cutoff),
                potentials: GpuArray2::from_slice(device, [all_kinds; 2], &pairs)?,
                first: pairs[0].0,
                populations,
                fixed,
                too_fast: R::from_f64((largest / settings.dt).powi(2)),
            },
            mixed: system.pairs.iter().any(|pair| *pair != system.pairs[0]),
            mobilities: GpuVec::from_slice(device, &mobilities)?,
            atoms,
            next: GpuVec::new(device),
            pos: GpuVec::new(device),
            cells: CellList::new(device, bricks.as_ref().map_or(domain, Bricks::local_domain), reach)?,
            bricks,
            ghosts: None,
            list: NeighborList::new(device)?,
            stale: GpuVec::filled(device, 1, u64::MAX)?,
            totals: Total::new(device)?,
            kinetic: Total::new(device)?,
            chain: GpuVec::filled(device, 1, Default::default())?,
            step: 0,
            is_broken: false,
            listed: (0, 0),
            system: Arc::new(system),
            settings,
        };
        simulation.rehearse()?;
        Ok(simulation)
    }
}

/// Refuses a system that would not fit even if its atoms were spread evenly.
fn expect_room<R: Real>(
    device: &Device,
    [count, all]: [usize; 2],
    sides: [f64; 3],
    reach: f64,
) -> Result<()> {
    let share = (4.0 / 3.0 * std::f64::consts::PI * reach.powi(3) / sides.iter().product::<f64>()).min(1.0);
    // The list has a quarter to spare, and a rebuild holds the atoms twice.
    let each = 5.0 * share * all as f64 + (2 * size_of::<Atom<R>>() + 4 * size_of::<Point<R>>() + 16) as f64;
    let (needed, free) = ((each * count as f64) as usize, device.free_memory().unwrap_or(usize::MAX));
    ensure!(needed <= free, "{count} atoms need more than {needed} bytes, and {device} has {free} free");
    Ok(())
}

fn potential<R: Real>(pair: &Coefficients, settings: &Settings) -> LennardJones<R> {
    let (sigma6, cutoff) = (pair.sigma.powi(6), pair.cutoff.unwrap_or(settings.cutoff));
    let (attraction, repulsion) = (4.0 * pair.epsilon * sigma6, 4.0 * pair.epsilon * sigma6 * sigma6);
    let shift = if settings.shift { repulsion / cutoff.powi(12) - attraction / cutoff.powi(6) } else { 0.0 };
    let [repulsion, attraction, shift, cutoff_squared] =
        [repulsion, attraction, shift, cutoff * cutoff].map(R::from_f64);
    LennardJones { repulsion, attraction, shift, cutoff_squared }
}

fn upload<R: Real>(device: &Device, system: &System, dealt: Range<usize>) -> Result<GpuVec<Atom<R>>> {
    let (exact, mut atoms) = (Domain::new(system.low, system.sides(), [true; 3]), GpuVec::new(device));
    let is_lost =
        |atom: &&Particle| exact.wrap(atom.pos).1.iter().any(|crossed| crossed.unsigned_abs() > 1 << 30);
    if let Some(atom) = system.atoms.iter().find(is_lost) {
        bail!("atom {} is more than a billion boxes away, at {:?}", atom.id, atom.pos);
    }
    atoms.extend(system.atoms[dealt.clone()].iter().zip(dealt.start as u32..).map(|(atom, serial)| {
        let (inside, crossed) = exact.wrap(atom.pos);
        Atom {
            listed_at: Whole([0, 1, 2].map(|k| R::from_f64(inside[k] - system.low[k]))),
            vel: atom.vel.map(R::from_f64),
            image: [0, 1, 2].map(|k| atom.image[k].wrapping_add(crossed[k])),
            kind: atom.kind + if atom.is_fixed { system.masses.len() as u32 } else { 0 },
            serial,
        }
    }))?;
    Ok(atoms)
}

/// The velocities have no total momentum, and exactly this temperature.
fn melt<R: Real>(
    ranks: &Ranks,
    device: &Device,
    count: usize,
    fcc: Fcc,
    temperature: f64,
) -> gpu_layout::Result<GpuVec<Atom<R>>> {
    let (_, dealt) = deal(ranks, count);
    let (mut atoms, mut totals) =
        (GpuVec::filled(device, dealt.len(), Atom::default())?, Total::new(device)?);
    lattice::place::<R>(&mut atoms, dealt.start as u32, fcc, &mut totals)?;
    let [x, y, z, squares] = ranks.reduce(totals.get()?, Add).map(|total| total / count as f64);
    let scale = (temperature * (3.0 - 3.0 / count as f64) / (squares - x * x - y * y - z * z)).sqrt();
    lattice::rescale::<R>(atoms.fields_mut().vel, [x, y, z], scale).map(|()| atoms)
}
