//! Moves records by index.

use super::{
    checks::{expect_indexable, expect_len},
    scratch::{filled, zeros},
};
use crate::device::rearrange::{NONE, check_range, check_unique};
use gpu_layout::{Layout, Records, RecordsMut, Result, prelude::*, profile};

/// Sets `target[i]` to `source[indices[i]]`. It does not wait for the device. An index out of range is an error at the next
/// wait, and the target's values are then unspecified.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let device = Device::best()?;
/// let source: GpuVec<u32> = GpuVec::from_slice(&device, &[10, 20, 30])?;
/// let indices: GpuVec<u32> = GpuVec::from_slice(&device, &[2, 0])?;
/// let mut target: GpuVec<u32> = GpuVec::filled(&device, 2, 0)?;
/// gpu_layout_kernels::gather(&mut target, &source, &indices)?;
/// assert_eq!(target.to_vec()?, [30, 10]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
pub fn gather<T: GpuLayout>(
    target: impl RecordsMut<Item = T, Index = usize>,
    source: impl Records<Item = T, Index = usize>,
    indices: impl Records<Item = u32, Index = usize>,
) -> Result<()> {
    let _call = profile::algorithm("gather");
    let (mut target, source, indices) = (target.into_slice_mut(), source.into_slice(), indices.into_slice());
    expect_len("indices", indices.len(), target.len())?;
    expect_indexable("gather", source.len())?;
    check_range(indices, source.len())?;
    match indices.as_device_ptr() {
        Some(_) => target.gather_clamped(source, indices),
        None => target.gather_clamped(source, &indices.to_layout::<Soa>()?),
    }
}

/// Sets `target[indices[i]]` to `source[i]`. It does not wait for the device. An index that is out of range or repeated is an
/// error at the next wait, and the target is then as it was.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let device = Device::best()?;
/// let source: GpuVec<u32> = GpuVec::from_slice(&device, &[10, 20])?;
/// let indices: GpuVec<u32> = GpuVec::from_slice(&device, &[2, 0])?;
/// let mut target: GpuVec<u32> = GpuVec::filled(&device, 3, 0)?;
/// gpu_layout_kernels::scatter(&mut target, &source, &indices)?;
/// assert_eq!(target.to_vec()?, [20, 0, 10]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
pub fn scatter<T: GpuLayout>(
    target: impl RecordsMut<Item = T, Index = usize>,
    source: impl Records<Item = T, Index = usize>,
    indices: impl Records<Item = u32, Index = usize>,
) -> Result<()> {
    let _call = profile::algorithm("scatter");
    let (mut target, source, indices) = (target.into_slice_mut(), source.into_slice(), indices.into_slice());
    expect_len("indices", indices.len(), source.len())?;
    let checked = unique("scatter", indices, target.len())?;
    // SAFETY: whether or not the check has run, the indices within range are different.
    unsafe { target.scatter_unchecked(source, &checked) }
}

/// Rearranges records in place, so that record `i` is the one that was at `order[i]`. [`argsort`](crate::argsort) gives such an
/// order, and has an example.
///
/// It does not wait for the device. An index that is out of range or repeated is an error at the next wait, and the records are
/// then as they were.
#[doc(alias = "reorder")]
pub fn permute<T: GpuLayout>(
    records: impl RecordsMut<Item = T, Index = usize>,
    order: impl Records<Item = u32, Index = usize>,
) -> Result<()> {
    let _call = profile::algorithm("permute");
    let (records, order) = (records.into_slice_mut(), order.into_slice());
    expect_len("indices", order.len(), records.len())?;
    shuffle(records, &unique("permutation", order, order.len())?)
}

pub(super) fn unique(verb: &str, indices: GpuSlice<u32>, len: usize) -> Result<GpuVec<u32>> {
    expect_indexable(verb, len)?;
    let (mut checked, mut seen) = (filled(indices, indices.len(), NONE)?, zeros(indices, len.div_ceil(32))?);
    check_unique(&mut checked, indices, len, &mut seen).map(|()| checked)
}

/// Gathers in place, for an order that jumps about. The copy that this needs is made as structs, so that each
/// jump fetches one record and not a line of every column.
pub(super) fn shuffle<T: GpuLayout>(mut records: GpuSliceMut<T>, order: &GpuVec<u32>) -> Result<()> {
    let structs = records.as_slice().to_layout::<Aos>()?;
    records.gather_clamped(&structs, order)
}

/// A new vector of the records that `order` names, for an order that jumps about. Records of several columns are first copied
/// as structs, as in `shuffle`.
pub(super) fn gathered_from_afar<T: GpuLayout, L: Layout>(
    records: GpuSlice<T>,
    order: GpuSlice<u32>,
) -> Result<GpuVec<T, L>> {
    match size_of::<T>() {
        0..=4 => gathered(records, order),
        _ => gathered(records.to_layout::<Aos>()?.as_slice(), order),
    }
}

/// A new vector of the records that `order` names, for an order that mostly rises. Each record moves once.
pub(super) fn gathered<T: GpuLayout, L: Layout>(
    records: GpuSlice<T>,
    order: GpuSlice<u32>,
) -> Result<GpuVec<T, L>> {
    let mut moved = GpuVec::with_capacity_beside(records, order.len())?;
    moved.extend_gathered(records, order).map(|()| moved)
}
