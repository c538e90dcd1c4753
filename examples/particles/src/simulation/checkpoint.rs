//! A run's state as the device holds it, so that a resumed run has the bits of an unbroken one.

use super::{
    Settings, Simulation,
    split::{deal, gathered},
    together,
};
use crate::{
    physics::{Atom, Point, chain::Chain},
    system::{Coefficients, MAX_KINDS, Particle, System},
};
use anyhow::{Result, ensure};
use gpu_layout::{
    checkpoint::{Reader, Writer},
    prelude::*,
};
use gpu_layout_kernels::{Ranks, gather, scatter};
use std::path::Path;

/// A checkpoint that all ranks add to together, and that rank 0 writes.
pub struct Saving {
    ranks: Ranks,
    writer: Option<Writer>,
}

impl Saving {
    fn write(&mut self, part: impl FnOnce(&mut Writer) -> gpu_layout::Result<()>) -> Result<()> {
        together(&self.ranks, self.writer.as_mut().map_or(Ok(()), part).map_err(Into::into))
    }

    /// Adds rank 0's value.
    pub fn value(&mut self, name: &str, value: impl GpuLayout) -> Result<()> {
        self.write(|writer| writer.save_value(name, value))
    }

    /// Adds rank 0's values.
    pub fn list<T: GpuLayout>(&mut self, name: &str, values: &[T]) -> Result<()> {
        self.write(|writer| writer.save(name, &GpuVec::<T>::from_slice(&Device::cpu(), values)?))
    }

    /// Adds rank 0's text.
    pub fn text(&mut self, name: &str, text: &str) -> Result<()> {
        self.write(|writer| writer.save_text(name, text))
    }

    /// Adds the records of all ranks, in their order.
    pub(super) fn shares<T: GpuLayout>(&mut self, name: &str, own: GpuVec<T>) -> Result<()> {
        let all = gathered(&self.ranks, own)?;
        self.write(|writer| writer.save(name, &all))
    }

    /// Puts it in the place of the last one.
    pub fn commit(self) -> Result<()> {
        together(&self.ranks, self.writer.map_or(Ok(()), Writer::commit).map_err(Into::into))
    }
}

/// Loads the records of all ranks: on the device if it has room for them all, since it is the only one.
pub(super) fn load_part<T: GpuLayout>(
    ranks: &Ranks,
    device: &Device,
    from: &mut Reader,
    name: &str,
) -> Result<GpuVec<T>> {
    Ok(from.load(&if ranks.count() == 1 { device.clone() } else { Device::cpu() }, name)?)
}

fn load_list<T: GpuLayout>(from: &mut Reader, name: &str) -> Result<Vec<T>> {
    Ok(from.load::<T, Soa>(&Device::cpu(), name)?.to_vec()?)
}

#[derive(Clone, Copy, GpuLayout)]
struct Summary {
    step: u64,
    /// The step at which the lists were built, and how many those before them served.
    listed: (u64, u64),
    seed: u64,
    chain: Chain,
    low: [f64; 3],
    high: [f64; 3],
}

/// What never changes of an atom from a file.
#[derive(Clone, Copy, GpuLayout)]
struct Identity {
    id: u64,
    kind: u32,
    is_fixed: bool,
}

impl<R: Real> Simulation<R> {
    /// Starts a checkpoint with the state. It fails if the run has blown up.
    pub fn save(&mut self, path: &Path) -> Result<Saving> {
        self.thermo()?;
        let writer = (self.ranks.rank() == 0).then(|| Writer::create(path)).transpose();
        let mut to =
            Saving { ranks: self.ranks.clone(), writer: together(&self.ranks, writer.map_err(Into::into))? };
        let (&Self { step, listed, .. }, System { low, high, masses, species, pairs, atoms }) =
            (&*self, &*self.system);
        let (chain, _) = self.chain.get(0)?;
        to.value("run", Summary { step, listed, seed: self.settings.seed, chain, low: *low, high: *high })?;
        to.list("masses", masses)?;
        to.list("pairs", pairs)?;
        to.text("species", &species.join("\n"))?;
        to.list(
            "identities",
            &Vec::from_iter(atoms.iter().map(|&Particle { id, kind, is_fixed, .. }| Identity {
                id,
                kind,
                is_fixed,
            })),
        )?;
        to.list("atoms of each rank", &self.ranks.all_gather(self.atoms.len() as u64))?;
        to.shares("atoms", self.atoms.try_clone()?)?;
        to.shares("positions", self.own_pos().to_layout()?)?;
        Ok(to)
    }

    /// Goes on from a checkpoint, on any device and any number of ranks. The settings must be those that it was made with.
    pub fn resume(ranks: &Ranks, device: &Device, from: &mut Reader, settings: Settings) -> Result<Self> {
        let Summary { step, listed, seed, chain, low, high } = from.load_value("run")?;
        let (masses, pairs) = (load_list::<f64>(from, "masses")?, load_list::<Coefficients>(from, "pairs")?);
        let species = Vec::from_iter(from.load_text("species")?.split('\n').map(String::from));
        let identities = load_list(from, "identities")?.into_iter();
        let given = Vec::from_iter(identities.map(|Identity { id, kind, is_fixed }| Particle {
            id,
            kind,
            is_fixed,
            ..Particle::default()
        }));
        let atoms: GpuVec<Atom<R>> = load_part(ranks, device, from, "atoms")?;
        let pos: GpuVec<Point<R>> = load_part(ranks, device, from, "positions")?;
        let (count, shares) = (atoms.len(), load_list::<u64>(from, "atoms of each rank")?);
        let fits = (1..=MAX_KINDS).contains(&masses.len())
            && pairs.len() == masses.len().pow(2)
            && count > 0
            && [0, count].contains(&given.len())
            && given.iter().all(|atom| (atom.kind as usize) < masses.len())
            && listed.0 <= step;
        ensure!(fits, from.reject("run", "its parts do not fit together"));

        // With as many ranks as before, each gets its own atoms back in their order, which decides the order of every sum.
        let start = |rank: usize| shares[..rank].iter().sum::<u64>() as usize;
        let own = if shares.len() == ranks.count() {
            start(ranks.rank())..start(ranks.rank() + 1)
        } else {
            deal(ranks, count).1
        };
        let system = System { low, high, masses, species, pairs, atoms: given };
        let mut run =
            Self::with_atoms(ranks, device, (system, count), Settings { seed, ..settings }, |_| {
                let mut share = GpuVec::new(device);
                share.extend_from(atoms.slice(own)?)?;
                Ok(share)
            })?;
        let mut by_serial = pos.try_clone()?;
        scatter(&mut by_serial, &pos, atoms.fields().serial)?;
        drop((atoms, pos));

        // The lists are built from where the atoms were then, and the atoms go back to where they are now.
        run.list_neighbors()?;
        let mut serials = GpuVec::<u32>::new(by_serial.device());
        serials.extend_from(run.atoms.fields().serial)?;
        let mut now = GpuVec::<_>::filled(by_serial.device(), serials.len(), Point::default())?;
        gather(&mut now, &by_serial, &serials)?;
        run.pos.slice_mut(..now.len())?.copy_from(&now)?;
        if let Some(ghosts) = &run.ghosts {
            ghosts.halo.gather(&mut run.pos)?;
        }
        (run.step, run.listed) = (step, listed);
        run.chain.fields_mut().0.set(0, chain)?;
        Ok(run)
    }
}
