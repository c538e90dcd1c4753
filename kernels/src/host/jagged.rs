//! A list of records for each record.

use super::{
    checks::{MAX_LEN, expect_len},
    rearrange::{gathered, gathered_from_afar},
    scan::inclusive_scan_into,
    scratch::{unspecified, zeros},
    sort::argsort,
};
use crate::{
    ListMut, Lists,
    device::jagged::{
        ListMutArguments, ListsArguments, Saturating, count_keys, find_owners, measure, trace_items,
    },
};
#[cfg(feature = "checkpoint")]
use gpu_layout::checkpoint::{Reader, Writer};
use gpu_layout::{
    Argument, Error, Layout, Lend, Loan, Records, RecordsMut, Result, ToKernel, prelude::*, profile,
};
use std::fmt;

/// A list of items of any length for each of some records, such as the bonds of each atom or the corners of each cell.
///
/// The items of all the lists lie one after another in one vector, laid out as `L` says, as in a compressed sparse row
/// matrix. So it takes the memory of its items, and 4 bytes for each list. It holds up to 2³² − 2 of either.
///
/// A kernel reads any list through [`Lists`], or writes its own through [`ListMut`]. When the records that own the lists
/// are sorted, filtered or sent to other ranks, an [`IndexMap`](crate::IndexMap) or
/// [`Ranks::migrate_all`](crate::Ranks::migrate_all) takes the lists along. Whatever builds or shortens it waits for the device.
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::Jagged;
///
/// let edges: GpuVec<(u32, char)> = GpuVec::from_slice(&Device::best()?, &[(2, 'a'), (0, 'b'), (2, 'c')])?;
/// let by_node: Jagged<char> = Jagged::from_keys(3, edges.fields().0, edges.fields().1)?;
/// assert_eq!(by_node.to_vecs()?, [vec!['b'], vec![], vec!['a', 'c']]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[doc(alias("CSR", "CRS", "ragged", "StaticCrsGraph"))]
pub struct Jagged<T, L = Soa> {
    /// There is one more than there are lists. They start from 0, and never fall, whatever kernels have been skipped.
    starts: GpuVec<u32>,
    items: GpuVec<T, L>,
}

