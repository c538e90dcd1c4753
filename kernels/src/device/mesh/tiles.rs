//! Cuts a mesh into tiles that fit a block's shared memory, and makes the keys that sort particles by them.
//!
//! A particle belongs to its nearest node. A tile owns `CORE` nodes on each axis, and also holds `MARGIN` beyond each side.

use super::{Mesh, each};
use crate::device::count_up_to;
use gpu_layout::prelude::*;

/// A tile's own nodes form layers of 64, which are planes in 3-D.
const LAYER_BITS: u32 = 6;
const LAYER: u32 = 1 << LAYER_BITS;

pub struct Tiling<const D: usize>;

impl<const D: usize> Tiling<D> {
    pub const CORE: usize = if D == 2 { 32 } else { 8 };
    pub const MARGIN: usize = 2;
    pub const SIDE: usize = Self::CORE + 2 * Self::MARGIN;
    pub const NODES: usize = Self::SIDE.pow(D as u32);
    /// The number of keys that each tile has.
    pub const KEYS: usize = Self::CORE.pow(D as u32);

    /// The tiles along each axis. The far end of a periodic axis counts as a node of its own.
    #[inline(always)]
    pub fn tiles<R: Real>(mesh: &Mesh<R, D>) -> [usize; D] {
        each(|k| mesh.cells[k].to_i32() as usize / Self::CORE + 1)
    }
}

/// Particles that one block deposits.
#[derive(Clone, Copy, Debug, GpuLayout)]
pub struct Batch<const D: usize> {
    pub start: u32,
    pub end: u32,
    /// The lowest node that its tile holds.
    pub origin: [i32; D],
    /// Whether the particles were in that tile when they were sorted.
    pub is_tiled: bool,
}

/// Numbers the nodes tile by tile. In 3-D a plane's even rows come first, since four such rows share no bank of shared memory.
#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn key_by_node<R: Real, const D: usize>(
    key: &mut u32,
    index: &mut u32,
    point: &Whole<[R; D]>,
    #[index] i: usize,
    mesh: Mesh<R, D>,
) {
    let (at, tiles, core) = (mesh.locate(point.0), Tiling::tiles(&mesh), Tiling::<D>::CORE as u32);
    let (mut tile, mut inside) = (0, 0);
    for k in (0..D).rev() {
        let node = (at[k] + R::from_f64(0.5)).to_i32() as u32;
        let step = node % core;
        tile = tile * tiles[k] as u32 + node / core;
        inside = inside * core + if D == 3 && k == 1 { step / 2 + step % 2 * (core / 2) } else { step };
    }
    (*key, *index) = (tile * Tiling::<D>::KEYS as u32 + inside, i as u32);
}

/// Within a layer, the first particle of every node comes before the second of any, so that the threads of a warp add to
/// different nodes.
#[kernel]
pub fn key_by_turn(key: &mut u32, #[index] i: usize, by_node: View<u32>) {
    let (own, mut turn) = (by_node.at(i), 0);
    for bit in (0..LAYER_BITS).rev() {
        let farther = turn + (1 << bit);
        if by_node.get(i.wrapping_sub(farther as usize)) == Some(own) {
            turn = farther;
        }
    }
    *key = own / LAYER * LAYER + turn;
}

#[kernel]
pub fn find_ends(end: &mut u32, #[index] tile: usize, keys: View<u32>, keys_to_a_tile: usize) {
    *end = count_up_to(keys, (tile + 1) * keys_to_a_tile - 1) as u32;
}
