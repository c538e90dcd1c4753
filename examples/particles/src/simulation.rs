//! A run: the state on the device, and the order of the kernels.

use crate::{
    physics::{self, Atom, AtomFields, Model, Motion, Pair},
    system::{Coefficients, Particle, System},
};
use anyhow::{Context, Result, bail, ensure};
use gpu_layout::{Error, accumulate::Greatest, prelude::*};
use gpu_layout_kernels::{CellList, Domain, NeighborList};
use std::num::NonZeroU64;

/// How to integrate.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The time step.
    pub dt: f64,
    /// For pairs that have none of their own.
    pub cutoff: f64,
    /// How much farther than the cutoff the neighbour list reaches.
    pub skin: f64,
    /// Rebuilds the list on this period, unchecked. Without it, no pair is ever missed.
    pub rebuild_every: Option<NonZeroU64>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { dt: 0.005, cutoff: 2.5, skin: 0.3, rebuild_every: None }
    }
}

/// The thermodynamic state, as LAMMPS defines it in `lj` units. Energies are per atom.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Thermo {
    pub temp: f64,
    pub pe: f64,
    pub ke: f64,
    pub etotal: f64,
    pub press: f64,
}

/// A system being integrated in precision `R`. Its state stays on the device.
pub struct Simulation<R: Real> {
    system: System,
    settings: Settings,
    model: Model<R>,
    mixed: bool,
    pairs: GpuArray2<Whole<Pair<R>>>,
    atoms: GpuVec<Atom<R>>,
    cells: CellList<R>,
    list: NeighborList,
    farthest: Total<R, Greatest>,
    totals: Total<[f64; 3]>,
    step: u64,
}

impl<R: Real> Simulation<R> {
    /// Uploads a system, and computes its forces.
    pub fn new(device: &Device, system: System, settings: Settings) -> Result<Self> {
        let cutoff_of = |pair: &Coefficients| pair.cutoff.unwrap_or(settings.cutoff);
        let (sides, cutoff) = (system.sides(), system.pairs.iter().map(cutoff_of).fold(0.0, f64::max));
        for (axis, side) in "xyz".chars().zip(sides) {
            ensure!(
                side >= 2.0 * cutoff,
                "the box is {side} long in {axis}, less than twice the cutoff of {cutoff}"
            );
        }
        let pairs = Vec::from_iter(system.pairs.iter().map(|pair| {
            let (sigma6, real) = (pair.sigma.powi(6), R::from_f64);
            let attraction = 4.0 * pair.epsilon * sigma6;
            Whole(Pair {
                repulsion: real(attraction * sigma6),
                attraction: real(attraction),
                cutoff_squared: real(cutoff_of(pair).powi(2)),
            })
        }));

        // The device measures from the corner of the box, where its numbers are most precise.
        let (exact, domain) = (
            Domain::new(system.low, sides, [true; 3]),
            Domain::new([R::ZERO; 3], sides.map(R::from_f64), [true; 3]),
        );
        let mut atoms = GpuVec::with_capacity(device, system.atoms.len())?;
        atoms.extend(system.atoms.iter().zip(0..).map(|(atom, serial)| {
            let (inside, crossed) = exact.wrap(atom.pos);
            let pos = [0, 1, 2].map(|k| R::from_f64(inside[k] - system.low[k]));
            let inverse_mass = R::from_f64(system.masses[atom.kind as usize].recip());
            let motion = Motion { vel: atom.vel.map(R::from_f64), force: [R::ZERO; 3], inverse_mass };
            Atom {
                pos,
                motion,
                kind: atom.kind,
                listed_at: pos,
                image: [0, 1, 2].map(|k| atom.image[k].wrapping_add(crossed[k])),
                serial,
            }
        }))?;

        let mut simulation = Self {
            model: Model { domain, only_pair: pairs[0].0 },
            mixed: system.pairs.iter().any(|pair| *pair != system.pairs[0]),
            pairs: GpuArray2::from_slice(device, [system.masses.len(); 2], &pairs)?,
            atoms,
            cells: CellList::new(device, domain, R::from_f64(cutoff + settings.skin))?,
            list: NeighborList::new(device)?,
            farthest: Total::new(device)?,
            totals: Total::new(device)?,
            step: 0,
            system,
            settings,
        };
        simulation.rebuild()?;
        simulation.accelerate(R::ZERO)?;
        Ok(simulation)
    }

