//! A tree of boxes over points, with no pointers.
//!
//! The points are sorted along a curve that fills space. Every `LEAF` of them are a leaf, and every `FAN` boxes have a parent.
//! The boxes lie level by level, as in a heap: the top ones are family 0, and the children of box `n` are family `n + 1`.
//! NaN pads the last leaf, and empty boxes pad the last family of each level.

pub mod build;
pub mod curve;
pub mod query;
mod walk;

use gpu_layout::prelude::*;

pub const LEAF: usize = 8;

/// A walk has a byte for the boxes of a family.
pub const FAN: usize = u8::BITS as usize;

/// The points of a leaf, axis by axis, so that a query loads no padding.
pub type Leaf<R, const D: usize> = [Whole<[R; LEAF]>; D];

/// The lowest and the highest corners of a family's boxes, axis by axis. All axes in one piece would be too wide for vector loads.
pub type Family<R, const D: usize> = [Whole<[[R; FAN]; 2]>; D];

/// The lowest and the highest corner of a box. An empty one has them the wrong way round.
pub type Corners<R, const D: usize> = [[R; D]; 2];

#[inline(always)]
fn infinity<R: Real>() -> R {
    R::from_f64(f64::INFINITY)
}
