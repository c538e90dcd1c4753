//! The twin of `x86_64.rs` for any other processor, which gets the instructions that the program was built for.

use super::cpu::Loop;
use std::ops::Range;

/// Does nothing: stable Rust has no such hint here.
#[inline(always)]
pub fn prefetch(_: *const u8) {}

/// Runs a loop.
///
/// # Safety
///
/// The conditions of [`Loop::run`] must hold.
// Only ever called through a pointer. The attribute lets a crate reuse the copy that a dependency has compiled.
#[inline(never)]
pub unsafe fn run_vectorized<L: Loop>(words: &[u64], tasks: Range<usize>) {
    // SAFETY: the caller's promise.
    unsafe { L::run(words, tasks) }
}
