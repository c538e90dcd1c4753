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
        let mut cell = [0; D];
        unroll::<D>(|k| {
            let place = (R::from_f64(0.5) * point[k] - self.half_low[k]) * self.cells_per_half;
            cell[k] = place.to_i32().clamp(0, Self::LAST_CELL) as u32;
        });
        for bit in (1..Self::BITS).rev() {
            unroll::<D>(|k| {
                // Each digit turns or mirrors the part of the curve that the lower ones describe.
                let (below, is_set) = ((1 << bit) - 1, cell[k] & 1 << bit != 0);
                let swapped = if is_set { 0 } else { (cell[0] ^ cell[k]) & below };
                cell[0] ^= if is_set { below } else { swapped };
                cell[k] ^= swapped;
            });
        }
        let mut key = cell.iter().fold(0, |key, &digits| key << 1 | Self::spread(digits));
        // The digits are a Gray code.
        unroll::<6>(|step| key ^= key >> (1 << step));
        if is_finite(point) { key } else { u64::MAX }
    }

    /// Moves bit `n` to place `D * n`.
    #[inline(always)]
    fn spread(digits: u32) -> u64 {
        /// The places of the bits once they lie in runs of 1, 2, 4, 8 and 16.
        const fn masks(axes: usize) -> [u64; 5] {
            let (mut masks, mut n) = ([0; 5], 0);
            while n < 5 * (63 / axes) {
                let (run, bit) = (1 << (n % 5), n / 5);
                masks[n % 5] |= 1 << (bit / run * run * axes + bit % run);
                n += 1;
            }
            masks
        }
        let (mut bits, masks) = (u64::from(digits), const { masks(D) });
        unroll::<5>(|step| bits = (bits | bits << ((D - 1) << (4 - step))) & masks[4 - step]);
        bits
    }
}

/// The leading bits of a short key count the samples that are not after the point. So there are fewer samples than this.
pub const STRETCHES: usize = 1 << 10;

/// Shortens a key to 32 bits, so that a sort takes half the passes, and keeps its order.
///
/// `samples` are the keys of some points, in rising order. They cut the curve into stretches that hold about as many points each.
/// The lower bits are a place within the stretch, so the short keys are finest where the points are densest. Only a point that is not
/// finite has all bits set.
#[inline(always)]
pub fn shorten(key: u64, samples: View<u64>) -> u32 {
    const PLACE_BITS: u32 = u32::BITS - STRETCHES.ilog2();
    let (mut stretch, mut low, mut high) = (0, 0, 1 << 63);
    for bit in (0..STRETCHES.ilog2()).rev() {
        let sample = samples.get(stretch + (1 << bit) - 1).unwrap_or(u64::MAX);
        if sample <= key {
            (stretch, low) = (stretch + (1 << bit), sample);
        } else {
            high = sample.min(high);
        }
    }
    let excess = (u64::BITS - PLACE_BITS).saturating_sub(u64::leading_zeros(high.wrapping_sub(low)));
    let short = (stretch as u32) << PLACE_BITS | ((key - low) >> excess) as u32;
    if key == u64::MAX { u32::MAX } else { short.min(u32::MAX - 1) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_curve_steps_from_each_cell_to_one_beside_it() {
        fn check<const D: usize>() {
            let curve = Curve::new([0.0; D], [8.0; D]);
            let mut cells = Vec::from_iter(
                (0..1_usize << (3 * D)).map(|n| std::array::from_fn(|k| (n >> (3 * k) & 7) as f64 + 0.5)),
            );
            cells.sort_by_key(|&cell| curve.key(cell));
            assert!(
                cells
                    .windows(2)
                    .all(|pair| (0..D).map(|k| (pair[0][k] - pair[1][k]).abs()).sum::<f64>() == 1.0)
            );
        }
        check::<2>();
        check::<3>();
    }

    #[test]
    fn short_keys_keep_the_order_and_are_finest_between_close_samples() {
        let samples = [5, 5, 1 << 40, (1 << 40) + 9, u64::MAX];
        let short = |key| shorten(key, View::from_slice(&samples, samples.len()).unwrap());
        let keys =
            [0, 4, 5, 1 << 30, 1 << 40, (1 << 40) + 1, (1 << 40) + 9, 1 << 50, (1 << 63) - 1, u64::MAX];
        assert!(keys.map(short).is_sorted_by(|a, b| a < b));
        assert_eq!(short(1 << 50), short((1 << 50) + 1));
    }
}
