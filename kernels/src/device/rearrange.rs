//! Makes indices, and checks them. The runtime moves the records.

use gpu_layout::prelude::*;

/// An index that names no record, which a scatter passes over.
pub const NONE: u32 = u32::MAX;

#[kernel]
pub fn count_up(index: &mut u32, #[index] i: usize) {
    *index = i as u32;
}

#[kernel]
pub fn check_range(index: &u32, len: usize) {
    assert!((*index as usize) < len, "an index is out of range");
}

/// Passes on each index that is the first to set its bit in `seen`.
#[kernel]
pub fn check_unique(checked: &mut u32, index: &u32, len: usize, seen: AtomicView<u32>) {
    assert!((*index as usize) < len, "an index is out of range");
    let bit = 1 << (index % 32);
    assert!(seen.fetch_or(*index as usize / 32, bit) & bit == 0, "an index is repeated");
    *checked = *index;
}

/// Turns around the indices from `chosen[0]` on.
#[kernel]
pub fn reverse_rest(index: &mut u32, #[index] i: usize, indices: View<u32>, chosen: View<u64>) {
    let chosen = chosen.at(0) as usize;
    *index = indices.at(if i < chosen { i } else { indices.len() - 1 - (i - chosen) });
}

#[kernel]
pub fn invert(source: &u32, #[index] i: usize, places: AtomicView<u32>) {
    places.store(*source as usize, i as u32);
}

#[kernel]
pub fn as_option(option: &mut Option<u32>, index: &u32) {
    *option = (*index != NONE).then_some(*index);
}
