//! The CPU as a target. The parent module lists what a target supplies.

pub mod atomic;
pub mod float;
pub mod panic;

pub use super::instruction_set::prefetch;

use std::{fmt, hint, ops::Range};

/// A kernel's loop over a range of its tasks, to be compiled once for each instruction set.
pub trait Loop {
    /// Whether it only streams through plain columns, which is when the widest vectors pay.
    const STREAMS: bool;

    /// A loop that does the same work and is compiled anyway, for processors too rare to get a copy of this one.
    type Fallback: Loop;

    /// A type in the module that holds the kernel's source.
    type Home;

    /// Implementations must be `#[inline(always)]`, so that they take their caller's instruction set.
    ///
    /// # Safety
    ///
    /// The words must be the kernel's parameters, and no task may be run twice.
    unsafe fn run(words: &[u64], tasks: Range<usize>);
}

/// Whether a view's first position is added to the start of each plain column, and not to each index. Here a loop that
/// gathers then adds it only once.
pub const OFFSET_EACH_COLUMN: bool = true;

/// Takes an address that a kernel was given by the host.
///
/// # Safety
///
/// It must not point into a team's shared memory or a kernel's stack.
#[inline(always)]
pub unsafe fn device_address(address: *mut u8) -> *mut u8 {
    address
}

/// Takes an address that a kernel was given by the host, and only reads through.
///
/// # Safety
///
/// It must suit [`device_address`], and nothing may write what is read through it during the launch.
#[inline(always)]
pub unsafe fn read_only_address(address: *mut u8) -> *mut u8 {
    address
}

/// Returns the values, and leads the optimiser to compute them in one vector.
#[inline(always)]
pub fn keep_together<T, const N: usize>(values: [T; N]) -> [T; N] {
    // The vectoriser starts from stores to neighbouring addresses.
    hint::black_box(values)
}

/// Returns the number of turns of a loop that should stay one. The CPU's optimiser unrolls only small loops anyway.
#[inline(always)]
pub fn not_unrolled(turns: usize) -> usize {
    turns
}

/// Returns the number. The CPU computes in 64 bits at no cost.
#[inline(always)]
pub fn keep_narrow(value: u32) -> u32 {
    value
}

/// No launch is too small for the CPU.
#[inline(always)]
pub fn is_small_launch() -> bool {
    false
}

/// Prints a line to standard output.
pub fn print_line(text: fmt::Arguments) {
    println!("{text}");
}

/// Calls `body` with each number below `N`. The loop is left to the vectoriser.
#[inline(always)]
pub fn unroll<const N: usize>(mut body: impl FnMut(usize)) {
    for index in 0..N {
        body(index);
    }
}
