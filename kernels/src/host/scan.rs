//! Running totals.

use super::{
    checks::expect_len,
    scratch::{none, zeros},
};
use crate::device::{LANES, chain, scan as kernels};
use gpu_layout::{Records, RecordsMut, Result, accumulate::Operator, prelude::*, profile, team::Teams};

/// Replaces each record by the total of those up to and including it. The operator should be associative, and a record takes
/// 128 bytes at most. It does not wait for the device.
///
/// ```
/// use gpu_layout::{accumulate::Add, prelude::*};
///
/// let mut counts: GpuVec<u32> = GpuVec::from_slice(&Device::best()?, &[3, 1, 2])?;
/// gpu_layout_kernels::inclusive_scan(&mut counts, Add)?;
/// assert_eq!(counts.to_vec()?, [3, 4, 6]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[doc(alias("prefix_sum", "cumsum", "DeviceScan"))]
pub fn inclusive_scan<T: GpuLayout, Op: Operator<T>>(
    records: impl RecordsMut<Item = T, Index = usize>,
    _: Op,
) -> Result<()> {
    let _call = profile::algorithm("inclusive_scan");
    scan::<T, Op>(records.into_slice_mut(), None, true)
}

/// Replaces each record by the total of those before it, so the first becomes the operator's identity. The operator should be
/// associative, and a record takes 128 bytes at most. It does not wait for the device.
///
/// ```
/// use gpu_layout::{accumulate::Add, prelude::*};
///
/// let mut counts: GpuVec<u32> = GpuVec::from_slice(&Device::best()?, &[3, 1, 4])?;
/// gpu_layout_kernels::exclusive_scan(&mut counts, Add)?;
/// assert_eq!(counts.to_vec()?, [0, 3, 4]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
pub fn exclusive_scan<T: GpuLayout, Op: Operator<T>>(
    records: impl RecordsMut<Item = T, Index = usize>,
    _: Op,
) -> Result<()> {
    let _call = profile::algorithm("exclusive_scan");
    scan::<T, Op>(records.into_slice_mut(), None, false)
}

/// Sets `target[i]` to the total of `records[..=i]`. The two must have the same length. It does not wait for the device.
/// [`inclusive_scan`] works in place, and has the rules.
///
/// ```
/// use gpu_layout::{accumulate::Add, prelude::*};
/// use gpu_layout_kernels::{exclusive_scan_into, inclusive_scan_into};
///
/// let counts: GpuVec<u32> = GpuVec::from_slice(&Device::best()?, &[3, 1, 4])?;
/// let (mut starts, mut ends) = (counts.try_clone()?, counts.try_clone()?);
/// exclusive_scan_into(&mut starts, &counts, Add)?;
/// inclusive_scan_into(&mut ends, &counts, Add)?;
/// assert_eq!((starts.to_vec()?, ends.to_vec()?), (vec![0, 3, 4], vec![3, 4, 8]));
/// # Ok::<(), gpu_layout::Error>(())
/// ```
pub fn inclusive_scan_into<T: GpuLayout, Op: Operator<T>>(
    target: impl RecordsMut<Item = T, Index = usize>,
    records: impl Records<Item = T, Index = usize>,
    _: Op,
) -> Result<()> {
    let _call = profile::algorithm("inclusive_scan_into");
    scan::<T, Op>(target.into_slice_mut(), Some(records.into_slice()), true)
}

/// Sets `target[i]` to the total of `records[..i]`. The two must have the same length. It does not wait for the device.
/// [`exclusive_scan`] works in place, and [`inclusive_scan_into`] has an example.
pub fn exclusive_scan_into<T: GpuLayout, Op: Operator<T>>(
    target: impl RecordsMut<Item = T, Index = usize>,
    records: impl Records<Item = T, Index = usize>,
    _: Op,
) -> Result<()> {
    let _call = profile::algorithm("exclusive_scan_into");
    scan::<T, Op>(target.into_slice_mut(), Some(records.into_slice()), false)
}

fn scan<T: GpuLayout, Op: Operator<T>>(
    target: GpuSliceMut<T>,
    source: Option<GpuSlice<T>>,
    inclusive: bool,
) -> Result<()> {
    source.map_or(Ok(()), |source| expect_len("results", target.len(), source.len()))?;
    let (tiles, in_place) = (target.len().div_ceil(kernels::run::<T>() * LANES), none(&target));
    let mut chain = zeros::<u64>(&target, chain::words::<T>(tiles))?;
    let source = source.unwrap_or(in_place.as_slice());
    // SAFETY: the teams are whole, the chain is zeros, and the lengths have been compared.
    unsafe { kernels::scan::<T, Op>(Teams::new(tiles), source, target, inclusive, &mut chain) }
}
