//! Lists of spheres that may touch, with a state for each pair.
//!
//! The lists of `BAND` consecutive spheres are interleaved, and all have the room of the longest among them. So a warp reads whole
//! sectors of memory, and one long list costs only its own band. A slot holds the partner's index, and `TOUCHED` if the two
//! touched when a kernel last looked; only then does its state mean anything. Each list rises by index.

pub mod build;
pub mod ids;
pub mod touching;

use gpu_layout::prelude::*;

pub const BAND: usize = 8;

const TOUCHED: u32 = 1 << 31;

/// The slots of one sphere.
#[derive(Clone, Copy)]
struct Slots {
    first: usize,
    len: u32,
}

impl Slots {
    #[inline(always)]
    fn of(sphere: usize, len: u32, starts: View<u32>) -> Self {
        Self { first: starts.at(sphere / BAND) as usize + sphere % BAND, len }
    }

    #[inline(always)]
    fn at(&self, k: u32) -> usize {
        self.first + BAND * k as usize
    }
}
