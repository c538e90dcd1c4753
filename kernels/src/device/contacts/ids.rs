//! A hash table from the ids of spheres to their indices, with linear probing. Its size is a power of two, and it is never full.

use crate::device::rearrange::NONE;
use gpu_layout::prelude::*;

#[inline(always)]
fn home(id: u64, size: usize) -> usize {
    let mixed = (id ^ id >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as usize & (size - 1)
}

#[kernel(for <u8>, <u16>, <u32>, <u64>)]
pub fn widen<B: GpuLayout + Into<u64>>(wide: &mut u64, id: &B) {
    *wide = (*id).into();
}

#[kernel]
pub fn insert(&id: &u64, #[index] i: usize, ids: View<u64>, table: AtomicView<u32>) {
    let mut place = home(id, table.len());
    while let Err(other) = table.compare_exchange(place, NONE, i as u32) {
        assert!(ids.at(other as usize) != id, "two spheres have the same id");
        place = (place + 1) & (table.len() - 1);
    }
}

/// Finds the index that each id has in `ids`, or `NONE`.
#[kernel]
pub fn look_up(index: &mut u32, &id: &u64, #[index] i: usize, ids: View<u64>, table: View<u32>) {
    *index = i as u32;
    if ids.get(i) != Some(id) {
        let mut place = home(id, table.len());
        loop {
            *index = table.at(place);
            if ids.get(*index as usize).is_none_or(|other| other == id) {
                break;
            }
            place = (place + 1) & (table.len() - 1);
        }
    }
}
