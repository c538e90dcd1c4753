//! Records that kernels add and remove.

use super::{
    checks::expect_indexable,
    scratch::{filled, zeros},
    select::Launch,
};
use crate::device::{
    population::{Counts, CountsFields, close},
    select::Output,
};
use gpu_layout::{Append, Error, Layout, Prefix, Result, prelude::*, profile};

/// Records that kernels add and remove, with their number kept on the device, so that the host never has to
/// wait between steps.
///
/// The capacity changes only when you ask. Records that find no room are dropped, all others stay, and the next
/// call that waits returns [`Error::Full`] with the capacity needed. An update costs time in proportion to the
/// capacity. Survivors keep their order; the order of births varies from run to run.
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::Population;
///
/// /// An even number splits in two, and 1 dies.
/// #[kernel]
/// fn split(size: &mut u32, gone: &mut bool, born: Appender<u32>) {
///     *gone = *size == 1;
///     if *size % 2 == 0 {
///         *size /= 2;
///         born.push(*size);
///     }
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let start: GpuVec<u32> = GpuVec::from_slice(&Device::cpu(), &[1, 6, 5])?;
/// let mut sizes = Population::new(start, 100)?;
/// sizes.update(|live, gone, born| split(live, gone, born))?;
/// assert_eq!(sizes.to_vec()?, [3, 5, 3]);
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct Population<T: GpuLayout, L: Layout = Soa> {
    /// This vector's length is the population's capacity.
    records: GpuVec<T, L>,
    counts: GpuVec<Counts>,
}

impl<T: GpuLayout + Default, L: Layout> Population<T, L> {
    /// Makes a population of these records, with room for `capacity` in all, or for them if they are more.
    pub fn new(records: GpuVec<T, L>, capacity: usize) -> Result<Self> {
        let counts = filled(&records, 1, Counts { len: records.len() as u64, ..Counts::default() })?;
        let mut population = Self { records, counts };
        population.lengthen(capacity).map(|()| population)
    }

    /// Returns how many records there is room for. During an update that includes those which are gone.
    pub fn capacity(&self) -> usize {
        self.records.len()
    }

    /// Makes room for `capacity` records in all. It waits for the device, and forgets an overflow that was not yet reported.
    pub fn grow_to(&mut self, capacity: usize) -> Result<()> {
        self.settle()?;
        self.lengthen(capacity)
    }

    fn lengthen(&mut self, capacity: usize) -> Result<()> {
        expect_indexable("population", capacity.max(self.capacity()))?;
        self.records.resize(capacity.max(self.capacity()).max(1), T::default())
    }

    /// Returns the records, for a kernel to read. It does not wait for the device.
    pub fn live(&self) -> Prefix<'_, GpuSlice<'_, T>> {
        Prefix::new(self.records.as_slice(), self.counts.fields().len).expect("there is one length")
    }

    /// Returns the records, for a kernel to change. It does not wait for the device.
    pub fn live_mut(&mut self) -> Prefix<'_, GpuSliceMut<'_, T>> {
        Prefix::new(self.records.as_mut_slice(), self.counts.fields().len).expect("there is one length")
    }

    /// Returns the argument for a kernel's [`Appender`].
    pub fn append(&mut self) -> Append<'_, T> {
        Append::new(&mut self.records, self.counts.fields_mut().len).expect("there is one length")
    }

    /// Lets a kernel change, remove and add records at once. `launch` gets the records, a flag for each that
    /// removes it when set, and the argument for an [`Appender`].
    pub fn update(
        &mut self,
        launch: impl FnOnce(Prefix<GpuSliceMut<T>>, Prefix<GpuSliceMut<bool>>, Append<T>) -> Result<()>,
    ) -> Result<()> {
        // All the memory is taken first, so that running out leaves the records as they are.
        let mut next = GpuVec::with_capacity_beside(&self.records, self.capacity())?;
        let mut gone = filled(&self.records, self.capacity(), false)?;
        let mut order = zeros(&self.records, self.capacity())?;
        let survivors = Launch::listing(gone.as_slice())?;
        let CountsFields { mut len, mut end, needed } = self.counts.fields_mut();
        end.copy_from(&len)?;
        let records = self.records.as_mut_slice();
        // SAFETY: the prefix stops at `len`, and births go to `end` and on, which starts there and only rises.
        let born = Append::new(unsafe { records.alias() }, &mut end)?;
        launch(Prefix::new(records, &len)?, Prefix::new(gone.as_mut_slice(), &len)?, born)?;

        let _call = profile::algorithm("Population::update");
        close(&mut gone, &end, needed)?;
        survivors.list_flagged(
            gone.as_slice(),
            (false, Output::Indices),
            order.as_mut_slice(),
            end.reborrow(),
        )?;
        next.extend_gathered(&self.records, &order)?;
        self.records = next;
        len.copy_from(&end)
    }

    /// Waits for the device, and returns the number of records.
    ///
    /// # Errors
    ///
    /// [`Error::Full`], once, if any record has found no room since the last call that waited.
    pub fn len(&mut self) -> Result<usize> {
        let ((len, needed), capacity) = (self.settle()?, self.capacity());
        if needed > capacity { Err(Error::Full { needed, capacity }) } else { Ok(len) }
    }

    /// Waits for the device, and returns whether there are no records. It fails as [`len`](Self::len) does.
    pub fn is_empty(&mut self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// Waits for the device, and returns the records, for an algorithm or a copy. It fails as [`len`](Self::len) does.
    pub fn as_mut_slice(&mut self) -> Result<GpuSliceMut<'_, T>> {
        let len = self.len()?;
        self.records.slice_mut(..len)
    }

    /// Waits for the device, and downloads the records. It fails as [`len`](Self::len) does.
    pub fn to_vec(&mut self) -> Result<Vec<T>> {
        self.as_mut_slice()?.as_slice().to_vec()
    }

    /// The number of records and the capacity needed, after which the device forgets any overflow.
    fn settle(&mut self) -> Result<(usize, usize)> {
        let (counts, capacity) = (self.counts.get(0)?, self.capacity());
        let (len, needed) = (capacity.min(counts.len as usize), counts.len.max(counts.needed) as usize);
        if needed > capacity {
            self.counts.set(0, Counts { len: len as u64, ..Counts::default() })?;
        }
        Ok((len, needed))
    }
}