impl<T: GpuLayout, L: Layout> Jagged<T, L> {
    /// Makes one with no lists.
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self { starts: GpuVec::filled(device, 1, 0)?, items: GpuVec::new(device) })
    }

    /// Uploads lists from the host.
    pub fn from_lists(device: &Device, lists: impl IntoIterator<Item: AsRef<[T]>>) -> Result<Self> {
        let (mut starts, mut items) = (vec![0], Vec::new());
        for list in lists {
            expect_size(starts.len(), items.len() + list.as_ref().len())?;
            items.extend_from_slice(list.as_ref());
            starts.push(items.len() as u32);
        }
        Ok(Self { starts: GpuVec::from_slice(device, &starts)?, items: GpuVec::from_slice(device, &items)? })
    }

    /// Makes a list of each of these lengths, with copies of `item`, for a kernel to fill.
    pub fn from_counts(counts: impl Records<Item = u32, Index = usize>, item: T) -> Result<Self> {
        let _call = profile::algorithm("Jagged::from_counts");
        let counts = counts.into_slice();
        let (starts, total) = starts_of(counts)?;
        let mut items = GpuVec::with_capacity_beside(counts, total)?;
        items.resize(total, item).map(|()| Self { starts, items })
    }

    /// Makes `len` lists, and puts each item in the one that its key names. The items of a list keep their order.
    pub fn from_keys(
        len: usize,
        keys: impl Records<Item = u32, Index = usize>,
        items: impl Records<Item = T, Index = usize>,
    ) -> Result<Self> {
        let _call = profile::algorithm("Jagged::from_keys");
        let (keys, items) = (keys.into_slice(), items.into_slice());
        expect_len("keys", keys.len(), items.len())?;
        expect_size(len, items.len())?;
        let mut counts = zeros(keys, len)?;
        count_keys(keys, &mut counts)?;
        Self::from_parts(counts.as_slice(), gathered_from_afar(items, argsort(keys)?.as_slice())?)
    }

    /// Cuts a vector into lists of these lengths, which must add up to its own.
    pub fn from_parts(counts: impl Records<Item = u32, Index = usize>, items: GpuVec<T, L>) -> Result<Self> {
        let _call = profile::algorithm("Jagged::from_parts");
        let (starts, total) = starts_of(counts.into_slice())?;
        starts.device().expect_same(items.device(), "the counts and the items of lists")?;
        expect_len("places in the lists", total, items.len()).map(|()| Self { starts, items })
    }

    /// Adds the items to a checkpoint as the part `name`, and the lists' lengths as `name.counts`. Needs the feature `checkpoint`.
    #[cfg(feature = "checkpoint")]
    pub fn save(&self, to: &mut Writer, name: &str) -> Result<()> {
        to.save(name, &self.items)?;
        to.save(&format!("{name}.counts"), &self.counts()?)
    }

    /// Loads what [`save`](Self::save) left. If the items have new fields, load the two parts yourself, for
    /// [`from_parts`](Self::from_parts).
    #[cfg(feature = "checkpoint")]
    pub fn load(from: &mut Reader, device: &Device, name: &str) -> Result<Self> {
        Self::from_parts(&from.load::<u32, Soa>(device, &format!("{name}.counts"))?, from.load(device, name)?)
    }

    /// Returns the number of lists.
    pub const fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Returns whether there are no lists.
    pub const fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the device that holds the lists.
    pub fn device(&self) -> &Device {
        self.items.device()
    }

    /// Returns where each list starts among the [`items`](Self::items), and then where the last one ends. That is what
    /// [`segmented_reduce`](crate::segmented_reduce) takes.
    pub fn starts(&self) -> GpuSlice<'_, u32> {
        self.starts.as_slice()
    }

    /// Returns the items of all the lists, to read.
    pub fn items(&self) -> GpuSlice<'_, T> {
        self.items.as_slice()
    }

    /// Returns the items of all the lists, to write.
    pub fn items_mut(&mut self) -> GpuSliceMut<'_, T> {
        self.items.as_mut_slice()
    }

    /// Returns the bounds of the lists, and their items. With these a kernel can write one field of its own list while it reads
    /// another of any list; see [`Bounds`].
    pub fn split_mut(&mut self) -> (Bounds<'_>, GpuSliceMut<'_, T>) {
        (Bounds(self.starts.as_slice(), self.items.len()), self.items.as_mut_slice())
    }

    /// Returns the length of each list, on the device.
    pub fn counts(&self) -> Result<GpuVec<u32>> {
        let _call = profile::algorithm("Jagged::counts");
        let mut counts = unspecified(&self.starts, self.len())?;
        measure(&mut counts, self.starts.slice(..self.len())?, self.starts.slice(1..)?).map(|()| counts)
    }

    /// Returns the index of each item's list, on the device. With it a kernel can run once for each item.
    pub fn owners(&self) -> Result<GpuVec<u32>> {
        let _call = profile::algorithm("Jagged::owners");
        let mut owners = unspecified(&self.starts, self.items.len())?;
        find_owners(&mut owners, &self.starts).map(|()| owners)
    }

    /// Drops the lists from `len` on, or appends empty ones.
    pub fn resize(&mut self, len: usize) -> Result<()> {
        expect_size(len, 0)?;
        let end = self.starts.get(len.min(self.len()))?;
        self.starts.resize(len + 1, end)?;
        self.items.truncate(end as usize);
        Ok(())
    }

    /// Waits for the device, and downloads one list.
    pub fn get(&self, index: usize) -> Result<Vec<T>> {
        if index >= self.len() {
            return Err(Error::OutOfRange(format!("index {index} is out of range for {} lists", self.len())));
        }
        let bounds = self.starts.slice(index..index + 2)?.to_vec()?;
        self.items.slice(bounds[0] as usize..bounds[1] as usize)?.to_vec()
    }

    /// Waits for the device, and downloads all the lists.
    pub fn to_vecs(&self) -> Result<Vec<Vec<T>>> {
        let (starts, items) = (self.starts.to_vec()?, self.items.to_vec()?);
        Ok(starts.windows(2).map(|bounds| items[bounds[0] as usize..bounds[1] as usize].to_vec()).collect())
    }

    /// Returns a copy, made on the device.
    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self { starts: self.starts.try_clone()?, items: self.items.try_clone()? })
    }

    /// The lists that `sources` names.
    pub(super) fn gathered(&self, sources: GpuSlice<u32>) -> Result<Self> {
        let (starts, total) =
            starts_of(gathered::<u32, Soa>(self.counts()?.as_slice(), sources)?.as_slice())?;
        let mut order = unspecified(sources, total)?;
        trace_items(&mut order, &starts, sources, &self.starts)?;
        Ok(Self { starts, items: gathered(self.items(), order.as_slice())? })
    }
}

