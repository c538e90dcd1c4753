//! A run: the state on the device, and the order of the kernels.

mod checkpoint;
mod displacement;
mod minimize;
mod observe;
mod radial;
mod split;
mod start;

pub use checkpoint::Saving;
pub use displacement::Displacement;
pub use minimize::{MOST_ITERATIONS, minimize};
pub use observe::{Snapshot, Thermo};
pub use radial::RadialDistribution;
pub use split::{SharedError, together};
pub use start::Start;

use crate::{
    formats::Truncation,
    physics::{
        Atom, AtomFields, Point,
        chain::{self, Aim, Chain},
        forces::{self, Interaction, LennardJones, Surroundings, SurroundingsArguments},
        motion::{self, ProgressArguments, RegistryArguments, Stride},
    },
    system::System,
    thermostat::{Bath, Thermostat},
};
use anyhow::{Result, anyhow};
use gpu_layout::{
    Argument, Error,
    accumulate::{Add, Least},
    prelude::*,
};
use gpu_layout_kernels::{Bricks, CellList, Domain, NeighborList, Ranks};
use split::Ghosts;
use std::{num::NonZeroU64, sync::Arc};

/// The most steps that are queued at once, so that a run soon hears a request to stop.
const BURST: u64 = 20;

/// How to integrate.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The time step.
    pub dt: f64,
    /// For pairs that have none of their own.
    pub cutoff: f64,
    /// Whether the potential is raised to be zero at the cutoff.
    pub shift: bool,
    /// How much farther than the cutoff the neighbour list reaches.
    pub skin: f64,
    /// Rebuilds the list on this period, unchecked. Without it, no pair is ever missed.
    pub rebuild_every: Option<NonZeroU64>,
    /// Without one, the energy is conserved.
    pub bath: Option<Bath>,
    /// Of a lattice's velocities, and of Langevin's noise.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { dt: 0.005, cutoff: 2.5, shift: false, skin: 0.3, rebuild_every: None, bath: None, seed: 87287 }
    }
}

impl Settings {
    /// How the potential ends, as files note it.
    pub fn truncation(&self) -> Truncation {
        Truncation { cutoff: self.cutoff, shift: self.shift }
    }
}

/// What is the same for all atoms.
struct Model<R: Real> {
    domain: Domain<R>,
    /// The longest of any two types.
    cutoff: R,
    /// The potential between each two types, and that between the first two.
    potentials: GpuArray2<Whole<LennardJones<R>>>,
    first: LennardJones<R>,
    /// The atoms of each type, on all ranks, and how many of them all are fixed.
    populations: Vec<usize>,
    fixed: usize,
    /// An atom that passes through the largest within one step shows that the run has blown up. This is the square of that speed.
    too_fast: R,
}

/// A system being integrated in precision `R`. Its state stays on the device.
///
/// If it is split over ranks, they must all make the same calls that can fail.
pub struct Simulation<R: Real> {
    /// The system as it was given. Only rank 0 has the atoms of a file here, and a lattice has none.
    system: Arc<System>,
    /// Of the atoms of all ranks.
    count: usize,
    ranks: Ranks,
    /// These two are `None` for a single rank.
    bricks: Option<Bricks<R>>,
    ghosts: Option<Ghosts>,
    settings: Settings,
    model: Model<R>,
    mixed: bool,
    mobilities: GpuVec<R>,
    atoms: GpuVec<Atom<R>>,
    pos: GpuVec<Point<R>>,
    next: GpuVec<Point<R>>,
    cells: CellList<R>,
    list: NeighborList,
    /// The first step that the list is no good for, once an atom has gone too far.
    stale: GpuVec<u64>,
    totals: Total<[f64; 3]>,
    /// Twice the kinetic energy, and the one Nosé-Hoover chain that it drives, with its factor on the velocities.
    kinetic: Total<f64>,
    chain: GpuVec<(Chain, f64)>,
    step: u64,
    is_broken: bool,
    /// The step at which the list was built, and how many the list before it served.
    listed: (u64, u64),
}

impl<R: Real> Simulation<R> {
    /// The steps taken so far.
    pub fn step(&self) -> u64 {
        self.step
    }

    /// The ranks that it is split over.
    pub fn ranks(&self) -> &Ranks {
        &self.ranks
    }

    /// Whether the state is beyond use: the run has blown up, or a rebuild has failed half-way.
    pub fn is_broken(&self) -> bool {
        self.is_broken
    }

    /// Takes this many steps.
    pub fn run(&mut self, steps: u64) -> Result<()> {
        let end = self.step + steps;
        while self.step < end {
            self.advance(end - self.step)?;
        }
        Ok(())
    }

