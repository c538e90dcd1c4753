//! Copies of other ranks' records.

use super::{
    Ranks,
    route::{Parcel, Shares},
};
use crate::{
    argsort,
    device::{halo::send_back, rearrange::check_range},
    exclusive_scan, histogram,
    host::{
        checks::{expect_indexable, expect_len},
        rearrange::gathered,
    },
};
use gpu_layout::{
    Records, RecordsMut, Result,
    accumulate::{Add, Operator},
    prelude::*,
    profile,
};
use std::cell::OnceCell;

/// A plan for exchanging *ghosts*, which are copies of records that other ranks own. [`Bricks::halo`](crate::Bricks::halo)
/// makes one from positions.
///
/// The vectors that it works on hold a rank's own records and then its ghosts, by the rank that they are from.
/// A call sends one message to each rank that it has records for. If one fails on a rank, it does not on the
/// others, so pass the error up to [`Ranks::main`].
///
/// ```
/// use gpu_layout::{accumulate::Add, prelude::*};
/// use gpu_layout_kernels::{Halo, Ranks};
///
/// let device = Device::best()?;
/// let plan: GpuVec<(u32, u32)> = GpuVec::from_slice(&device, &[(1, 0)])?; // Record 1 has a ghost on rank 0.
/// let halo = Halo::new(&Ranks::alone(), 2, plan.fields().0, plan.fields().1)?;
/// let mut values: GpuVec<u32> = GpuVec::from_slice(&device, &[10, 20, 0])?; // Two records, and the ghost.
/// halo.gather(&mut values)?;
/// assert_eq!(values.to_vec()?, [10, 20, 20]);
/// halo.send_back(&mut values, Add)?;
/// assert_eq!(values.to_vec()?, [10, 40, 20]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[derive(Debug)]
#[doc(alias("ghost_get", "ghost_put"))]
pub struct Halo {
    ranks: Ranks,
    owned: usize,
    /// The records that are sent, by rank.
    indices: GpuVec<u32>,
    sent: Shares,
    received: Shares,
    /// The places in `indices` by record, and where each record's start. Only `send_back` needs them.
    inverse: OnceCell<(GpuVec<u32>, GpuVec<u64>)>,
}

impl Halo {
    /// Makes a halo in which, of this rank's `owned` records, number `indices[i]` has a ghost on rank `destinations[i]`, which
    /// may be this one. If one of those is out of range, all ranks fail.
    pub fn new(
        ranks: &Ranks,
        owned: usize,
        indices: impl Records<Item = u32, Index = usize>,
        destinations: impl Records<Item = u32, Index = usize>,
    ) -> Result<Self> {
        let _call = profile::algorithm("Halo::new");
        let (indices, destinations) = (indices.into_slice(), destinations.into_slice());
        let sort = || -> Result<_> {
            expect_indexable("halo", owned)?;
            expect_len("destinations", destinations.len(), indices.len())?;
            check_range(indices, owned)?;
            let (order, counts) = ranks.sort_by_rank(destinations)?;
            let indices = gathered(indices, order.as_slice())?;
            indices.device().synchronize().map(|()| (indices, counts))
        };
        let (indices, counts) = ranks.agree(sort())?;
        let (sent, received) = (Shares::new(&counts), ranks.counterpart(&counts));
        Ok(Self { ranks: ranks.clone(), owned, indices, sent, received, inverse: OnceCell::new() })
    }

    /// Returns how many records this rank owns.
    pub fn owned(&self) -> usize {
        self.owned
    }

    /// Returns how many ghosts follow this rank's own records.
    pub fn ghosts(&self) -> usize {
        self.received.total()
    }

    /// Overwrites the ghosts with their owners' values: of whole records, or of one field.
    pub fn gather<T: GpuLayout>(&self, records: impl RecordsMut<Item = T, Index = usize>) -> Result<()> {
        let _call = profile::algorithm("Halo::gather");
        self.gather_fields((records.into_slice_mut(),))
    }

