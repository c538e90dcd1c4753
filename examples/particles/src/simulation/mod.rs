//! A run: the state on the device, and the order of the kernels.

mod observe;
mod start;

pub use observe::{Displacement, RadialDistribution, Snapshot, Thermo};
pub use start::Start;

use crate::{
    physics::{
        Atom, AtomFields, Point,
        forces::{self, Interaction, Model, Pair},
        motion::{self, Stride},
    },
    system::System,
    thermostat::{Bath, Chain, Thermostat},
};
use anyhow::{Result, anyhow};
use gpu_layout::{Error, prelude::*};
use gpu_layout_kernels::{CellList, NeighborList};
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

/// A system being integrated in precision `R`. Its state stays on the device.
pub struct Simulation<R: Real> {
    /// As it was given. A lattice has no atoms here.
    system: Arc<System>,
    settings: Settings,
    model: Model<R>,
    mixed: bool,
    pairs: GpuArray2<Whole<Pair<R>>>,
    mobilities: GpuVec<R>,
    atoms: GpuVec<Atom<R>>,
    pos: GpuVec<Point<R>>,
    next: GpuVec<Point<R>>,
    cells: CellList<R>,
    list: NeighborList,
    /// The first step that the list is no good for, once an atom has gone too far.
    stale: GpuVec<u64>,
    totals: Total<[f64; 3]>,
    chain: Chain,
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
        let (built, lasted) = self.listed;
        let due = built + self.settings.rebuild_every.map_or(lasted + 1, u64::from);
        let bath = self.settings.bath.filter(|bath| bath.thermostat == Thermostat::NoseHoover);
        if let Some(bath) = bath {
            self.step_in_chain(&bath)?;
        } else {
            (0..due.saturating_sub(self.step).min(most).clamp(1, BURST))
                .try_for_each(|_| self.queue_step())?;
        }
        let stale = if self.settings.rebuild_every.is_some() { due } else { self.stale.get(0)? };
        if stale <= self.step {
            self.step = stale;
            self.rebuild()?;
        }
        Ok(())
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

    fn queue_step(&mut self) -> gpu_layout::Result<()> {
        self.launch_step(self.atoms.len())?;
        std::mem::swap(&mut self.pos, &mut self.next);
        self.step += 1;
        Ok(())
    }

    /// Writes the next positions of the first `count` atoms.
    fn launch_step(&mut self, count: usize) -> gpu_layout::Result<()> {
        let constants = (self.model, self.stride());
        let Self { atoms, pos, next, list, mobilities, pairs, stale, .. } = self;
        let AtomFields { listed_at, vel, kind, serial, .. } = atoms.fields_mut();
        let (next, vel, counts) =
            (next.slice_mut(..count)?, vel.slice(..count)?, list.counts().slice(..count)?);
        let quads = list.quads().window([0, 0], [count, list.quads().extent()[1]])?;
        let kernel = if self.mixed { motion::step::<R, true> } else { motion::step::<R, false> };
        kernel(
            next,
            vel,
            counts,
            quads,
            &*pos,
            listed_at,
            kind,
            serial,
            &*mobilities,
            &*pairs,
            constants,
            stale,
        )
    }

    /// The chain needs the temperature between the force and the drift, so this step is in parts.
    fn step_in_chain(&mut self, bath: &Bath) -> Result<()> {
        let felt = self.interactions()?;
        let temperature = self.thermo_from(&felt)?.temp;
        let keep = self.chain.advance(bath, temperature, self.freedoms(), self.settings.dt);
        let stride = Stride { keep: R::from_f64(keep), ..self.stride() };
        motion::coast(
            &mut self.pos,
            &mut self.atoms,
            felt.fields().force,
            &self.mobilities,
            stride,
            &mut self.stale,
        )?;
        self.step += 1;
        Ok(())
    }

    fn interactions(&self) -> gpu_layout::Result<GpuVec<Interaction<R>>> {
        let mut felt = GpuVec::filled(self.atoms.device(), self.atoms.len(), Interaction::default())?;
        let kernel = if self.mixed { forces::interact::<R, true> } else { forces::interact::<R, false> };
        let kinds = self.atoms.fields().kind;
        kernel(&mut felt, self.list.counts(), self.list.quads(), &self.pos, kinds, &self.pairs, self.model)?;
        Ok(felt)
    }

    fn rebuild(&mut self) -> Result<()> {
        self.is_broken = true;
        motion::wrap(&mut self.atoms, &self.pos, self.model.domain)?;
        self.cells.build(self.atoms.fields().listed_at)?;
        self.cells.reorder(&mut self.atoms)?;
        self.pos.as_mut_slice().copy_from(self.atoms.fields().listed_at)?;
        self.stale.fill(u64::MAX)?;
        self.listed = (self.step, self.step - self.listed.0);
        match self.list.build(&self.cells, &self.pos) {
            Err(Error::Panic(_)) => Err(self.blown_up()),
            other => Ok(other.map(|_| self.is_broken = false)?),
        }
    }

    fn blown_up(&mut self) -> anyhow::Error {
        self.is_broken = true;
        anyhow!(
            "the run has blown up by step {}; look for overlapping atoms, or try a smaller --dt",
            self.step
        )
    }
}
