//! Hilbert's curve, along which a tree sorts its points. The method is that of J. Skilling, "Programming the Hilbert curve" (2004).

use crate::device::is_finite;
use gpu_layout::{prelude::*, unroll};

/// A cube around the points, through whose cells the curve runs.
#[derive(Clone, Copy, Debug, GpuLayout)]
pub struct Curve<R, const D: usize> {
    /// Lengths are halved here, so that the difference of two finite numbers is finite.
    half_low: [R; D],
    cells_per_half: R,
}

impl<R: Real, const D: usize> Curve<R, D> {
    /// The bits of a cell's number along one axis.
    const BITS: usize = 63 / D;
    const LAST_CELL: i32 = ((1_u64 << Self::BITS) - 1) as i32;

    /// The curve through the box between two corners.
    #[inline(always)]
    pub fn new(low: [R; D], high: [R; D]) -> Self {
        let half = R::from_f64(0.5);
        let longest = (0..D).fold(R::ZERO, |longest, k| longest.max(half * high[k] - half * low[k]));
        Self { half_low: low.map(|x| half * x), cells_per_half: R::from_i32(Self::LAST_CELL) / longest }
    }

    /// The place of a point along the curve. One outside the cube counts as on its surface, and one that is not finite comes last.
    #[inline(always)]
    pub fn key(&self, point: [R; D]) -> u64 {
        if is_finite(point) { self.leading(point, Self::BITS) } else { u64::MAX }
    }

    /// The leading 32 bits of that, in half the time. Only a point that is not finite has all of them set.
    #[inline(always)]
    pub fn short_key(&self, point: [R; D]) -> u32 {
        let levels = 32_usize.div_ceil(D);
        let key = (self.leading(point, levels) >> (levels * D - 32)) as u32;
        if is_finite(point) { key.min(u32::MAX - 1) } else { u32::MAX }
    }

    /// The place along a curve that has been refined this many times.
    #[inline(always)]
    fn leading(&self, point: [R; D], levels: usize) -> u64 {
        let mut cell = [0; D];
        unroll::<D>(|k| {
            let place = (R::from_f64(0.5) * point[k] - self.half_low[k]) * self.cells_per_half;
            cell[k] = place.to_i32().clamp(0, Self::LAST_CELL) as u32;
        });
        let mut key = 0_u64;
        for bit in (Self::BITS - levels..Self::BITS).rev() {
            unroll::<D>(|k| {
                // Each digit turns or mirrors the part of the curve that the lower ones describe.
                let (below, digit) = ((1 << bit) - 1, cell[k] >> bit & 1);
                let swapped = if digit == 0 { (cell[0] ^ cell[k]) & below } else { 0 };
                cell[0] ^= if digit == 0 { swapped } else { below };
                cell[k] ^= swapped;
                key = key << 1 | u64::from(digit);
            });
        }
        // The digits are a Gray code.
        unroll::<6>(|step| key ^= key >> (1 << step));
        key
    }
}
