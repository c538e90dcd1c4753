//! Barriers within a block, and across the grid.
//!
//! Optimisers may copy code into both arms of a branch, and a barrier that some threads reach by one copy and
//! some by the other hangs. Turning jump threading off would spoil every `for` loop. Instead the barrier is
//! assembly, which rustc does not copy, beside a warp barrier, which LLVM does not copy. rustc may still copy a
//! call to a function that holds one; [`stop_threading`] keeps that to branches which all threads take alike.

use super::panic::leave_if_failed;
use core::arch::asm;

gpu_layout_abi::llvm_intrinsics! {
    #[link_name = "llvm.nvvm.read.ptx.sreg.clock"]
    safe fn clock() -> u32;
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    fn sync_warp(mask: u32);
}

/// Waits for the block's other threads. One that has exited counts as arrived, so if any is missing, all end.
///
/// From `sm_70` on, NVIDIA asks only the threads that have not exited to reach the aligned `bar`, and `nvcc` emits it
/// after a divergent `return` too. The unaligned `barrier` makes a selection 6% slower, and a grid barrier up to 20%.
///
/// # Safety
///
/// The block must be one row of threads, and every one that has not exited must come to this barrier.
#[inline(always)]
pub unsafe fn barrier() {
    // SAFETY: the caller's promise.
    unsafe {
        sync_warp(u32::MAX);
        asm!(
            "{{ .reg .b32 came, all; .reg .pred missing; bar.red.popc.u32 came, 0, 1; mov.u32 all, %ntid.x; \
             setp.ne.u32 missing, came, all; @missing exit; }}",
            options(nostack),
        );
    }
}

/// Waits for the warp's other threads, and then sees their writes.
///
/// # Safety
///
/// Every one of them that has not exited must come to this barrier.
#[inline(always)]
pub unsafe fn warp_barrier() {
    // SAFETY: the caller's promise.
    unsafe { sync_warp(u32::MAX) }
}

/// Keeps rustc from joining a branch after this point to one before it. It emits nothing.
#[inline(always)]
pub fn stop_threading() {
    // SAFETY: there is no instruction.
    unsafe { asm!("", options(nomem, nostack)) }
}

/// Adds 1 to a counter, and waits until it has reached `expected`, counting modulo 2^32. It releases earlier
/// writes and acquires those of the other arrivals. If any thread panics meanwhile, this one ends.
///
/// # Safety
///
/// The counter must be in global memory, and only be accessed through this function.
#[inline(always)]
pub unsafe fn arrive_and_wait(counter: *mut u32, expected: u32) {
    // SAFETY: the caller's promise.
    unsafe {
        let mut arrived: u32;
        asm!("atom.acq_rel.gpu.global.add.u32 {}, [{}], 1;", out(reg32) arrived, in(reg64) counter, options(nostack));
        let (mut missing, mut turns) = (expected.wrapping_sub(arrived).wrapping_sub(1), 0_u32);
        while missing as i32 > 0 {
            // Polling slows the arrivals, which take about a cycle each, so wait for that long first.
            let start = clock();
            while clock().wrapping_sub(start) < missing {}
            asm!("ld.acquire.gpu.global.u32 {}, [{}];", out(reg32) arrived, in(reg64) counter, options(nostack));
            (missing, turns) = (expected.wrapping_sub(arrived), turns.wrapping_add(1));
            if turns % 64 == 0 {
                leave_if_failed();
            }
        }
    }
}
