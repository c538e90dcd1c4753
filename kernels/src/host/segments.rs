//! Runs of equal keys, and the totals of segments.

use super::{
    checks::{expect_indexable, expect_len},
    scratch::{none, room, unspecified, zeros},
    select::Launch,
    sort::{Key, bits},
};
use crate::device::{
    LANES, chain,
    segments::{ByKeyArguments, ByStartArguments, Tally, mark_ends, run, segments, share_out},
    select as selection,
};
use gpu_layout::{Records, RecordsMut, Result, accumulate::Operator, prelude::*, profile, team::Teams};

/// Returns the first of each run of equal keys, so sorted keys lose their repeats. It waits for the device, to learn their
/// number.
///
/// Keys are equal if their bits are: 0 and -0 differ, and a NaN equals itself.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let keys: GpuVec<u8> = GpuVec::from_slice(&Device::best()?, &[7, 7, 9, 7])?;
/// assert_eq!(gpu_layout_kernels::unique(&keys)?.to_vec()?, [7, 9, 7]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[doc(alias("dedup", "DeviceSelect::Unique"))]
pub fn unique<K: Key>(keys: impl Records<Item = K, Index = usize>) -> Result<GpuVec<K>> {
    let _call = profile::algorithm("unique");
    let keys = keys.into_slice();
    let (mut firsts, mut count) = (unspecified(keys, keys.len())?, zeros(keys, 1)?);
    unique_into(&mut firsts, &mut count, keys)?;
    firsts.slice(..count.get(0)? as usize)?.to_layout()
}

/// Writes the first of each run of equal keys to the start of `target`, which is as long as `keys`, and their number to
/// `count`, which has one element. The rest of the target is unspecified. It does not wait for the device. [`unique`] says when
/// keys are equal, and [`reduce_by_key_into`] has an example.
pub fn unique_into<K: Key>(
    target: impl RecordsMut<Item = K, Index = usize>,
    count: impl RecordsMut<Item = u64, Index = usize>,
    keys: impl Records<Item = K, Index = usize>,
) -> Result<()> {
    let _call = profile::algorithm("unique_into");
    let (mut target, count, keys) =
        (target.into_slice_mut(), count.into_slice_mut(), bits(keys.into_slice()));
    expect_len("places", target.len(), keys.len())?;
    expect_len("counts", count.len(), 1)?;
    let Launch { teams, mut chain, .. } = Launch::new::<K, _>(keys)?;
    // SAFETY: any bits are a number. The teams are whole, the chain is zeros, and the lengths have been compared.
    unsafe {
        let firsts = target.as_bits_mut().expect("a key is a scalar of that size");
        selection::unique::<K::Bits>(teams, keys, firsts, count, &mut chain)
    }
}

/// Returns the key of each run of equal keys, and the values of that run combined by an operator, which should be
/// associative. It waits for the device, to learn the number of runs. Sort the keys first to get one total for each key.
///
/// Keys are compared as in [`unique`]. A value takes 124 bytes at most. Keys of 32 bits are the quickest.
///
/// ```
/// use gpu_layout::{accumulate::Add, prelude::*};
///
/// let sales: GpuVec<(u32, f32)> = GpuVec::from_slice(&Device::best()?, &[(7, 1.0), (7, 2.0), (9, 4.0)])?;
/// let (shops, totals) = gpu_layout_kernels::reduce_by_key(sales.fields().0, sales.fields().1, Add)?;
/// assert_eq!((shops.to_vec()?, totals.to_vec()?), (vec![7, 9], vec![3.0, 4.0]));
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[doc(alias("ReduceByKey", "group_by"))]
pub fn reduce_by_key<K: Key, T: GpuLayout, Op: Operator<T>>(
    keys: impl Records<Item = K, Index = usize>,
    values: impl Records<Item = T, Index = usize>,
    operator: Op,
) -> Result<(GpuVec<K>, GpuVec<T>)> {
    let _call = profile::algorithm("reduce_by_key");
    let (keys, values) = (keys.into_slice(), values.into_slice());
    expect_indexable("reduction by key", keys.len())?;
    let (mut firsts, mut totals) = (unspecified(keys, keys.len())?, room(values, keys.len(), Op::IDENTITY)?);
    let mut count = zeros(keys, 1)?;
    reduce_by_key_into(&mut firsts, &mut totals, &mut count, keys, values, operator)?;
    let count = count.get(0)? as usize;
    Ok((firsts.slice(..count)?.to_layout()?, totals.slice(..count)?.to_layout()?))
}

