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
    macro_rules! with_features {
        ($when:expr, $($feature:tt),*) => {{
            $(#[target_feature(enable = $feature)])*
            unsafe fn wide<L: Loop>(words: &[u64], tasks: Range<usize>) {
                // SAFETY: the caller's promise.
                unsafe { L::run(words, tasks) }
            }
            if const { $when } $(&& is_x86_feature_detected!($feature))* {
                // SAFETY: the caller's promise, and the processor has the features.
                return unsafe { wide::<L>(words, tasks) };
            }
        }};
    }
    // With AVX-512 the optimiser uses gather instructions, which many processors run slower than plain loads.
    with_features!(L::STREAMS, "avx512f", "avx512bw", "avx512dq", "avx512vl", "fma", "bmi2");
    with_features!(true, "avx2", "fma", "bmi2");
    // SAFETY: the caller's promise.
    unsafe { run_plain::<L::Fallback>(words, tasks) }
}

#[inline(never)]
unsafe fn run_plain<L: Loop>(words: &[u64], tasks: Range<usize>) {
    // SAFETY: the caller's promise.
    unsafe { L::run(words, tasks) }
}