    /// Overwrites several fields of the ghosts with their owners' values, in one message to each rank. Pass a tuple of fields,
    /// such as `atoms.as_mut_slice().select(select!(Atom { pos, charge }))`.
    pub fn gather_fields(&self, fields: impl HaloFields) -> Result<()> {
        let _call = profile::algorithm("Halo::gather_fields");
        fields.gather(self)
    }

    /// Combines each ghost's value into its owner's record, in an order that is the same on every run. The ghosts
    /// keep their values.
    ///
    /// The GPU has the sums of 32-bit and 64-bit numbers, and of 2 or 3 floats. For others,
    /// `instantiate!` [`send_back`](crate::send_back).
    #[doc(alias("scatter", "reverse_comm"))]
    pub fn send_back<T: GpuLayout, Op: Operator<T>>(
        &self,
        records: impl RecordsMut<Item = T, Index = usize>,
        _: Op,
    ) -> Result<()> {
        let _call = profile::algorithm("Halo::send_back");
        let (own, ghosts) = self.split(records.into_slice_mut())?;
        let mut leaving = self.parcel(self.ghosts())?;
        leaving.extend_from(ghosts)?;
        let room = self.parcel(self.sent.total())?;
        let returned = self.ranks.exchange((&leaving, &self.received), (room, &self.sent))?;
        let (order, starts) = self.inverse()?;
        send_back::<T, Op>(own, starts, order, &returned)
    }

    fn inverse(&self) -> Result<&(GpuVec<u32>, GpuVec<u64>)> {
        if let Some(inverse) = self.inverse.get() {
            return Ok(inverse);
        }
        let mut starts = histogram(&self.indices, 0.0..self.owned as f64 + 1.0, self.owned + 1)?;
        exclusive_scan(&mut starts, Add)?;
        let order = argsort(&self.indices)?;
        // While a panic is pending, those kernels are skipped, and the result must not be kept.
        order.device().synchronize().map(|()| self.inverse.get_or_init(|| (order, starts)))
    }

    fn split<'a, T: GpuLayout>(
        &self,
        all: GpuSliceMut<'a, T>,
    ) -> Result<(GpuSliceMut<'a, T>, GpuSliceMut<'a, T>)> {
        expect_len("records and ghosts in the halo", self.owned + self.ghosts(), all.len())?;
        all.split_at(self.owned)
    }

    fn parcel<T: GpuLayout>(&self, capacity: usize) -> Result<Parcel<T>> {
        self.ranks.parcel(self.indices.device(), capacity)
    }
}

/// The fields that [`Halo::gather_fields`] takes: a tuple of up to 8 [`GpuSliceMut`]. Sealed.
pub trait HaloFields: private::Gather {}

mod private {
    pub trait Gather {
        fn gather(self, halo: &super::Halo) -> super::Result<()>;
    }
}

macro_rules! tuples {
    ($(($($name:ident $index:tt)*))*) => {$(
        impl<$($name: GpuLayout),*> HaloFields for ($(GpuSliceMut<'_, $name>,)*) {}

        impl<$($name: GpuLayout),*> private::Gather for ($(GpuSliceMut<'_, $name>,)*) {
            fn gather(self, halo: &Halo) -> Result<()> {
                let mut parts = ($(halo.split(self.$index)?,)*);
                let mut leaving = halo.parcel::<($($name,)*)>(halo.sent.total())?;
                // SAFETY: there is room. A gather reads none of it, and the parcel is dropped unless all succeed.
                unsafe { leaving.set_len(halo.sent.total()) };
                $(leaving.fields_mut().$index.gather_clamped(&parts.$index.0, &halo.indices)?;)*
                let room = halo.parcel(halo.ghosts())?;
                let arrived = halo.ranks.exchange((&leaving, &halo.sent), (room, &halo.received))?;
                $(parts.$index.1.copy_from(arrived.fields().$index)?;)*
                Ok(())
            }
        }
    )*};
}

tuples! {
    (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
}
