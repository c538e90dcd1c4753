//! Barriers within a block, and across the grid.

use super::leave_if_failed;
use core::arch::asm;

#[allow(improper_ctypes)]
unsafe extern "C" {
    #[link_name = "llvm.nvvm.barrier.cta.sync.all"]
    fn barrier_sync(id: u32);
    #[link_name = "llvm.nvvm.barrier0.popc"]
    fn barrier_popc(predicate: u32) -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.clock"]
    safe fn clock() -> u32;
}

/// Waits for the block's other threads. One that has exited counts as arrived.
///
/// # Safety
///
/// Every thread of the block that has not exited must come to a barrier.
#[inline(always)]
pub unsafe fn barrier() {
    // SAFETY: the caller's promise.
    unsafe { barrier_sync(0) }
}

/// The same, and returns how many threads came.
///
/// # Safety
///
/// As for [`barrier`].
#[inline(always)]
pub unsafe fn barrier_count() -> usize {
    // SAFETY: the caller's promise.
    unsafe { barrier_popc(1) as usize }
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
