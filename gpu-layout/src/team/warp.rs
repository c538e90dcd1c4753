//! Whole records through the GPU's shuffles.
//!
//! # Safety
//!
//! All threads of the warp that have not exited must make the same call.

use crate::{
    GpuLayout,
    record::leaf::{assemble, bits_at},
};
use gpu_layout_runtime::target::gpu;

#[inline(always)]
pub(crate) unsafe fn expect_all_lanes() {
    // SAFETY: the caller's promise.
    if unsafe { gpu::ballot(true) } != u32::MAX {
        gpu::exit();
    }
}

/// The `value` of another lane, which must not have exited.
#[inline(always)]
pub(crate) unsafe fn shuffle<T: GpuLayout>(value: T, lane: usize) -> T {
    // SAFETY: the caller's promise; every word of the result comes from one lane's valid value.
    unsafe {
        assemble(
            #[inline(always)]
            |at, bytes| {
                let (bits, mut result) = (bits_at(&value, at, bytes), 0);
                for word in 0..bytes.div_ceil(4) {
                    result |=
                        u128::from(gpu::shuffle((bits >> (32 * word)) as u32, lane as u32)) << (32 * word);
                }
                result
            },
        )
    }
}

/// Combines each run of `width` lanes in pairs of neighbours, and gives all of them the result.
#[inline(always)]
pub(crate) unsafe fn reduce<T: GpuLayout>(mut value: T, width: usize, combine: impl Fn(T, T) -> T) -> T {
    let lane = super::Lane::enter().index() % 32;
    for step in 0..5 {
        let distance = 1 << step;
        if distance < width {
            // SAFETY: the caller's promise. `combine` may panic, so each step checks for missing lanes.
            let other = unsafe {
                expect_all_lanes();
                shuffle(value, lane ^ distance)
            };
            let (first, second) = if lane & distance == 0 { (value, other) } else { (other, value) };
            value = combine(first, second);
        }
    }
    value
}
