//! Many records to one.

use super::{
    checks::expect_len,
    scratch::{as_line, room},
    sort::{Key, bits},
};
use crate::device::reduce::{self as kernels, NOWHERE, TILE};
use gpu_layout::{
    Records, RecordsMut, Result,
    accumulate::{Add, Greatest, Least, Number, Operator},
    prelude::*,
    profile,
    team::Teams,
};

/// Returns all the records combined by an operator, which should be associative and commutative. It waits for the device. A
/// record takes 256 bytes at most. The [crate](crate#your-own-operators-and-predicates) says how to write an operator.
///
/// Every reduction takes a 2-D or 3-D array too, and gives the bits that a vector of its rows would. If the rows are padded, it
/// first copies them to scratch space.
///
/// ```
/// use gpu_layout::{accumulate::Add, prelude::*};
/// use gpu_layout_kernels::{reduce, reduce_into};
///
/// let values: GpuVec<u32> = GpuVec::from_slice(&Device::best()?, &[3, 1, 4])?;
/// assert_eq!(reduce(&values, Add)?, 8);
///
/// let mut total: GpuVec<u32> = GpuVec::filled(values.device(), 1, 0)?;
/// reduce_into(&mut total, &values, Add)?; // The result stays on the device.
/// assert_eq!(total.to_vec()?, [8]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[doc(alias("fold", "DeviceReduce"))]
pub fn reduce<T: GpuLayout, Op: Operator<T>>(records: impl Records<Item = T>, _: Op) -> Result<T> {
    let _call = profile::algorithm("reduce");
    let records = records.into_slice();
    let mut total = room(records, 1, Op::IDENTITY)?;
    as_line(records, |line| reduce_tiles::<T, Op>(total.as_mut_slice(), line))?;
    total.get(0)
}

/// Combines all the records with an operator, and writes the result to `total`, which holds one record. It does not wait for
/// the device. [`reduce()`] has the rules and an example.
pub fn reduce_into<T: GpuLayout, Op: Operator<T>>(
    total: impl RecordsMut<Item = T, Index = usize>,
    records: impl Records<Item = T>,
    _: Op,
) -> Result<()> {
    let _call = profile::algorithm("reduce_into");
    let total = total.into_slice_mut();
    expect_len("totals", total.len(), 1)?;
    as_line(records, |line| reduce_tiles::<T, Op>(total, line))
}

fn reduce_tiles<T: GpuLayout, Op: Operator<T>>(total: GpuSliceMut<T>, records: GpuSlice<T>) -> Result<()> {
    const { assert!(size_of::<T>() <= 256, "a reduction takes records of 256 bytes at most") };
    let tiles = records.len().div_ceil(TILE);
    if tiles <= 1 {
        return kernels::reduce::<T, Op>(Teams::new(1), records, total);
    }
    let mut totals = room(records, tiles, Op::IDENTITY)?;
    kernels::reduce::<T, Op>(Teams::new(tiles), records, &mut totals)?;
    reduce_tiles::<T, Op>(total, totals.as_slice())
}

/// Returns the sum of the values. Integers wrap on overflow. It waits for the device.
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::{max, min, sum};
///
/// let values: GpuVec<u32> = GpuVec::from_slice(&Device::best()?, &[3, 1, 4])?;
/// assert_eq!((sum(&values)?, min(&values)?, max(&values)?), (8, 1, 4));
/// # Ok::<(), gpu_layout::Error>(())
/// ```
pub fn sum<T: Number>(values: impl Records<Item = T>) -> Result<T> {
    let _call = profile::algorithm("sum");
    reduce(values, Add)
}

/// Returns the smallest value, ignoring NaN. With no values it returns the type's largest, or infinity. It waits for the
/// device. [`sum`] has an example.
pub fn min<T: Number>(values: impl Records<Item = T>) -> Result<T> {
    let _call = profile::algorithm("min");
    reduce(values, Least)
}

/// Returns the largest value, ignoring NaN. With no values it returns the type's smallest, or minus infinity. It waits for the
/// device. [`sum`] has an example.
pub fn max<T: Number>(values: impl Records<Item = T>) -> Result<T> {
    let _call = profile::algorithm("max");
    reduce(values, Greatest)
}

/// Returns the index of the first of the smallest values, ignoring NaN, or `None` if there is no such value. In a 2-D or 3-D
/// array it counts row by row. It waits for the device.
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::{argmax, argmin};
///
/// let values: GpuVec<f32> = GpuVec::from_slice(&Device::best()?, &[f32::NAN, 1.0, 4.0, 1.0])?;
/// assert_eq!((argmin(&values)?, argmax(&values)?), (Some(1), Some(2)));
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[doc(alias = "min_element")]
pub fn argmin<K: Key>(values: impl Records<Item = K>) -> Result<Option<usize>> {
    let _call = profile::algorithm("argmin");
    as_line(values, |line| find_first(line, false))
}

/// Returns the index of the first of the largest values, ignoring NaN, or `None` if there is no such value. In a 2-D or 3-D
/// array it counts row by row. It waits for the device. [`argmin`] has an example.
#[doc(alias = "max_element")]
pub fn argmax<K: Key>(values: impl Records<Item = K>) -> Result<Option<usize>> {
    let _call = profile::algorithm("argmax");
    as_line(values, |line| find_first(line, true))
}

fn find_first<K: Key>(values: GpuSlice<K>, descending: bool) -> Result<Option<usize>> {
    let order = if descending { K::ORDER.reversed() } else { K::ORDER };
    let ranks = |keys: [K; 2]| {
        let [a, b]: [u64; 2] = keys.map(|key| order.rank(key.to_bits()).into());
        [a.min(b), a.max(b)]
    };
    let (numbers, zeros) = (ranks([Least::IDENTITY, Greatest::IDENTITY]), ranks(K::ZEROS));
    let mut first = Total::new_in(values.device(), values.allocator())?;
    kernels::find_first::<K::Bits>(bits(values), order, numbers, zeros, &mut first)?;
    let (_, index) = first.get()?;
    Ok((index != NOWHERE).then_some(index as usize))
}
