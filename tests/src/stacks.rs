//! Kernels that need a stack: recursion, calls through pointers, and large local arrays.

use gpu_layout::prelude::*;

/// A weighted sum of the first `len` of 128 scattered numbers, once those are sorted. `core`'s sort is recursive.
pub fn sorted_sum(seed: u32, len: usize) -> u32 {
    let mut numbers: [u32; 128] = core::array::from_fn(|k| (seed + k as u32).wrapping_mul(0x9e37_79b9) >> 8);
    numbers[..len].sort_unstable();
    numbers[..len].iter().fold(0, |sum, &number| sum.wrapping_mul(31).wrapping_add(number))
}

#[kernel]
pub fn sort_locally(out: &mut u32, #[index] i: usize) {
    *out = sorted_sum(i as u32, i % 129);
}

/// Recurses `depth` levels, each of which keeps an array that the levels below it read.
pub fn descend(depth: u32, above: &[u32; 16]) -> u32 {
    let own = above.map(|value| value.wrapping_mul(3).wrapping_add(depth));
    if depth == 0 { own[0] } else { descend(depth - 1, &own).rotate_left(3) ^ above[depth as usize % 16] }
}

#[kernel]
pub fn recurse_to(depth: &mut u32) {
    *depth = descend(*depth, &[1; 16]);
}

#[kernel(stack = 40 << 10)]
pub fn recurse_further(depth: &mut u32) {
    *depth = descend(*depth, &[1; 16]);
}

/// Recursion that no call graph shows, since it goes through a table.
pub fn bounce(depth: u32) -> u32 {
    const STEPS: [fn(u32) -> u32; 3] =
        [|_| 1, |depth| bounce(depth - 1) * 3 % 1009, |depth| (bounce(depth - 1) + 5) % 1013];
    core::hint::black_box(STEPS)[if depth == 0 { 0 } else { 1 + depth as usize % 2 }](depth)
}

#[kernel]
pub fn recurse_through_pointers(depth: &mut u32) {
    *depth = bounce(*depth);
}

#[kernel(for <1000>, <100_000>, <{ 1 << 20 }>)]
pub fn tally_locally<const N: usize>(value: &mut u32) {
    let mut counts = [0_u32; N];
    for k in 0..*value as usize {
        counts[k * k % N] += 1;
    }
    *value = counts[*value as usize % 3];
}
