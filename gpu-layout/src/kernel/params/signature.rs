//! What is known of a kernel's parameters at compile time.

use super::words::HEADER_WORDS;
use crate::{
    GpuLayout,
    hash::{mix, mix_text},
};

/// The driver takes 4096 bytes of parameters.
const MAX_WORDS: usize = 512;

/// A parameter gives each invocation its own record, and so sets the launch's shape.
pub(crate) const ZIPPED: u32 = 1;
/// A parameter reaches records at any index, which makes an invocation's cost unknown.
pub(crate) const GATHERS: u32 = 2;
pub(crate) const ACCUMULATES: u32 = 4;
/// A parameter only makes sense when there is one invocation for each record.
pub(crate) const PER_RECORD: u32 = 8;
/// A parameter only makes sense in a kernel that has a `Team`, or one that has a `Grid`.
pub(crate) const NEEDS_TEAM: u32 = 16;
pub(crate) const NEEDS_GRID: u32 = 32;
/// A parameter only makes sense in a kernel that has a `Team` or a `Grid`.
pub(crate) const NEEDS_PHASES: u32 = 64;
pub(crate) const TEAM: u32 = 128;
pub(crate) const GRID: u32 = 256;
/// There is more than one `Team` or `Grid`.
const SEVERAL_LEADERS: u32 = 512;
/// A parameter reads a total, which has to be finished first.
pub(crate) const FINISHES: u32 = 1024;

#[derive(Clone, Copy)]
pub struct Signature {
    pub(crate) words: usize,
    flags: u32,
    /// The rank of the `#[index]` parameter, or 1.
    pub(crate) rank: usize,
    /// The narrowest column of the zipped records.
    narrowest: usize,
    packed_hash: u64,
    pub native_hash: u64,
}

impl Signature {
    pub(crate) const EMPTY: Self =
        Self { words: 0, flags: 0, rank: 1, narrowest: 16, packed_hash: 0, native_hash: 0 };

    /// One parameter of some `kind` that concerns records of type `T`.
    pub(crate) const fn new<T: GpuLayout>(kind: &str, words: usize, flags: u32) -> Self {
        Self {
            words,
            flags,
            rank: 1,
            narrowest: if flags & ZIPPED != 0 { T::SHAPE.narrowest } else { 16 },
            // Algorithms choose their tiles by the size, on the host and on the device alike.
            packed_hash: mix_text(mix(mix(T::SHAPE.packed_hash, size_of::<T>() as u64), words as u64), kind),
            native_hash: T::SHAPE.native_hash,
        }
    }

    pub(crate) const fn with_rank(self, rank: usize) -> Self {
        Self { rank, packed_hash: mix(self.packed_hash, rank as u64), ..self }
    }

    pub(crate) const fn then(self, rest: Self) -> Self {
        let several = if self.has(TEAM | GRID) && rest.has(TEAM | GRID) { SEVERAL_LEADERS } else { 0 };
        Self {
            words: self.words + rest.words,
            flags: self.flags | rest.flags | several,
            rank: if self.rank > rest.rank { self.rank } else { rest.rank },
            narrowest: if self.narrowest < rest.narrowest { self.narrowest } else { rest.narrowest },
            packed_hash: mix(rest.packed_hash, self.packed_hash),
            native_hash: mix(rest.native_hash, self.native_hash),
        }
    }

    /// What the host and the GPU build must agree on, in any layout.
    pub const fn fingerprint(self, block: usize) -> u64 {
        mix(self.packed_hash, block as u64)
    }

    /// Whether any parameter has any of these flags.
    pub(crate) const fn has(self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    /// Whether the entry points for plain columns take extents and pitches as 32-bit numbers. That halves the registers
    /// and the instructions that a GPU spends on indices and their checks.
    pub(crate) const fn is_narrow(self) -> bool {
        !self.has(TEAM | GRID) && (self.has(GATHERS) || self.rank > 1)
    }

    /// The records of a thread in the batched variant: neighbours in a vector, or in a column of an array.
    pub(crate) const fn batch(self) -> usize {
        if self.narrowest == 1 || self.rank > 1 { 8 } else { 4 }
    }

    pub(crate) const fn check(self, block: usize) {
        assert!(
            block >= 32 && block <= 1024 && block.is_multiple_of(32),
            "`block` must be a multiple of 32, up to 1024"
        );
        assert!(
            HEADER_WORDS + self.words <= MAX_WORDS,
            "the kernel's parameters are too large; pass big tables as a `View`"
        );
        assert!(!self.has(SEVERAL_LEADERS), "a kernel takes one `Team` or one `Grid`, not several");
        assert!(
            self.has(TEAM) || !self.has(NEEDS_TEAM),
            "a kernel with a tile or a `Chunk` needs a `Team` parameter"
        );
        assert!(
            self.has(GRID) || !self.has(NEEDS_GRID),
            "a kernel with a `GridView` needs a `Grid` parameter"
        );
        if self.has(TEAM | GRID) {
            assert!(
                !self.has(PER_RECORD),
                "a kernel with a `Team` or a `Grid` has no record of its own; write through a `Chunk<T>`, a \
                 `GridView<T>` or an `InPhase<AtomicView<T>>`"
            );
        } else {
            assert!(
                !self.has(NEEDS_PHASES),
                "only a kernel with a `Team` or a `Grid` has phases; remove `InPhase`"
            );
            assert!(
                self.has(ZIPPED),
                "a kernel needs a `&T` or `&mut T` parameter, which says how often it runs"
            );
        }
    }
}
