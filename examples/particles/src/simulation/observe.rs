//! What can be learned of a run. None of it changes the run by a bit.

use super::{
    Simulation,
    split::{deal, gathered},
    together,
};
use crate::{
    physics::{
        forces::Interaction,
        measure::{self, State},
    },
    system::{Particle, System},
};
use anyhow::Result;
use gpu_layout::{accumulate::Add, prelude::*};
use gpu_layout_kernels::{Domain, scatter};
use std::sync::Arc;

/// The thermodynamic state, as LAMMPS defines it in `lj` units. Energies are per atom.
#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
#[allow(missing_docs)]
pub struct Thermo {
    pub temp: f64,
    pub pe: f64,
    pub ke: f64,
    pub etotal: f64,
    pub press: f64,
}

impl<R: Real> Simulation<R> {
    /// The number of atoms, on all ranks.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The number of types.
    pub fn kinds(&self) -> usize {
        self.system.masses.len()
    }

    /// Without fixed atoms the momentum is conserved, which takes three.
    pub(super) fn freedoms(&self) -> f64 {
        3.0 * (self.count - self.model.fixed.max(1)) as f64
    }

    /// Waits for the device, and measures the pressure tensor, in the order xx, yy, zz, xy, xz, yz.
    pub fn pressure_tensor(&self) -> Result<[f64; 6]> {
        let mut totals = Total::new(self.atoms.device())?;
        measure::stress(&self.atoms, self.surroundings()?, &self.mobilities, self.lag(), &mut totals)?;
        let scale = if self.count > 1 { self.system.volume().recip() } else { 0.0 };
        Ok(self.ranks.reduce(totals.get()?, Add).map(|total| scale * total))
    }

    /// Waits for the device, and measures the system.
    pub fn thermo(&mut self) -> Result<Thermo> {
        self.thermo_from(&self.interactions()?)
    }

    fn thermo_from(&mut self, felt: &GpuVec<Interaction<R>>) -> Result<Thermo> {
        measure::energies(
            &self.atoms,
            felt,
            &self.mobilities,
            (self.lag(), self.too_fast()),
            &mut self.totals,
        )?;
        let [kinetic, potential, virial] =
            self.ranks.reduce(self.totals.get()?, Add).map(|twice| twice / 2.0);
        if !(kinetic + potential + virial).is_finite() {
            self.is_broken = true;
            return together(&self.ranks, Err(self.blown_up()));
        }
        // A single atom has no degrees of freedom, and LAMMPS then counts no kinetic energy.
        let (count, kinetic) = (self.count() as f64, if self.count() > 1 { kinetic } else { 0.0 });
        let (pe, ke) = (potential / count, kinetic / count);
        let press = (2.0 * kinetic + virial) / (3.0 * self.system.volume());
        Ok(Thermo { temp: 2.0 * kinetic / self.freedoms().max(1.0), pe, ke, etotal: pe + ke, press })
    }

    /// Downloads the force on each atom, in the order of the input. Each rank gets an equal run of them.
    pub fn forces(&self) -> Result<Vec<[f64; 3]>> {
        let forces = self.in_input_order(self.interactions()?.fields().force)?;
        Ok(forces.to_vec()?.into_iter().map(|force| force.map(R::to_f64)).collect())
    }

    /// From a value for each atom that this rank owns, gives one for each that it was dealt at the start.
    pub(super) fn in_input_order<T: GpuLayout + Default>(&self, values: GpuSlice<T>) -> Result<GpuVec<T>> {
        let (device, (each, dealt)) = (values.device(), deal(&self.ranks, self.count));
        let mut homes: GpuVec<_> = GpuVec::filled(device, values.len(), 0)?;
        let mut placed: GpuVec<_> = GpuVec::filled(device, values.len(), (T::default(), 0))?;
        placed.fields_mut().0.copy_from(values)?;
        measure::find_home(&mut homes, placed.fields_mut().1, self.atoms.fields().serial, each as u32)?;
        if self.bricks.is_some() {
            self.ranks.migrate(&mut placed, &homes)?;
        }
        let mut ordered = GpuVec::filled(device, dealt.len(), T::default())?;
        scatter(&mut ordered, placed.fields().0, placed.fields().1)?;
        Ok(ordered)
    }

    /// Downloads the state, all of it to rank 0. It fails if the run has blown up, so what it holds is finite.
    pub fn snapshot(&mut self) -> Result<Snapshot<R>> {
        let felt = self.interactions()?;
        self.thermo_from(&felt)?;
        let mut states: GpuVec<_> = GpuVec::filled(felt.device(), felt.len(), State::default())?;
        measure::snapshot(
            &mut states,
            &self.atoms,
            self.own_pos(),
            felt.fields().force,
            &self.mobilities,
            self.lag(),
        )?;
        let states = gathered(&self.ranks, states)?;
        assert!(self.ranks.rank() != 0 || states.len() == self.count, "no atom is lost or doubled");
        Ok(Snapshot { step: self.step, states: states.to_vec()?, start: self.system.clone() })
    }
}

/// The state at one step, as the device held it. Another thread can sort it out while the run goes on.
pub struct Snapshot<R: Real> {
    /// The steps taken before it.
    pub step: u64,
    states: Vec<State<R>>,
    start: Arc<System>,
}

impl<R: Real> Snapshot<R> {
    /// The system, with its atoms in the order of the input and inside the box.
    pub fn into_system(self) -> System {
        let System { low, high, masses, species, pairs, atoms: given } = &*self.start;
        let exact = Domain::new([0.0; 3], self.start.sides(), [true; 3]);
        let mut atoms = vec![Particle::default(); self.states.len()];
        for state in self.states {
            let ((inside, crossed), serial) = (exact.wrap(state.pos.map(R::to_f64)), state.serial as usize);
            atoms[serial] = Particle {
                id: given.get(serial).map_or(serial as u64 + 1, |atom| atom.id),
                kind: state.kind % masses.len() as u32,
                is_fixed: state.kind as usize >= masses.len(),
                pos: [0, 1, 2].map(|k| inside[k] + low[k]),
                image: [0, 1, 2].map(|k| state.image[k].wrapping_add(crossed[k])),
                vel: state.vel.map(R::to_f64),
            };
        }
        System {
            low: *low,
            high: *high,
            masses: masses.clone(),
            species: species.clone(),
            pairs: pairs.clone(),
            atoms,
        }
    }
}
