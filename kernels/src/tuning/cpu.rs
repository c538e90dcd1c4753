//! The forms of the inner loops that suit the CPU. `gpu.rs` has the same items.

use gpu_layout::{AtomicView, View};

/// Whether a second copy of a pair loop, for points that need no periodic images, pays.
pub const SPARES_IMAGES: bool = true;

/// The most points of a row of cells that one mask covers.
pub const STRETCH: u32 = 24;

/// The points of such a stretch that are tested at once. All of them take three vectors, and no branch that depends on their number.
pub const STRIDE: usize = STRETCH as usize;

/// The stretches that a search finds before it tests any, and then tests before it visits any. Each of those jobs waits for the one
/// before, so the CPU overlaps them only if they are done in turns.
pub const BACKLOG: usize = 32;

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
    for k in 0..if STRIDE == STRETCH as usize { STRIDE } else { (len as usize).next_multiple_of(STRIDE) } {
        mask |= bit(k).wrapping_shl(k as u32);
    }
    mask
}

/// Calls `finish(prepare(load(quad)))` for each quad in order, with each `finish` beside the next `load` and `prepare`.
#[inline(always)]
pub fn pipeline<L, P>(
    quads: View<crate::Quad>,
    load: impl Fn([u32; 4]) -> L,
    mut prepare: impl FnMut(L) -> P,
    mut finish: impl FnMut(P),
) {
    let Some(first) = quads.first() else { return };
    let mut prepared = prepare(load(first.0));
    for quad in quads.slice(1..) {
        finish(core::mem::replace(&mut prepared, prepare(load(quad.0))));
    }
    finish(prepared);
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
