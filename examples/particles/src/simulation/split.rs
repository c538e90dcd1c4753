//! What a run needs when its box is split over ranks.

use crate::physics::{Atom, Point};
use anyhow::Result;
use gpu_layout::prelude::*;
use gpu_layout_kernels::{Bricks, CellList, Halo, NeighborList, Ranks};
use std::{fmt, ops::Range};

/// An error that every rank has at the same point of the run, so that they can still work together.
#[derive(Debug)]
pub struct SharedError(String);

impl fmt::Display for SharedError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for SharedError {}

/// Fails on every rank, with a [`SharedError`], if the outcome is an error on any.
pub fn together<T>(ranks: &Ranks, outcome: Result<T>) -> Result<T> {
    ranks.agree(outcome).map_err(|error| SharedError(format!("{error:#}")).into())
}

/// The atoms of the input are dealt out in runs of one length. Returns that, and this rank's run.
pub(super) fn deal(ranks: &Ranks, count: usize) -> (usize, Range<usize>) {
    let each = count.div_ceil(ranks.count()).max(1);
    (each, count.min(ranks.rank() * each)..count.min((ranks.rank() + 1) * each))
}

/// Returns the records of all ranks, in their order, on rank 0, and none on the others. Only the host has room for them all.
pub(super) fn gathered<T: GpuLayout>(ranks: &Ranks, records: GpuVec<T>) -> gpu_layout::Result<GpuVec<T>> {
    if ranks.count() == 1 {
        return Ok(records);
    }
    let mut records = records.to_device(&Device::cpu())?;
    let root: GpuVec<_> = GpuVec::filled(records.device(), records.len(), 0)?;
    ranks.migrate(&mut records, &root).map(|()| records)
}

/// The atoms of other ranks that this one's can feel. Their positions follow those of its own.
pub(super) struct Ghosts {
    pub halo: Halo,
    /// Of all the positions, if there are several types.
    pub kinds: Option<GpuVec<u32>>,
}

impl Ghosts {
    /// Finds them, adds them to `pos`, and lists the neighbours of this rank's atoms.
    pub fn new<R: Real>(
        bricks: &Bricks<R>,
        (atoms, pos): (&GpuVec<Atom<R>>, &mut GpuVec<Point<R>>),
        (cells, list): (&mut CellList<R>, &mut NeighborList),
        has_types: bool,
    ) -> gpu_layout::Result<Self> {
        let (halo, mut kinds) = (bricks.halo(&*pos)?, has_types.then(|| GpuVec::new(pos.device())));
        pos.resize(halo.owned() + halo.ghosts(), Point::default())?;
        if let Some(kinds) = &mut kinds {
            kinds.extend_from(atoms.fields().kind)?;
            kinds.resize(pos.len(), 0)?;
            halo.gather_fields((pos.as_mut_slice(), kinds.as_mut_slice()))?;
        } else {
            halo.gather(&mut *pos)?;
        }
        let local = bricks.to_local(&*pos)?;
        cells.build(&local)?;
        list.build_with_ghosts(cells, &local, halo.owned())?;
        Ok(Self { halo, kinds })
    }
}
