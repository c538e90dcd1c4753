//! Keeps some records and not others, in their order.

use super::{
    checks::{expect_indexable, expect_len},
    rearrange::gathered,
    scratch::{none, unspecified, zeros},
};
use crate::device::{
    LANES, chain,
    rearrange::reverse_rest,
    select::{self as kernels, Flagged, Output, Predicate, Test, is_narrow, rows},
};
use gpu_layout::{
    Layout, Records, RecordsMut, Result, Scalar, accumulate::Number, prelude::*, profile, team::Teams,
};

/// Chooses some records of type `T`. It is a vector or a slice with a `bool` for each, or a
/// [`Predicate`]. Sealed.
pub trait Choice<T>: private::Choose<T> {}

impl<T, C: private::Choose<T>> Choice<T> for C {}

mod private {
    use super::*;

    pub trait Choose<T> {
        /// Packs the chosen records into `target`, if that takes no indices.
        fn pack(
            &self,
            records: GpuSlice<T>,
            target: GpuSliceMut<T>,
            count: GpuSliceMut<u64>,
        ) -> Option<Result<()>>;

        fn list(
            &self,
            records: GpuSlice<T>,
            job: Job,
            indices: GpuSliceMut<u32>,
            count: GpuSliceMut<u64>,
        ) -> Result<()>;
    }

    /// The outcome of the test that counts as chosen, and what to write.
    pub type Job = (bool, Output);
}

impl<P: Predicate> private::Choose<P::Record> for P {
    fn pack(
        &self,
        records: GpuSlice<P::Record>,
        target: GpuSliceMut<P::Record>,
        count: GpuSliceMut<u64>,
    ) -> Option<Result<()>> {
        is_narrow::<P::Record>().then(|| pack(*self, records, none(records).as_slice(), target, count))
    }

    fn list(
        &self,
        records: GpuSlice<P::Record>,
        job: private::Job,
        indices: GpuSliceMut<u32>,
        count: GpuSliceMut<u64>,
    ) -> Result<()> {
        Launch::listing(records)?.list(*self, records, none(records).as_slice(), job, indices, count)
    }
}

macro_rules! flags {
    ($([$($generics:tt)*] $type:ty, |$this:ident| $flags:expr;)*) => {$(
        impl<T: GpuLayout, $($generics)*> private::Choose<T> for $type {
            fn pack(&self, records: GpuSlice<T>, mut target: GpuSliceMut<T>, mut count: GpuSliceMut<u64>) -> Option<Result<()>> {
                let $this = self;
                pack_bits::<T, u8>($flags, records, &mut target, &mut count)
                    .or_else(|| pack_bits::<T, u16>($flags, records, &mut target, &mut count))
                    .or_else(|| pack_bits::<T, u32>($flags, records, &mut target, &mut count))
                    .or_else(|| pack_bits::<T, u64>($flags, records, &mut target, &mut count))
            }

            fn list(&self, records: GpuSlice<T>, job: private::Job, indices: GpuSliceMut<u32>, count: GpuSliceMut<u64>) -> Result<()> {
                let $this = self;
                expect_len("flags", $flags.len(), records.len())?;
                Launch::listing($flags)?.list_flagged($flags, job, indices, count)
            }
        }
    )*};
}

flags! {
    [L: Layout] &GpuVec<bool, L>, |vector| vector.as_slice();
    [] GpuSlice<'_, bool>, |slice| *slice;
    [] &GpuSliceMut<'_, bool>, |slice| slice.as_slice();
}

fn pack_bits<T: GpuLayout, B: Scalar + Number>(
    flags: GpuSlice<bool>,
    records: GpuSlice<T>,
    target: &mut GpuSliceMut<T>,
    count: &mut GpuSliceMut<u64>,
) -> Option<Result<()>> {
    // SAFETY: the kernel writes the bits of records only.
    let (records, target) = (records.as_bits::<B>()?, unsafe { target.as_bits_mut() }?);
    let checked = expect_len("flags", flags.len(), records.len());
    Some(checked.and_then(|()| pack(Flagged([]), records, flags, target, count.reborrow())))
}

