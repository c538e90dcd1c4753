//! Counts of values.

use super::{
    checks::expect_indexable,
    scratch::{as_line, zeros},
};
use crate::device::histogram::{self as kernels, Bins, TILE};
use gpu_layout::{Error, Records, Result, Scalar, prelude::*, profile, team::Teams};
use std::ops::Range;

/// The most bins that a team (a thread block) counts in shared memory.
const SHARED_BINS: usize = 4096;

/// A type that [`histogram()`] counts: a float, or an integer of up to 32 bits. Sealed.
pub trait Binnable: Scalar + Into<f64> {}

macro_rules! binnable {
    ($($type:ty)*) => { $(impl Binnable for $type {})* };
}

binnable!(u8 u16 u32 i8 i16 i32 f32 f64);

/// Counts the values that fall into each of `bins` equal parts of `range`. Those outside it, and NaN, are left out. It does not
/// wait for the device.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let dice: GpuVec<u8> = GpuVec::from_slice(&Device::best()?, &[1, 6, 2, 6])?;
/// assert_eq!(gpu_layout_kernels::histogram(&dice, 1.0..7.0, 6)?.to_vec()?, [1, 1, 0, 0, 0, 2]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[doc(alias("bincount", "HistogramEven"))]
pub fn histogram<T: Binnable>(
    values: impl Records<Item = T>,
    range: Range<f64>,
    bins: usize,
) -> Result<GpuVec<u64>> {
    let _call = profile::algorithm("histogram");
    expect_indexable("histogram", bins)?;
    if range.is_empty() || bins == 0 || !((range.end - range.start) * bins as f64).is_finite() {
        let message =
            format!("a histogram needs bins, and a finite range that is not empty, not {bins} in {range:?}");
        return Err(Error::Invalid(message));
    }
    let values = values.into_slice();
    let (mut counts, teams) = (zeros(values, bins)?, Teams::covering(values.len(), TILE));
    let equal = Bins::new(range.start, range.end, bins as u32);
    as_line(values, |line| kernels::histogram::<T>(teams, line, equal, bins.min(SHARED_BINS), &mut counts))?;
    Ok(counts)
}