fn expect_size(lists: usize, items: usize) -> Result<()> {
    for (count, what) in [(lists, "lists"), (items, "items")] {
        if count >= MAX_LEN {
            return Err(Error::TooLarge {
                what: format!("jagged data of {count} {what} or more"),
                limit: MAX_LEN - 1,
            });
        }
    }
    Ok(())
}

/// The starts of lists of these lengths, and their total. If the scan is skipped they stay zeros, so they never fall.
fn starts_of(counts: GpuSlice<u32>) -> Result<(GpuVec<u32>, usize)> {
    expect_size(counts.len(), 0)?;
    let mut starts = zeros(counts, counts.len() + 1)?;
    inclusive_scan_into(starts.slice_mut(1..)?, counts, Saturating)?;
    let total = starts.get(counts.len())? as usize;
    expect_size(0, total).map(|()| (starts, total))
}

/// Where the lists of a [`Jagged`] start and end. It makes kernel arguments of any records that are as many as its items.
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::{Jagged, ListMut, Lists};
///
/// #[derive(Clone, Copy, GpuLayout)]
/// pub struct Bond { partner: u32, is_mutual: bool }
///
/// #[kernel]
/// pub fn check(mut is_mutual: ListMut<bool>, #[index] i: usize, partners: Lists<u32>) {
///     for (k, j) in partners.at(i).iter().enumerate() {
///         is_mutual.set(k, partners.at(j as usize).iter().any(|back| back as usize == i));
///     }
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let bond = |partner| Bond { partner, is_mutual: false };
/// let mut bonds: Jagged<Bond> = Jagged::from_lists(&Device::cpu(), [vec![bond(1), bond(2)], vec![bond(0)], vec![]])?;
/// let (bounds, items) = bonds.split_mut();
/// let BondFields { partner, is_mutual } = items.fields();
/// check(bounds.lists_mut(is_mutual)?, bounds.lists(partner)?)?;
/// assert_eq!(bonds.items().fields().is_mutual.to_vec()?, [true, false, true]);
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Bounds<'a>(GpuSlice<'a, u32>, usize);

impl<'a> Bounds<'a> {
    /// Returns the argument for a [`Lists`] of these items.
    pub fn lists<T: GpuLayout>(
        self,
        items: impl Records<Item = T, Index = usize> + 'a,
    ) -> Result<impl Argument<fn(Lists<T>)>> {
        let items = items.into_slice();
        expect_len("places in the lists", self.1, items.len())
            .map(|()| ListsArguments { starts: self.0, items })
    }

    /// Returns the argument for a [`ListMut`] of these items.
    pub fn lists_mut<T: GpuLayout>(
        self,
        items: impl RecordsMut<Item = T, Index = usize> + 'a,
    ) -> Result<impl Argument<fn(ListMut<T>)>> {
        let items = items.into_slice_mut();
        expect_len("places in the lists", self.1, items.len())?;
        Ok(ListMutArguments { start: self.0.slice(..self.0.len() - 1)?, end: self.0.slice(1..)?, items })
    }
}

impl<T: GpuLayout, L: Layout> ToKernel<fn(Lists<T>)> for &Jagged<T, L> {
    fn to_kernel(self) -> impl Argument<Self::Parameter> {
        ListsArguments { starts: &self.starts, items: &self.items }
    }
}

impl<T: GpuLayout, L: Layout> ToKernel<fn(ListMut<T>)> for &mut Jagged<T, L> {
    fn to_kernel(self) -> impl Argument<Self::Parameter> {
        let (bounds, items) = self.split_mut();
        bounds.lists_mut(items).expect("these are the lists' own items")
    }
}

impl<T: GpuLayout, L: Layout> Lend for Jagged<T, L> {
    fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) {
        self.starts.lend(loan);
        self.items.lend(loan);
    }
}

impl<T: GpuLayout, L: Layout> fmt::Debug for Jagged<T, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} lists of {:?}", self.len(), self.items())
    }
}
