//! Exchanges among the 32 threads of a warp.
//!
//! # Safety
//!
//! All threads of the warp that have not exited must make the same call.

#[allow(improper_ctypes)]
unsafe extern "C" {
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    fn shuffle_sync(mask: u32, value: u32, lane: u32, clamp: u32) -> u32;
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    fn ballot_sync(mask: u32, predicate: bool) -> u32;
}

/// The `value` of another lane; arbitrary bits if that one has exited.
#[inline(always)]
pub unsafe fn shuffle(value: u32, lane: u32) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { shuffle_sync(u32::MAX, value, lane, 31) }
}

/// One bit for each lane whose `predicate` holds. A lane that has exited gives 0.
#[inline(always)]
pub unsafe fn ballot(predicate: bool) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { ballot_sync(u32::MAX, predicate) }
}
