//! What the CPU adds to a kernel's panic: the invocation, and the numbers of a failed bounds check.

use crate::{backend::cpu::tasks, kernel_panic::OutOfBounds};
use std::mem;

/// The running invocation, which a panic's report names. Only unwinding drops it, so it costs the other paths nothing.
pub struct Invocation([usize; 3]);

impl Invocation {
    #[inline(always)]
    pub fn start(position: [usize; 3]) -> Self {
        Self(position)
    }

    #[inline(always)]
    pub fn end(self) {
        mem::forget(self);
    }
}

impl Drop for Invocation {
    #[inline(always)]
    fn drop(&mut self) {
        let [x, y, z] = self.0;
        tasks::note_failed_invocation(x, y, z);
    }
}

/// Panics, and reports the first `rank` numbers of an index and of the extent that it lies outside.
#[inline(always)]
#[track_caller]
pub fn out_of_bounds(rank: usize, [x, y, z]: [usize; 3], [width, height, depth]: [usize; 3]) -> ! {
    // Passed as arrays, the numbers would be stored before each check.
    #[cold]
    #[inline(never)]
    #[track_caller]
    fn fail(x: usize, width: usize, y: usize, height: usize, z: usize, depth: usize, rank: usize) -> ! {
        let check = OutOfBounds { rank, index: [x, y, z], extent: [width, height, depth] };
        if cfg!(panic = "unwind") && tasks::is_in_kernel() {
            std::panic::panic_any(check);
        }
        panic!("{}: {check}", OutOfBounds::MESSAGE)
    }
    fail(x, width, y, height, z, depth, rank)
}
