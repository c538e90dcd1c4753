//! The instructions of x86-64 processors that not all of them have, or that others lack.

use super::cpu::Loop;
use std::{
    arch::x86_64::{_MM_HINT_T0, _mm_prefetch},
    ops::Range,
};

/// Starts loading a cache line. Any address will do.
#[inline(always)]
pub fn prefetch(address: *const u8) {
    // SAFETY: it is a hint, which takes any address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
}

/// Runs the copy of a loop that suits this processor.
///
/// # Safety
///
/// The conditions of [`Loop::run`] must hold.
// Only ever called through a pointer. The attribute lets a crate reuse the copy that a dependency has compiled.
#[inline(never)]
pub unsafe fn run_vectorized<L: Loop>(words: &[u64], tasks: Range<usize>) {
    macro_rules! has {
        ($($feature:tt),*) => { true $(&& is_x86_feature_detected!($feature))* };
    }
    // SAFETY: the caller's promise, and the processor has the features of the copy that runs.
    unsafe {
        // With AVX-512 the optimiser uses gather instructions, which many processors run slower than plain loads.
        if const { L::STREAMS } && has!("avx512f", "avx512bw", "avx512dq", "avx512vl", "fma", "bmi2") {
            L::Home::run_avx512::<L>(words, tasks);
        } else if has!("avx2", "fma", "bmi2") {
            L::Home::run_avx2::<L>(words, tasks);
        } else {
            L::Home::run_plain::<L::Fallback>(words, tasks);
        }
    }
}

/// A loop's copy for each instruction set.
///
/// The compiler puts a trait's method with the module of its `Self`. So the loop is optimised together with the helpers
/// beside the kernel, and can inline them without being told to.
trait Copies {
    #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,fma,bmi2")]
    unsafe fn run_avx512<L: Loop>(words: &[u64], tasks: Range<usize>) {
        // SAFETY: the caller's promise.
        unsafe { L::run(words, tasks) }
    }

    #[target_feature(enable = "avx2,fma,bmi2")]
    unsafe fn run_avx2<L: Loop>(words: &[u64], tasks: Range<usize>) {
        // SAFETY: the caller's promise.
        unsafe { L::run(words, tasks) }
    }

    #[inline(never)]
    unsafe fn run_plain<L: Loop>(words: &[u64], tasks: Range<usize>) {
        // SAFETY: the caller's promise.
        unsafe { L::run(words, tasks) }
    }
}

impl<T> Copies for T {}