/// Writes the key of each run of equal keys to the start of `firsts`, the run's combined values to the start of `totals`, and
/// the number of runs to `count`, which has one element. `firsts` and `totals` are as long as `keys`, and the rest of them is
/// unspecified. It does not wait for the device. [`reduce_by_key`] has the rules.
///
/// ```
/// use gpu_layout::{accumulate::Add, prelude::*};
/// use gpu_layout_kernels::{reduce_by_key_into, unique_into};
///
/// let sales: GpuVec<(u32, f32)> = GpuVec::from_slice(&Device::best()?, &[(7, 1.0), (7, 2.0), (9, 4.0)])?;
/// let (mut results, mut count) = (sales.try_clone()?, GpuVec::<u64>::filled(sales.device(), 1, 0)?);
/// unique_into(results.fields_mut().0, &mut count, sales.fields().0)?; // Only the keys.
/// assert_eq!(count.get(0)?, 2);
///
/// let (shops, totals) = results.fields_mut();
/// reduce_by_key_into(shops, totals, &mut count, sales.fields().0, sales.fields().1, Add)?;
/// assert_eq!(results.to_vec()?[..2], [(7, 3.0), (9, 4.0)]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
pub fn reduce_by_key_into<K: Key, T: GpuLayout, Op: Operator<T>>(
    firsts: impl RecordsMut<Item = K, Index = usize>,
    totals: impl RecordsMut<Item = T, Index = usize>,
    count: impl RecordsMut<Item = u64, Index = usize>,
    keys: impl Records<Item = K, Index = usize>,
    values: impl Records<Item = T, Index = usize>,
    _: Op,
) -> Result<()> {
    let _call = profile::algorithm("reduce_by_key_into");
    let (mut firsts, totals, mut count) =
        (firsts.into_slice_mut(), totals.into_slice_mut(), count.into_slice_mut());
    let (keys, values) = (keys.into_slice(), values.into_slice());
    expect_indexable("reduction by key", keys.len())?;
    expect_len("keys", keys.len(), values.len())?;
    expect_len("places for keys", firsts.len(), keys.len())?;
    expect_len("places for totals", totals.len(), keys.len())?;
    expect_len("counts", count.len(), 1)?;

    let (tiles, mut chains) = chains(values)?;
    let [mut chain, counts] = chains.fields_mut();
    let (nothing, mut unused, marks) = (none(keys), none(keys), &mut none(keys));
    let by_start = ByStartArguments { starts: &nothing, shares: &nothing };
    let (keys, are_marks, unique) = if let Some(keys) = keys.as_bits() {
        // SAFETY: any bits are a number.
        (keys, false, unsafe { firsts.as_bits_mut() }.expect("these have the type of the keys"))
    } else {
        // The kernel is compiled for one width of key, so that an operator needs only one instance.
        *marks = unspecified(keys, keys.len())?;
        mark_ends::<K::Bits>(&mut *marks, bits(keys))?;
        unique_into(&mut firsts, &mut count, keys)?;
        (marks.as_slice(), true, unused.as_mut_slice())
    };
    let by_key = ByKeyArguments { keys, are_marks, unique, count, chain: counts };
    // SAFETY: the teams are whole, the chains are zeros, and the lengths have been compared.
    unsafe { segments::<T, Op>(Teams::new(tiles), values, totals, by_key, by_start, &mut chain) }
}