    /// Takes a few steps: at least one, and no more than `most`.
    pub fn advance(&mut self, most: u64) -> Result<()> {
        match self.bricks {
            Some(_) => (0..most.clamp(1, BURST)).try_for_each(|_| self.advance_and_exchange(1)),
            None => self.advance_and_exchange(most),
        }
    }

    fn advance_and_exchange(&mut self, most: u64) -> Result<()> {
        let (built, lasted) = self.listed;
        let due = built + self.settings.rebuild_every.map_or(lasted + 1, u64::from);
        (0..due.saturating_sub(self.step).min(most).clamp(1, BURST)).try_for_each(|_| self.queue_step())?;
        let is_exact = self.settings.rebuild_every.is_none();
        let stale = if is_exact { self.ranks.reduce(self.stale.get(0)?, Least) } else { due };
        if stale <= self.step {
            self.step = stale;
            self.rebuild()?;
        } else if let Some(ghosts) = &self.ghosts {
            ghosts.halo.gather(&mut self.pos)?;
        }
        Ok(())
    }

    /// The positions of this rank's own atoms.
    fn own_pos(&self) -> GpuSlice<'_, Point<R>> {
        self.pos.slice(..self.atoms.len()).expect("each atom has a position")
    }

    fn stride(&self) -> Stride<R> {
        let Settings { dt, skin, rebuild_every, bath, seed, .. } = self.settings;
        let langevin = bath.filter(|bath| bath.thermostat == Thermostat::Langevin);
        let (keep, heat) = langevin.map_or((1.0, 0.0), |bath| bath.langevin(dt));
        let leash = if rebuild_every.is_some() { 0.0 } else { (skin / 2.0).powi(2).max(1e-30) };
        let [dt, keep, heat, leash_squared] = [dt, keep, heat, leash].map(R::from_f64);
        Stride { step: self.step, dt, lag: self.lag(), keep, heat, seed, leash_squared }
    }

    fn lag(&self) -> R {
        R::from_f64(if self.step == 0 { 0.0 } else { self.settings.dt / 2.0 })
    }

    /// The input may have any velocities.
    fn too_fast(&self) -> R {
        if self.step == 0 { R::from_f64(f64::INFINITY) } else { self.model.too_fast }
    }

    fn chain_bath(&self) -> Option<Bath> {
        self.settings.bath.filter(|bath| bath.thermostat == Thermostat::NoseHoover)
    }

    /// Launches a step's kernels on no atoms, which has the driver compile them now and not in the first step.
    fn rehearse(&mut self) -> gpu_layout::Result<()> {
        match self.chain_bath() {
            Some(bath) => self.launch_step_in_chain(bath, 0, 0),
            None => self.launch_step(0),
        }
    }

    fn queue_step(&mut self) -> gpu_layout::Result<()> {
        if let Some(bath) = self.chain_bath() {
            self.launch_step_in_chain(bath, self.atoms.len(), 1)?;
        } else {
            self.launch_step(self.atoms.len())?;
            std::mem::swap(&mut self.pos, &mut self.next);
        }
        self.step += 1;
        Ok(())
    }

    /// Writes the next positions of the first `count` atoms.
    fn launch_step(&mut self, count: usize) -> gpu_layout::Result<()> {
        let stride = self.stride();
        let Self { atoms, pos, next, list, mobilities, stale, ghosts, model, .. } = self;
        let AtomFields { listed_at, vel, kind, serial, .. } = atoms.fields_mut();
        let (pairs, kinds) = (list.pairs(&*pos, model.domain, model.cutoff)?, kinds(ghosts, kind.as_slice()));
        let kernel = if self.mixed { motion::step::<R, true> } else { motion::step::<R, false> };
        kernel(
            next.slice_mut(..count)?,
            vel.slice(..count)?,
            SurroundingsArguments { pairs, kinds, potentials: &model.potentials, first: model.first },
            RegistryArguments { listed_at, serials: serial, mobilities: &*mobilities },
            ProgressArguments { stride, stale },
        )
    }

    /// Takes a step of the first `count` atoms, and of one Nosé-Hoover chain or none. It moves the atoms in place, so `next` is free
    /// to hold the forces.
    fn launch_step_in_chain(&mut self, bath: Bath, count: usize, chains: usize) -> gpu_layout::Result<()> {
        let (stride, dt) = (self.stride(), self.settings.dt);
        let aim = Aim {
            temperature: bath.temperature,
            stiffness: bath.damping.powi(-2),
            freedoms: self.freedoms(),
            dt,
        };
        let Self { atoms, pos, next, list, mobilities, stale, ghosts, model, kinetic, chain, .. } = self;
        let (pairs, kinds) =
            (list.pairs(&*pos, model.domain, model.cutoff)?, kinds(ghosts, atoms.fields().kind));
        let feel = if self.mixed { chain::feel::<R, true> } else { chain::feel::<R, false> };
        feel(
            next.slice_mut(..count)?,
            atoms.slice(..count)?,
            SurroundingsArguments { pairs, kinds, potentials: &model.potentials, first: model.first },
            &*mobilities,
            ProgressArguments { stride, stale: &mut *stale },
            &mut *kinetic,
        )?;
        if self.bricks.is_some() && chains > 0 {
            kinetic.set(self.ranks.reduce(kinetic.get()?, Add))?;
        }
        chain::steer(
            chain.slice_mut(..chains)?,
            kinetic,
            aim,
            ProgressArguments { stride, stale: &mut *stale },
        )?;
        let (forces, keep) = (next.slice(..count)?, chain.fields().1);
        chain::coast(
            pos.slice_mut(..count)?,
            atoms.slice_mut(..count)?,
            forces,
            &*mobilities,
            keep,
            ProgressArguments { stride, stale },
        )
    }

    fn interactions(&self) -> gpu_layout::Result<GpuVec<Interaction<R>>> {
        let mut felt = GpuVec::filled(self.atoms.device(), self.atoms.len(), Interaction::default())?;
        let kernel = if self.mixed { forces::interact::<R, true> } else { forces::interact::<R, false> };
        kernel(&mut felt, self.surroundings()?)?;
        Ok(felt)
    }

    fn surroundings(&self) -> gpu_layout::Result<impl Argument<fn(Surroundings<R>)>> {
        let Model { domain, cutoff, ref potentials, first, .. } = self.model;
        let (pairs, kinds) =
            (self.list.pairs(&self.pos, domain, cutoff)?, kinds(&self.ghosts, self.atoms.fields().kind));
        Ok(SurroundingsArguments { pairs, kinds, potentials, first })
    }

    fn rebuild(&mut self) -> Result<()> {
        self.is_broken = true;
        let (own, too_fast) = (self.pos.slice(..self.atoms.len())?, self.too_fast());
        motion::wrap(&mut self.atoms, own, self.model.domain, too_fast)?;
        self.list_neighbors()
    }

    /// Moves the atoms to their ranks, sorts them and lists their neighbours, all by `listed_at`.
    fn list_neighbors(&mut self) -> Result<()> {
        if let Some(bricks) = &self.bricks {
            together(&self.ranks, self.pos.device().synchronize().map_err(|error| self.explain(error)))?;
            let owners = bricks.owners(self.atoms.fields().listed_at)?;
            self.ranks.migrate(&mut self.atoms, &owners)?;
        }
        self.cells.build(self.atoms.fields().listed_at)?;
        self.cells.reorder(&mut self.atoms)?;
        self.pos.clear();
        self.pos.extend_from(self.atoms.fields().listed_at)?;
        self.stale.fill(u64::MAX)?;
        self.listed = (self.step, self.step - self.listed.0);
        if let Some(bricks) = &self.bricks {
            let (atoms, lists) = ((&self.atoms, &mut self.pos), (&mut self.cells, &mut self.list));
            self.ghosts = Some(Ghosts::new(bricks, atoms, lists, self.system.masses.len() > 1)?);
        } else {
            self.list.build(&self.cells, &self.pos).map_err(|error| self.explain(error))?;
        }
        self.next.resize(self.pos.len(), Point::default())?;
        self.is_broken = false;
        Ok(())
    }

    /// The one kernel that can panic is the one that finds an atom flown off.
    fn explain(&self, error: Error) -> anyhow::Error {
        if matches!(error, Error::Panic(_)) { self.blown_up() } else { error.into() }
    }

    fn blown_up(&self) -> anyhow::Error {
        anyhow!(
            "the run has blown up by step {}; if atoms overlap, try --minimize, and otherwise a smaller --dt",
            self.step
        )
    }
}

/// The types that the forces look up: those of the atoms, and of their ghosts if there are several types.
fn kinds<'a>(ghosts: &'a Option<Ghosts>, own: GpuSlice<'a, u32>) -> GpuSlice<'a, u32> {
    ghosts.as_ref().and_then(|ghosts| ghosts.kinds.as_ref()).map_or(own, GpuVec::as_slice)
}
