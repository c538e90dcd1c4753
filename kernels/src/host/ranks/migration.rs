//! Records that move to the ranks that own them.

use super::{Ranks, route::Shares};
use crate::{
    Containers, Jagged,
    host::{containers::private::Move, rearrange::gathered},
};
use gpu_layout::{Layout, Records, Result, prelude::*, profile};
use std::ops::Range;

impl Ranks {
    /// Moves each record to the rank that `owners` names. Those that stay come first, and then the arrivals by
    /// rank, all in the order that they had.
    ///
    /// # Errors
    ///
    /// If an owner is no rank, a kernel has panicked, or memory runs out, all ranks fail and keep their records.
    pub fn migrate<T: GpuLayout, L: Layout>(
        &self,
        records: &mut GpuVec<T, L>,
        owners: impl Records<Item = u32, Index = usize>,
    ) -> Result<()> {
        let _call = profile::algorithm("Ranks::migrate");
        self.migrate_all(records, owners)
    }

    /// Moves the entries of several containers together, as [`migrate`](Self::migrate) does those of one. A [`Jagged`] has
    /// a list for each owner. After an error, all the containers of all the ranks are as they were.
    pub fn migrate_all(
        &self,
        containers: impl Containers,
        owners: impl Records<Item = u32, Index = usize>,
    ) -> Result<()> {
        let _call = profile::algorithm("Ranks::migrate_all");
        let owners = owners.into_slice();
        let moved = containers.moved(&Migration::new(
            self,
            containers.expect_entries("owners", owners.len()).map(|()| owners),
        )?)?;
        containers.replace_all(moved);
        Ok(())
    }
}

/// Which records go where. Each of its steps fails on all ranks or on none.
struct Migration<'a> {
    ranks: &'a Ranks,
    owners: GpuSlice<'a, u32>,
    /// The indices of the records, sorted by owner.
    order: GpuVec<u32>,
    /// This rank's part of the order.
    staying: Range<usize>,
    sent: Shares,
    received: Shares,
}

impl<'a> Migration<'a> {
    fn new(ranks: &'a Ranks, owners: Result<GpuSlice<'a, u32>>) -> Result<Self> {
        let (owners, (order, mut counts)) =
            ranks.agree(owners.and_then(|owners| Ok((owners, ranks.sort_by_rank(owners)?))))?;
        let before = counts[..ranks.rank()].iter().sum::<u64>() as usize;
        let staying = before..before + std::mem::take(&mut counts[ranks.rank()]) as usize;
        Ok(Self {
            ranks,
            owners,
            order,
            staying,
            sent: Shares::new(&counts),
            received: ranks.counterpart(&counts),
        })
    }
}

impl Move for Migration<'_> {
    fn records<T: GpuLayout, L: Layout>(&self, records: GpuSlice<T>) -> Result<GpuVec<T, L>> {
        let Self { ranks, order, staying, sent, received, .. } = self;
        let pack = || -> Result<_> {
            let mut kept = GpuVec::with_capacity_beside(records, staying.len() + received.total())?;
            kept.extend_gathered(records, order.slice(staying.clone())?)?;
            let mut leaving = ranks.parcel(records.device(), sent.total())?;
            leaving.extend_gathered(records, order.slice(..staying.start)?)?;
            leaving.extend_gathered(records, order.slice(staying.end..)?)?;
            let room = ranks.parcel(records.device(), received.total())?;
            records.device().synchronize().map(|()| (kept, leaving, room))
        };
        let (mut kept, leaving, room) = ranks.agree(pack())?;
        let arrived = ranks.exchange((&leaving, sent), (room, received));
        ranks.agree(arrived.and_then(|arrived| kept.extend_from(&arrived))).map(|()| kept)
    }

    /// Lists and items arrive in the same order, so each can travel on its own.
    fn lists<T: GpuLayout, L: Layout>(&self, lists: &Jagged<T, L>) -> Result<Jagged<T, L>> {
        let plan = || Ok((lists.counts()?, gathered::<u32, Soa>(self.owners, lists.owners()?.as_slice())?));
        let (counts, owners) = self.ranks.agree::<_, gpu_layout::Error>(plan())?;
        let counts: GpuVec<u32> = self.records(counts.as_slice())?;
        let items = Migration::new(self.ranks, Ok(owners.as_slice()))?.records(lists.items())?;
        self.ranks.agree(Jagged::from_parts(&counts, items))
    }
}