    /// Takes one step of velocity Verlet.
    pub fn step(&mut self) -> Result<()> {
        let dt = R::from_f64(self.settings.dt);
        self.step += 1;
        physics::advance(&mut self.atoms, dt)?;
        let is_stale = match self.settings.rebuild_every {
            Some(period) => self.step % period == 0,
            None => {
                physics::farthest(&self.atoms, &mut self.farthest)?;
                self.farthest.get()?.to_f64() >= (self.settings.skin / 2.0).powi(2)
            }
        };
        if is_stale {
            self.rebuild()?;
        }
        Ok(self.accelerate(dt)?)
    }

    fn rebuild(&mut self) -> Result<()> {
        physics::wrap(&mut self.atoms, self.model.domain)?;
        self.cells.build(self.atoms.fields().pos)?;
        self.cells.reorder(&mut self.atoms)?;
        match self.list.build(&self.cells, self.atoms.fields().pos) {
            Err(Error::Panic(panic)) => Err(Error::Panic(panic)).context(self.blown_up()),
            other => Ok(other?),
        }
    }

    fn accelerate(&mut self, dt: R) -> gpu_layout::Result<()> {
        let AtomFields { pos, motion, kind, .. } = self.atoms.fields_mut();
        let (counts, neighbors) = (self.list.counts(), self.list.indices());
        let kernel =
            if self.mixed { physics::accelerate::<R, true> } else { physics::accelerate::<R, false> };
        kernel(motion, counts, neighbors, pos, kind, &self.pairs, (self.model, dt))
    }

    fn blown_up(&self) -> String {
        format!(
            "the run has blown up by step {}; look for overlapping atoms, or try a smaller --dt",
            self.step
        )
    }

    /// Waits for the device, and measures the system.
    pub fn thermo(&mut self) -> Result<Thermo> {
        let AtomFields { pos, motion, kind, .. } = self.atoms.fields();
        physics::measure(
            motion,
            self.list.counts(),
            self.list.indices(),
            pos,
            kind,
            &self.pairs,
            self.model,
            &mut self.totals,
        )?;
        let [kinetic, potential, virial] = self.totals.get()?.map(|twice| twice / 2.0);
        if !(kinetic + potential + virial).is_finite() {
            bail!(self.blown_up());
        }
        let (count, volume) = (self.atoms.len() as f64, self.system.sides().iter().product::<f64>());
        // A single atom has no degrees of freedom, and LAMMPS then counts no kinetic pressure either.
        let temp = if count > 1.0 { 2.0 * kinetic / (3.0 * count - 3.0) } else { 0.0 };
        let (kinetic, pe) = (if count > 1.0 { kinetic } else { 0.0 }, potential / count);
        Ok(Thermo {
            temp,
            pe,
            ke: kinetic / count,
            etotal: pe + kinetic / count,
            press: (2.0 * kinetic + virial) / (3.0 * volume),
        })
    }

    /// Downloads the force on each atom, in the order of the input.
    pub fn forces(&self) -> Result<Vec<[f64; 3]>> {
        let mut forces = vec![[0.0; 3]; self.atoms.len()];
        for atom in self.atoms.to_vec()? {
            forces[atom.serial as usize] = atom.motion.force.map(R::to_f64);
        }
        Ok(forces)
    }

    /// Downloads the state, with the atoms in the order of the input and inside the box.
    pub fn system(&mut self) -> Result<&System> {
        let exact = Domain::new([0.0; 3], self.system.sides(), [true; 3]);
        for atom in self.atoms.to_vec()? {
            let (inside, crossed) = exact.wrap(atom.pos.map(R::to_f64));
            let particle = &mut self.system.atoms[atom.serial as usize];
            *particle = Particle {
                pos: [0, 1, 2].map(|k| inside[k] + self.system.low[k]),
                image: [0, 1, 2].map(|k| atom.image[k].wrapping_add(crossed[k])),
                vel: atom.motion.vel.map(R::to_f64),
                ..*particle
            };
        }
        Ok(&self.system)
    }
}
