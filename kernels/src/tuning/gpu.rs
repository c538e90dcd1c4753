//! The forms of the inner loops that suit a GPU. `cpu.rs` says what each item does.

use gpu_layout::{AtomicView, View, unroll};

/// A warp that took both loops would lose more than the others gain.
pub const SPARES_IMAGES: bool = false;

/// One quad, in registers.
pub const HELD: usize = 4;

#[inline(always)]
pub fn hold(held: &mut [u32; HELD], _total: u32, index: u32, counts: bool) {
    // Shifting needs no index that varies, which would put the array on the stack.
    if counts {
        unroll::<HELD>(|k| held[k] = *held.get(k + 1).unwrap_or(&index));
    }
}

#[inline(always)]
pub fn pack_bits<const STRIDE: usize>(len: u32, bit: impl Fn(usize) -> u32) -> u32 {
    let (mut mask, mut next) = (0, 0);
    while next < len {
        let mut bits = 0;
        unroll::<STRIDE>(|k| bits |= bit(next as usize + k) << k);
        (mask, next) = (mask | bits << next, next + STRIDE as u32);
    }
    mask
}

/// It loads the next quad while it works on this one.
#[inline(always)]
pub fn pipeline<F>(
    quads: View<crate::Quad>,
    mut fetch: impl FnMut([u32; 4]) -> F,
    mut finish: impl FnMut(F),
) {
    let Some(first) = quads.first() else { return };
    let mut next = first;
    for k in 1..quads.len() + 1 {
        let quad = core::mem::replace(&mut next, quads.get(k).unwrap_or(first));
        finish(fetch(quad.0));
    }
}

#[inline(always)]
pub fn keep_together<T>(sums: [T; 4]) -> [T; 4] {
    sums
}

#[inline(always)]
pub fn add_in_tile(tile: AtomicView<i32>, index: usize, term: i32) {
    tile.add(index, term);
}
