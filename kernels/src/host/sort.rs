//! Stable sorts by a number.

use super::{
    checks::{expect_indexable, expect_len},
    rearrange::shuffle,
    scratch::{none, unspecified, zeros},
    serial_sort as serial,
};
use crate::device::{
    rearrange::count_up,
    sort::{Bits, Order, lanes},
};
use gpu_layout::{Records, RecordsMut, Result, Scalar, accumulate::Number, prelude::*, profile, team::Teams};

/// A type to sort by: an integer of up to 64 bits, or a float. Floats sort as by `total_cmp`: -0 before 0, and a NaN beyond the
/// infinity of its sign. Sealed.
pub trait Key: Scalar + Number + private::Radix {}

mod private {
    pub trait Radix: Sized {
        type Bits: super::Bits;

        const ORDER: super::Order;
        /// Two keys that differ in order, and yet are equal.
        const ZEROS: [Self; 2];

        fn to_bits(self) -> Self::Bits;
    }
}

macro_rules! keys {
    ($($($type:ident as $bits:ty),*: |$top:pat_param| $order:expr;)*) => {$($(
        impl Key for $type {}

        impl private::Radix for $type {
            type Bits = $bits;

            const ORDER: Order = {
                let $top = 1_u64 << (<$bits>::BITS - 1);
                $order
            };
            const ZEROS: [Self; 2] = [0 as Self, -0.0 as Self];

            fn to_bits(self) -> $bits {
                <$bits>::from_ne_bytes(self.to_ne_bytes())
            }
        }
    )*)*};
}

keys! {
    u8 as u8, u16 as u16, u32 as u32, u64 as u64, usize as u64: |_| Order(0, 0);
    i8 as u8, i16 as u16, i32 as u32, i64 as u64, isize as u64: |top| Order(top, top);
    f32 as u32, f64 as u64: |top| Order(top, u64::MAX);
}

pub(super) fn bits<K: Key>(keys: GpuSlice<K>) -> GpuSlice<K::Bits> {
    keys.as_bits().expect("a key is a scalar of that size")
}

/// Sorts numbers in place, from the smallest up. It does not wait for the device.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let mut keys: GpuVec<u32> = GpuVec::from_slice(&Device::best()?, &[3, 1, 2])?;
/// gpu_layout_kernels::sort(&mut keys)?;
/// assert_eq!(keys.to_vec()?, [1, 2, 3]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[doc(alias("DeviceRadixSort", "SortKeys"))]
pub fn sort<K: Key>(keys: impl RecordsMut<Item = K, Index = usize>) -> Result<()> {
    let _call = profile::algorithm("sort");
    let keys = keys.into_slice_mut();
    let mut values = none(&keys);
    radix_sort(keys, values.as_mut_slice())
}

/// Sorts keys in place, and moves a record along with each. Records with equal keys keep their order. It does not wait for the
/// device.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let mut keys: GpuVec<u32> = GpuVec::from_slice(&Device::best()?, &[9, 7, 9])?;
/// let mut values: GpuVec<u32> = GpuVec::from_slice(keys.device(), &[1, 2, 3])?;
/// gpu_layout_kernels::sort_pairs(&mut keys, &mut values)?;
/// assert_eq!((keys.to_vec()?, values.to_vec()?), (vec![7, 9, 9], vec![2, 1, 3]));
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[doc(alias("SortPairs", "sort_by_key", "stable_sort_by_key"))]
pub fn sort_pairs<K: Key, T: GpuLayout>(
    keys: impl RecordsMut<Item = K, Index = usize>,
    records: impl RecordsMut<Item = T, Index = usize>,
) -> Result<()> {
    let _call = profile::algorithm("sort_pairs");
    let (keys, mut records) = (keys.into_slice_mut(), records.into_slice_mut());
    expect_len("keys", keys.len(), records.len())?;
    // SAFETY: the sort writes the bits of records only.
    match unsafe { records.as_bits_mut() } {
        Some(values) => radix_sort(keys, values),
        None => {
            keys.device().expect_same(records.device(), "keys and records")?;
            // All the memory is taken before the keys move, so that running out leaves them with their records.
            let structs = records.as_slice().to_layout::<Aos>()?;
            records.gather_clamped(&structs, &sort_with_indices(keys)?)
        }
    }
}

/// Sorts records in place, by the field that `key` picks. Records with equal keys keep their order. It does not wait for the
/// device. The [crate's front page](crate) has an example.
pub fn sort_by_field<T: GpuLayout, K: Key>(
    records: impl RecordsMut<Item = T, Index = usize>,
    key: impl FnOnce(GpuSlice<T>) -> GpuSlice<K>,
) -> Result<()> {
    let _call = profile::algorithm("sort_by_field");
    let records = records.into_slice_mut();
    let order = argsort(key(records.as_slice()))?;
    expect_len("keys", order.len(), records.len())?;
    shuffle(records, &order)
}

/// Returns the indices that would sort the keys. Equal keys keep their order. It does not wait for the device.
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::{argsort, permute};
///
/// let mut keys: GpuVec<u32> = GpuVec::from_slice(&Device::best()?, &[30, 10, 20])?;
/// let order = argsort(&keys)?;
/// assert_eq!(order.to_vec()?, [1, 2, 0]);
/// permute(&mut keys, &order)?;
/// assert_eq!(keys.to_vec()?, [10, 20, 30]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
pub fn argsort<K: Key>(keys: impl Records<Item = K, Index = usize>) -> Result<GpuVec<u32>> {
    let _call = profile::algorithm("argsort");
    let keys = keys.into_slice();
    expect_indexable("sort", keys.len())?;
    sort_with_indices(keys.to_layout::<Soa>()?.as_mut_slice())
}