/// The target must be as long as the records, and so must the flags if the test reads them.
fn pack<P: Test>(
    test: P,
    records: GpuSlice<P::Record>,
    flags: GpuSlice<bool>,
    target: GpuSliceMut<P::Record>,
    count: GpuSliceMut<u64>,
) -> Result<()> {
    assert!(target.len() >= records.len());
    let Launch { teams, mut chain, .. } = Launch::new::<P::Record, _>(records)?;
    let (job, mut indices) = ((test, true, Output::Records), none::<u32>(records));
    // SAFETY: the teams are whole, the chain is zeros, and the lengths have been compared.
    unsafe { kernels::select::<P>(teams, records, flags, job, target, &mut indices, count, &mut chain) }
}

/// The teams and the memory of one selection.
pub(super) struct Launch {
    len: usize,
    pub teams: Teams,
    pub chain: GpuVec<u64>,
}

impl Launch {
    /// Prepares a launch that packs one `V` for each record of `each`.
    pub fn new<V, T: GpuLayout>(each: GpuSlice<T>) -> Result<Self> {
        // The last team writes the count, so there is always one.
        let tiles = each.len().div_ceil(rows::<V>() * LANES).max(1);
        Ok(Self {
            len: each.len(),
            teams: Teams::new(tiles),
            chain: zeros(each, chain::words::<u64>(tiles))?,
        })
    }

    pub fn listing<T: GpuLayout>(each: GpuSlice<T>) -> Result<Self> {
        Self::new::<u32, T>(each)
    }

    /// There must be flags if the test reads them, and else records.
    fn list<P: Test>(
        mut self,
        test: P,
        records: GpuSlice<P::Record>,
        flags: GpuSlice<bool>,
        (wanted, output): private::Job,
        indices: GpuSliceMut<u32>,
        count: GpuSliceMut<u64>,
    ) -> Result<()> {
        assert!(indices.len() == self.len && records.len().max(flags.len()) == self.len);
        let (job, mut unused) = ((test, wanted, output), none::<P::Record>(&indices));
        // SAFETY: the teams are whole, the chain is zeros, and the lengths have been compared.
        unsafe {
            kernels::select::<P>(
                self.teams,
                records,
                flags,
                job,
                &mut unused,
                indices,
                count,
                &mut self.chain,
            )
        }
    }

    pub fn list_flagged(
        self,
        flags: GpuSlice<bool>,
        job: private::Job,
        indices: GpuSliceMut<u32>,
        count: GpuSliceMut<u64>,
    ) -> Result<()> {
        self.list(Flagged::<u32>([]), none(flags).as_slice(), flags, job, indices, count)
    }
}

/// The indices that a job gives, and their count.
fn indices<T: GpuLayout>(
    records: GpuSlice<T>,
    choice: &impl Choice<T>,
    job: private::Job,
) -> Result<(GpuVec<u32>, GpuVec<u64>)> {
    expect_indexable("selection", records.len())?;
    // Those past the count stay zeros, which a gather reads quickly.
    let (mut indices, mut count) = (zeros(records, records.len())?, zeros(records, 1)?);
    choice.list(records, job, indices.as_mut_slice(), count.as_mut_slice())?;
    Ok((indices, count))
}

/// The indices of the records for which the choice gives `wanted`. It waits, to learn their number.
pub(super) fn listed<T: GpuLayout>(
    records: GpuSlice<T>,
    choice: impl Choice<T>,
    wanted: bool,
) -> Result<GpuVec<u32>> {
    let (mut indices, count) = indices(records, &choice, (wanted, Output::Indices))?;
    indices.truncate(count.get(0)? as usize);
    Ok(indices)
}

fn filtered<T: GpuLayout, L: Layout>(
    records: GpuSlice<T>,
    choice: impl Choice<T>,
    wanted: bool,
) -> Result<GpuVec<T, L>> {
    gathered(records, listed(records, choice, wanted)?.as_slice())
}

