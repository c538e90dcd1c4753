//! What ranks need of a network.

use std::{mem::MaybeUninit, time::Duration};

/// Bytes that go to another rank, or come from one. They may be on a GPU.
#[cfg_attr(not(feature = "mpi"), allow(dead_code))]
pub(super) struct Message {
    pub rank: usize,
    pub address: u64,
    pub bytes: usize,
}

/// Every rank makes the same calls, in the same order.
pub(super) trait Transport {
    /// The bytes of every rank in turn. They must be equally many.
    fn all_gather(&self, bytes: &[MaybeUninit<u8>]) -> Vec<MaybeUninit<u8>>;
    fn broadcast(&self, root: usize, bytes: &mut [u8]);
    /// Sends one count to each rank, and returns the one from each.
    fn all_to_all(&self, counts: &[u64]) -> Vec<u64>;

    /// Sends and receives at once, and returns whether all that came had this tag and the length expected.
    ///
    /// # Safety
    ///
    /// The messages must be memory that the transport can reach, and that nothing else is using.
    unsafe fn exchange(&self, tag: usize, sends: &[Message], receives: &[Message]) -> bool;

    /// Waits until all ranks have made this call, whatever others they are in, or until `patience` runs out.
    /// After that, the only call left is `abort`.
    fn meet(&self, patience: Duration) -> bool;
    fn abort(&self) -> !;
}
