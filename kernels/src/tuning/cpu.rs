//! The forms of the inner loops that suit the CPU. `gpu.rs` has the same items.

use gpu_layout::{AtomicView, View};

/// Whether a second copy of a pair loop, for points that need no periodic images, pays.
pub const SPARES_IMAGES: bool = true;

/// The indices that a search holds back before it stores them: most of a list, on the stack.
pub const HELD: usize = 128;

/// Puts `index` after the `total` that came before it, if it `counts`.
#[inline(always)]
pub fn hold(held: &mut [u32; HELD], total: u32, index: u32, _counts: bool) {
    // One that does not count is overwritten by the next, which spares a branch.
    held[total as usize % HELD] = index;
}

/// Packs `bit(k)`, which is 0 or 1, into bit `k`, for each `k` below the next multiple of `STRIDE` from `len`.
#[inline(always)]
pub fn pack_bits<const STRIDE: usize>(len: u32, bit: impl Fn(usize) -> u32) -> u32 {
    let mut mask = 0;
    for k in 0..(len as usize).next_multiple_of(STRIDE) {
        mask |= bit(k).wrapping_shl(k as u32);
    }
    mask
}

/// Calls `finish(fetch(quad))` for each quad in order, with each `finish` beside the next `fetch`.
#[inline(always)]
pub fn pipeline<F>(
    quads: View<crate::Quad>,
    mut fetch: impl FnMut([u32; 4]) -> F,
    mut finish: impl FnMut(F),
) {
    let Some(first) = quads.first() else { return };
    let mut fetched = fetch(first.0);
    for quad in quads.slice(1..) {
        finish(core::mem::replace(&mut fetched, fetch(quad.0)));
    }
    finish(fetched);
}

/// Returns four sums that a loop has kept side by side, and leads the optimiser to hold them in one vector.
#[inline(always)]
pub fn keep_together<T>(sums: [T; 4]) -> [T; 4] {
    if size_of::<T>() == 0 { sums } else { core::hint::black_box(sums) }
}

/// Adds to a number in a team's shared memory. One thread runs the whole team, so that needs no lock on the bus.
#[inline(always)]
pub fn add_in_tile(tile: AtomicView<i32>, index: usize, term: i32) {
    tile.store(index, tile.load(index).wrapping_add(term));
}