/// Returns a new vector of the chosen records, in their order. It waits for the device, to learn their number.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let tagged: GpuVec<(char, bool)> = GpuVec::from_slice(&Device::best()?, &[('a', false), ('b', true)])?;
/// let letters = gpu_layout_kernels::select(tagged.fields().0, tagged.fields().1)?;
/// assert_eq!(letters.to_vec()?, ['b']);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[doc(alias("filter", "copy_if", "compact", "DeviceSelect"))]
pub fn select<T: GpuLayout>(
    records: impl Records<Item = T, Index = usize>,
    choice: impl Choice<T>,
) -> Result<GpuVec<T>> {
    let _call = profile::algorithm("select");
    filtered(records.into_slice(), choice, true)
}

/// Copies the chosen records to the start of `target`, which is as long as `records`, and writes their number to `count`, which
/// has one element. The rest of the target is unspecified. It does not wait for the device.
///
/// Scalars with flags, and records of up to 16 bytes with a predicate, move in the same pass that tests them.
/// That is the quickest way to select, and takes any length.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let device = Device::best()?;
/// let tagged: GpuVec<(u32, bool)> = GpuVec::from_slice(&device, &[(7, false), (8, true), (9, true)])?;
/// let (mut kept, mut count) = (GpuVec::<u32>::filled(&device, 3, 0)?, GpuVec::<u64>::filled(&device, 1, 0)?);
/// gpu_layout_kernels::select_into(&mut kept, &mut count, tagged.fields().0, tagged.fields().1)?;
/// assert_eq!(kept.slice(..count.get(0)? as usize)?.to_vec()?, [8, 9]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
pub fn select_into<T: GpuLayout>(
    target: impl RecordsMut<Item = T, Index = usize>,
    count: impl RecordsMut<Item = u64, Index = usize>,
    records: impl Records<Item = T, Index = usize>,
    choice: impl Choice<T>,
) -> Result<()> {
    let _call = profile::algorithm("select_into");
    let (mut target, mut count, records) =
        (target.into_slice_mut(), count.into_slice_mut(), records.into_slice());
    expect_len("places", target.len(), records.len())?;
    expect_len("counts", count.len(), 1)?;
    choice.pack(records, target.reborrow(), count.reborrow()).unwrap_or_else(|| {
        let (indices, chosen) = indices(records, &choice, (true, Output::Indices))?;
        count.copy_from(&chosen)?;
        target.gather_clamped(records, &indices)
    })
}

/// Takes the chosen records out of a vector, and returns how many they were. The others keep their order, in a new allocation.
/// It waits for the device.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let mut ids: GpuVec<u32> = GpuVec::from_slice(&Device::best()?, &[7, 8, 9])?;
/// let gone: GpuVec<bool> = GpuVec::from_slice(ids.device(), &[false, true, false])?;
/// assert_eq!(gpu_layout_kernels::remove(&mut ids, &gone)?, 1);
/// assert_eq!(ids.to_vec()?, [7, 9]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[doc(alias("remove_if", "retain", "erase"))]
pub fn remove<T: GpuLayout, L: Layout>(records: &mut GpuVec<T, L>, choice: impl Choice<T>) -> Result<usize> {
    let _call = profile::algorithm("remove");
    let kept = filtered(records.as_slice(), choice, false)?;
    Ok(std::mem::replace(records, kept).len() - records.len())
}

/// Moves the chosen records before the others, and returns how many they are. Both parts keep their order, in a new allocation.
/// It waits for the device.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let mut ids: GpuVec<u32> = GpuVec::from_slice(&Device::best()?, &[7, 8, 9])?;
/// let first: GpuVec<bool> = GpuVec::from_slice(ids.device(), &[false, true, false])?;
/// assert_eq!(gpu_layout_kernels::partition(&mut ids, &first)?, 1);
/// assert_eq!(ids.to_vec()?, [8, 7, 9]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[doc(alias = "stable_partition")]
pub fn partition<T: GpuLayout, L: Layout>(
    records: &mut GpuVec<T, L>,
    choice: impl Choice<T>,
) -> Result<usize> {
    let _call = profile::algorithm("partition");
    let (folded, count) = indices(records.as_slice(), &choice, (true, Output::Partition))?;
    let mut order = unspecified(&folded, folded.len())?;
    reverse_rest(&mut order, &folded, &count)?;
    let moved = gathered(records.as_slice(), order.as_slice())?;
    let count = count.get(0)? as usize;
    *records = moved;
    Ok(count)
}
