//! The forms of the inner loops that suit a GPU. `cpu.rs` says what each item does.

use core::arch::asm;
use gpu_layout::{AtomicView, View, is_small_launch, unroll};

/// A warp that took both loops would lose more than the others gain.
pub const SPARES_IMAGES: bool = false;

pub const STRETCH: u32 = u32::BITS;

pub const STRIDE: usize = 4;

pub const BACKLOG: usize = 1;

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

/// The most bytes of one `load` that a small launch holds twice. More would not fit the registers.
const AHEAD_BYTES: usize = 64;

/// A large launch fetches indices from memory this many quads before it needs them.
const PREFETCH_DISTANCE: u32 = 4;

/// A large launch hides its waits behind other warps, so it spares the registers. A small one loads two quads ahead.
#[inline(always)]
pub fn pipeline<L, P>(
    quads: View<crate::Quad>,
    load: impl Fn([u32; 4]) -> L,
    mut prepare: impl FnMut(L) -> P,
    mut finish: impl FnMut(P),
) {
    let Some(first) = quads.first() else { return };
    let (len, mut k) = (quads.len() as u32, 0);
    // The last turns load the last quad again, which takes fewer registers than a choice.
    // SAFETY: there is such a quad.
    let at = |k: u32| unsafe { quads.get_unchecked(k.min(len - 1) as usize) }.0;
    let load = |[a, b, c, d]: [u32; 4]| load([hidden(a), hidden(b), hidden(c), hidden(d)]);
    if const { size_of::<L>() <= AHEAD_BYTES } && is_small_launch() {
        let (mut even, mut odd, mut next) = (load(first.0), load(at(1)), [at(2), at(3)]);
        // A branch inside the loop would let NVIDIA's compiler move the loads down to its end.
        while k + 1 < len {
            finish(prepare(even));
            (even, next[0]) = (load(next[0]), at(k + 4));
            finish(prepare(odd));
            (odd, next[1], k) = (load(next[1]), at(k + 5), hidden(k + 2));
        }
        if k < len {
            finish(prepare(even));
        }
        return;
    }
    (2..PREFETCH_DISTANCE).for_each(|ahead| quads.prefetch(ahead as usize));
    // The loads end a turn, so that NVIDIA's compiler cannot spare registers by making each wait for the one before.
    let mut loaded = load(first.0);
    pin_loads();
    while k < len {
        let next = at(k + 1);
        quads.prefetch((k + PREFETCH_DISTANCE) as usize);
        finish(prepare(loaded));
        (loaded, k) = (load(next), hidden(k + 1));
        pin_loads();
    }
}

/// Keeps the optimiser from moving earlier loads down to where they are used.
#[inline(always)]
fn pin_loads() {
    // SAFETY: the assembly is empty.
    unsafe { asm!("", options(nostack)) }
}

/// Returns a number that the optimiser knows nothing about. So it neither unrolls a loop that counts with it, nor widens it early.
#[inline(always)]
fn hidden(number: u32) -> u32 {
    let copy;
    // SAFETY: the instruction only copies.
    unsafe { asm!("mov.u32 {}, {};", out(reg32) copy, in(reg32) number, options(pure, nomem, nostack)) };
    copy
}

#[inline(always)]
pub fn keep_together<T>(sums: [T; 4]) -> [T; 4] {
    sums
}

#[inline(always)]
pub fn add_in_tile(tile: AtomicView<i32>, index: usize, term: i32) {
    tile.add(index, term);
}