/// Returns the values of each segment combined by an operator, which should be associative. It does not wait.
///
/// Segment `i` is `starts[i]..starts[i + 1]`, so there is one start more than there are segments. An empty segment gives the
/// operator's identity. The time does not depend on how the values are divided. A value takes 124 bytes at most. Starts that
/// fall, or pass the end of the values, are reported at the next wait.
///
/// ```
/// use gpu_layout::{accumulate::Add, prelude::*};
///
/// let device = Device::best()?;
/// let values: GpuVec<u32> = GpuVec::from_slice(&device, &[1, 2, 4])?;
/// let starts: GpuVec<u32> = GpuVec::from_slice(&device, &[0, 2, 2, 3])?;
/// assert_eq!(gpu_layout_kernels::segmented_reduce(&values, &starts, Add)?.to_vec()?, [3, 0, 4]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[doc(alias("DeviceSegmentedReduce", "reduceat", "segment_sum"))]
pub fn segmented_reduce<T: GpuLayout, Op: Operator<T>>(
    values: impl Records<Item = T, Index = usize>,
    starts: impl Records<Item = u32, Index = usize>,
    operator: Op,
) -> Result<GpuVec<T>> {
    let _call = profile::algorithm("segmented_reduce");
    let (values, starts) = (values.into_slice(), starts.into_slice());
    let mut totals = room(values, starts.len().saturating_sub(1), Op::IDENTITY)?;
    segmented_reduce_into(&mut totals, values, starts, operator).map(|()| totals)
}

/// Combines the values of each segment, and writes the results to `totals`, which has a record for each segment. It does not
/// wait for the device. [`segmented_reduce`] has the rules and an example.
pub fn segmented_reduce_into<T: GpuLayout, Op: Operator<T>>(
    totals: impl RecordsMut<Item = T, Index = usize>,
    values: impl Records<Item = T, Index = usize>,
    starts: impl Records<Item = u32, Index = usize>,
    _: Op,
) -> Result<()> {
    let _call = profile::algorithm("segmented_reduce_into");
    let (totals, values, starts) = (totals.into_slice_mut(), values.into_slice(), starts.into_slice());
    expect_indexable("segmented reduction", values.len().max(starts.len()))?;
    if starts.len() != totals.len() + 1 {
        let (segments, found) = (totals.len(), starts.len());
        return Err(gpu_layout::Error::LengthMismatch(format!(
            "{segments} segments need a start for each and the end of the last, but there are {found} starts"
        )));
    }
    let (tiles, mut chains) = chains(values)?;
    let [mut chain, counts] = chains.fields_mut();
    let mut shares = zeros(values, tiles + 1)?;
    share_out(&mut shares, starts, run::<T>() * LANES, tiles)?;
    let (nothing, mut unique, mut count) = (none(values), none(values), none(values));
    let by_key = ByKeyArguments {
        keys: &nothing,
        are_marks: true,
        unique: &mut unique,
        count: &mut count,
        chain: counts,
    };
    // SAFETY: the teams are whole, and the chain is zeros. The shares rise, or are all 0 if their kernel was skipped.
    unsafe {
        segments::<T, Op>(
            Teams::new(tiles),
            values,
            totals,
            by_key,
            ByStartArguments { starts, shares: &shares },
            &mut chain,
        )
    }
}

/// The number of tiles for these values, and two chains for them.
fn chains<T: GpuLayout>(values: GpuSlice<T>) -> Result<(usize, GpuVec<[u64; 2]>)> {
    // The last team writes the count, so there is always one.
    let tiles = values.len().div_ceil(const { run::<T>() } * LANES).max(1);
    Ok((tiles, zeros(values, chain::words::<Tally<T>>(tiles).max(chain::words::<u32>(tiles)))?))
}
