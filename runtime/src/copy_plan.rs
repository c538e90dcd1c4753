//! A transfer as the GPU's copy kernel receives it, and the addressing that it shares with the host's copy.

use crate::mapping::{Mapping, Region};

pub(crate) const BLOCK: usize = 256;

/// The most pieces that one launch moves. They travel as parameters.
pub(crate) const MAX_PIECES: usize = 96;

/// Pieces are 16, 8, 4, 2 or 1 bytes wide.
pub(crate) const WIDTHS: usize = 5;

/// One end of a transfer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct End {
    pub mapping: Mapping,
    pub region: Region,
    /// How many of the region's records come before the first one to copy.
    pub skip: usize,
    /// If not null, the `n`th record to copy is the one that the `n`th `u32` here names, or the last.
    pub order: *const u32,
    /// Whether every record is the first one.
    pub repeat: bool,
    /// Whether the stream holds a panic, so that the kernel which should have written `order` may not have.
    /// A gather then copies in order, and a scatter does nothing.
    pub after_panic: bool,
}

// SAFETY: as a mapping, this only computes addresses.
unsafe impl Send for End {}
// SAFETY: as for `Send`.
unsafe impl Sync for End {}

impl End {
    pub const WORDS: usize = 13;

    pub fn encode(&self) -> [u64; Self::WORDS] {
        let Self { mapping, region, skip, order, repeat, .. } = *self;
        let ([width, height, depth], [row, plane]) = (region.extent, region.pitch);
        let Mapping { base, first, lanes, tile_bytes, shift, .. } = mapping;
        let (base, order, shift, repeat) = (base.addr(), order.addr(), shift as usize, repeat.into());
        [base, first, lanes, tile_bytes, shift, width, height, depth, row, plane, skip, order, repeat]
            .map(|word| word as u64)
    }

    /// Reads what `encode` wrote. `has_failed` says whether the stream holds a panic.
    #[allow(dead_code, reason = "only the GPU's copy kernel calls it")]
    pub fn decode(words: [u64; Self::WORDS], has_failed: impl FnOnce() -> bool) -> Self {
        let [base, first, lanes, tile_bytes, shift, width, height, depth, row, plane, skip, order, repeat] =
            words.map(|word| word as usize);
        // SAFETY: the host has no addresses in shared memory.
        let base = unsafe { crate::target::device_address(base as *mut u8) };
        let mapping = Mapping {
            base,
            first,
            lanes,
            tile_bytes,
            shift: shift as u32,
            native: false,
            flat: false,
            values: false,
        };
        let region = Region { extent: [width, height, depth], pitch: [row, plane] };
        let after_panic = order != 0 && has_failed();
        Self { mapping, region, skip, order: order as *const u32, repeat: repeat != 0, after_panic }
    }

    /// The index in the mapping of the `n`th record to copy.
    ///
    /// # Safety
    ///
    /// `order` must be null, or readable at `skip + n`.
    #[inline(always)]
    pub unsafe fn index(&self, n: usize) -> usize {
        let n = self.skip + n;
        if self.repeat {
            0
        } else if !self.order.is_null() {
            // SAFETY: the caller's promise.
            let named = unsafe { self.order.add(n).read() } as usize;
            (if self.after_panic { n } else { named }).min(self.region.extent[0] - 1)
        } else if self.region.is_dense() {
            n
        } else {
            self.region.index(self.region.position(n))
        }
    }

    /// Whether this end, as the target, has a place for the `n`th record.
    ///
    /// # Safety
    ///
    /// The safety conditions of `index` must hold.
    #[inline(always)]
    pub unsafe fn takes(&self, n: usize) -> bool {
        // SAFETY: the caller's promise.
        let named = || unsafe { self.order.add(self.skip + n).read() } as usize;
        self.order.is_null() || (!self.after_panic && named() < self.region.extent[0])
    }
}

/// An aligned part of a column's value, at `tile + offset + lane * stride` on each end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    pub offset: [usize; 2],
    pub stride: [usize; 2],
    pub bytes: usize,
}

/// The start of the kernel's parameter. The pieces follow it, widest first, as three words each.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Plan {
    pub status: u64,
    pub ends: [[u64; End::WORDS]; 2],
    pub count: u64,
    pub records_per_block: u64,
    /// The size of a record if one end's structs pass through shared memory, or else 0.
    pub tiled_bytes: u64,
    /// Whether that end is the target.
    pub tiled_target: u64,
    pub pieces_of_width: [u64; WIDTHS],
}

impl Plan {
    pub const WORDS: usize = size_of::<Self>() / 8;
}