fn sort_with_indices<K: Key>(keys: GpuSliceMut<K>) -> Result<GpuVec<u32>> {
    expect_indexable("sort", keys.len())?;
    let mut order = unspecified(&keys, keys.len())?;
    count_up(&mut order)?;
    radix_sort(keys, order.as_mut_slice()).map(|()| order)
}

fn radix_sort<K: Key>(keys: GpuSliceMut<K>, values: GpuSliceMut<u32>) -> Result<()> {
    // The passes give the same result. Each suits one kind of processor.
    let by_lanes = keys.device().lockstep_threads() > 1;
    sort_bytes(keys, values, by_lanes)
}

/// `values` is empty, or as long as the keys.
fn sort_bytes<K: Key>(mut keys: GpuSliceMut<K>, mut values: GpuSliceMut<u32>, by_lanes: bool) -> Result<()> {
    expect_indexable("sort", keys.len())?;
    // SAFETY: any bits are a number.
    let mut keys = unsafe { keys.as_bits_mut::<K::Bits>() }.expect("a key is a scalar of that size");
    let mut spare_keys = unspecified(&keys, keys.len())?;
    let mut spare_values = unspecified(&keys, values.len())?;
    let mut passes = Passes::new(keys.as_slice(), K::ORDER, by_lanes)?;
    if size_of::<K>() == 1 {
        spare_keys.as_mut_slice().copy_from(&keys)?;
        spare_values.as_mut_slice().copy_from(&values)?;
    }
    for pass in 0..size_of::<K>() as u32 {
        // The last pass ends in the caller's memory.
        if (size_of::<K>() as u32 - pass).is_multiple_of(2) {
            let to = (spare_keys.as_mut_slice(), spare_values.as_mut_slice());
            passes.run(pass, (keys.as_slice(), values.as_slice()), to)?;
        } else {
            passes.run(
                pass,
                (spare_keys.as_slice(), spare_values.as_slice()),
                (keys.reborrow(), values.reborrow()),
            )?;
        }
    }
    Ok(())
}

/// The state that the passes of one sort share.
enum Passes {
    ByLanes { order: Order, tiles: usize, state: GpuVec<u64>, posts: GpuVec<u32> },
    Serial { order: Order, chunks: usize, table: GpuVec<u32> },
}

impl Passes {
    fn new<B: Bits>(keys: GpuSlice<B>, order: Order, by_lanes: bool) -> Result<Self> {
        if !by_lanes {
            let chunks = keys.len().div_ceil(serial::CHUNK);
            return Ok(Self::Serial { order, chunks, table: zeros(keys, serial::table_len(chunks))? });
        }
        let tiles = keys.len().div_ceil(lanes::tile_len::<B>());
        let mut state = zeros(keys, lanes::STATE_WORDS)?;
        let posts = unspecified(keys, lanes::post_words(keys.len(), tiles))?;
        lanes::count_digits::<B>(
            Teams::covering(keys.len(), lanes::counted(keys.len())),
            keys,
            order,
            &mut state,
        )?;
        Ok(Self::ByLanes { order, tiles, state, posts })
    }

    /// The passes must be run in order, each on the output of the one before.
    fn run<B: Bits>(
        &mut self,
        pass: u32,
        (keys, values): (GpuSlice<B>, GpuSlice<u32>),
        (keys_out, values_out): (GpuSliceMut<B>, GpuSliceMut<u32>),
    ) -> Result<()> {
        match self {
            Self::ByLanes { order, tiles, state, posts } => {
                posts.fill(0)?;
                // SAFETY: `new` has counted these keys, and the only caller has checked the lengths.
                unsafe {
                    lanes::sort_pass::<B>(
                        Teams::new(*tiles),
                        keys,
                        values,
                        keys_out,
                        values_out,
                        (*order, pass),
                        state,
                        posts,
                    )
                }
            }
            Self::Serial { order, chunks, table } => {
                let (teams, digit) = (Teams::new(*chunks), (*order, pass));
                serial::count_chunks::<B>(teams, keys, digit, &mut *table)?;
                serial::sum_counts(Teams::new(1), pass, *chunks, &mut *table)?;
                // SAFETY: `new` has made the table, and the only caller runs the passes in order.
                unsafe { serial::move_chunks::<B>(teams, keys, values, keys_out, values_out, digit, table) }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The suite reaches these passes only where there is a GPU.
    #[test]
    fn the_passes_for_a_gpu_sort_stably_on_the_cpu_too() -> Result<()> {
        fn check<K: Key + PartialEq>(
            len: usize,
            key: fn(u32) -> K,
            order: fn(&K, &K) -> std::cmp::Ordering,
        ) -> Result<()> {
            let mut pairs = Vec::from_iter((0..len as u32).map(|i| (key(i.wrapping_mul(0x9e37_79b9)), i)));
            let mut on_device: GpuVec<_> = GpuVec::from_slice(&Device::cpu(), &pairs)?;
            let (keys, values) = on_device.fields_mut();
            sort_bytes(keys, values, true)?;
            pairs.sort_by(|a, b| order(&a.0, &b.0));
            assert!(on_device.to_vec()? == pairs, "{len} keys");
            Ok(())
        }
        const TILE: usize = lanes::tile_len::<u32>();
        for len in [0, 1, TILE / 2 + 1, TILE - 1, TILE, 4 * TILE + 33] {
            check(len, |bits| (bits >> 24) as i8, i8::cmp)?;
            check(len, |bits| bits | 0xff00_ff00, u32::cmp)?;
            check(len, |bits| f64::from(bits as i32 >> 20), f64::total_cmp)?;
        }
        Ok(())
    }
}
