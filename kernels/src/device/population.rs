//! The bookkeeping of a population's update.

use gpu_layout::prelude::*;

/// What a population keeps on the device.
#[derive(Clone, Copy, Default, GpuLayout)]
pub struct Counts {
    /// The number of records, counting those that found no room since the last update.
    pub len: u64,
    /// The value of `len`, plus the births of the update that is under way.
    pub end: u64,
    /// The largest `end` that has not been reported.
    pub needed: u64,
}

/// Marks the places that hold no record as gone too.
#[kernel]
pub fn close(gone: &mut bool, #[index] i: usize, end: View<u64>, needed: AtomicView<u64>) {
    *gone |= i as u64 >= end.at(0);
    if i == 0 {
        needed.fetch_max(0, end.at(0));
    }
}
