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

/// Combines all the records with an operator, which should be associative and commutative. A record takes 256
/// bytes at most. The [crate](crate#your-own-operators-and-predicates) says how to write an operator.
///
/// Every reduction takes a 2-D or 3-D array too, and gives the bits that a vector of its rows would. If the rows are padded, it
/// first copies them to scratch space.
#[doc(alias("fold", "DeviceReduce"))]
pub fn reduce<T: GpuLayout, Op: Operator<T>>(records: impl Records<Item = T>, _: Op) -> Result<T> {
    let _call = profile::algorithm("reduce");
    let records = records.into_slice();
    let mut total = room(records, 1, Op::IDENTITY)?;
    as_line(records, |line| reduce_tiles::<T, Op>(total.as_mut_slice(), line))?;
    total.get(0)
}

/// The same without waiting: the result goes to `total`, which holds one record.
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

/// The sum. Integers wrap.
pub fn sum<T: Number>(values: impl Records<Item = T>) -> Result<T> {
    let _call = profile::algorithm("sum");
    reduce(values, Add)
}

/// The smallest value, ignoring NaN. Of no values it is the type's largest, or infinity.
pub fn min<T: Number>(values: impl Records<Item = T>) -> Result<T> {
    let _call = profile::algorithm("min");
    reduce(values, Least)
}

/// The largest value, ignoring NaN. Of no values it is the type's smallest, or minus infinity.
pub fn max<T: Number>(values: impl Records<Item = T>) -> Result<T> {
    let _call = profile::algorithm("max");
    reduce(values, Greatest)
}

/// The index of the first of the smallest values, ignoring NaN. In an array it counts row by row.
#[doc(alias = "min_element")]
pub fn argmin<K: Key>(values: impl Records<Item = K>) -> Result<Option<usize>> {
    let _call = profile::algorithm("argmin");
    as_line(values, |line| find_first(line, false))
}

/// The index of the first of the largest values, ignoring NaN. In an array it counts row by row.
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
