//! The forms of the inner loops that suit a GPU. `cpu.rs` says what each item does.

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
    let (len, at) = (quads.len() as u32, |k: u32| quads.get(k as usize).unwrap_or(first).0);
    let mut k = 0;
    if const { size_of::<L>() <= AHEAD_BYTES } && is_small_launch() {
        let (mut even, mut odd, mut next) = (load(first.0), load(at(1)), [at(2), at(3)]);
        loop {
            finish(prepare(even));
            (even, next[0]) = (load(next[0]), at(k + 4));
            if k + 1 == len {
                return;
            }
            finish(prepare(odd));
            (odd, next[1], k) = (load(next[1]), at(k + 5), k + 2);
            if k == len {
                return;
            }
        }
    }
    let mut next = first.0;
    (2..PREFETCH_DISTANCE).for_each(|ahead| quads.prefetch(ahead as usize));
    while k < len {
        let loaded = load(next);
        quads.prefetch((k + PREFETCH_DISTANCE) as usize);
        k += 1;
        // The last turn loads its own quad again, which takes fewer registers than a choice.
        // SAFETY: there is such a quad.
        next = unsafe { quads.get_unchecked(k.min(len - 1) as usize) }.0;
        finish(prepare(loaded));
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
