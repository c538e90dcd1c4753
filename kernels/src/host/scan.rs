//! Running totals.

use super::{
    checks::expect_len,
    scratch::{none, zeros},
};
use crate::device::{LANES, chain, scan as kernels};
use gpu_layout::{Records, RecordsMut, Result, accumulate::Operator, prelude::*, profile, team::Teams};

/// Replaces each record with all up to and including it, combined by an operator that should be associative.
/// A record takes 128 bytes at most.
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

/// As [`inclusive_scan`], with all the records before each. The first becomes the operator's identity.
pub fn exclusive_scan<T: GpuLayout, Op: Operator<T>>(
    records: impl RecordsMut<Item = T, Index = usize>,
    _: Op,
) -> Result<()> {
    let _call = profile::algorithm("exclusive_scan");
    scan::<T, Op>(records.into_slice_mut(), None, false)
}

/// As [`inclusive_scan`], into as many other records.
pub fn inclusive_scan_into<T: GpuLayout, Op: Operator<T>>(
    target: impl RecordsMut<Item = T, Index = usize>,
    records: impl Records<Item = T, Index = usize>,
    _: Op,
) -> Result<()> {
    let _call = profile::algorithm("inclusive_scan_into");
    scan::<T, Op>(target.into_slice_mut(), Some(records.into_slice()), true)
}

/// As [`exclusive_scan`], into as many other records.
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
