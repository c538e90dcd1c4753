//! Exchanges among the 32 threads of a warp.
//!
//! # Safety
//!
//! All threads of the warp that have not exited must make the same call.

use core::mem::MaybeUninit;

gpu_layout_abi::llvm_intrinsics! {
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

/// [`shuffle`], for a word that may be padding.
#[inline(always)]
pub unsafe fn shuffle_bytes(value: MaybeUninit<u32>, lane: u32) -> MaybeUninit<u32> {
    let result;
    // SAFETY: the caller's promise. Assembly, unlike an intrinsic, may take bytes that are not initialised.
    unsafe {
        core::arch::asm!(
            "shfl.sync.idx.b32 {0}, {1}, {2}, 31, -1;",
            out(reg32) result, in(reg32) value, in(reg32) lane, options(nostack),
        );
    }
    result
}

/// One bit for each lane whose `predicate` holds. A lane that has exited gives 0.
#[inline(always)]
pub unsafe fn ballot(predicate: bool) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { ballot_sync(u32::MAX, predicate) }
}

/// One bit for each lane whose `key` agrees with this lane's in the bits of `mask`, of which there is one.
#[inline(always)]
pub unsafe fn agreeing(key: u32, mask: u32) -> u32 {
    let lanes;
    // SAFETY: the caller's promise. From Rust, the inversion would come out as a selection and an `xor`.
    unsafe {
        core::arch::asm!(
            "{{ .reg .pred set; and.b32 {0}, {1}, {2}; setp.ne.u32 set, {0}, 0; \
             vote.sync.ballot.b32 {0}, set, -1; @!set not.b32 {0}, {0}; }}",
            out(reg32) lanes, in(reg32) key, in(reg32) mask, options(nomem, nostack),
        );
    }
    lanes
}
