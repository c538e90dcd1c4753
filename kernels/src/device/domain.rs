//! The box that points live in.

use gpu_layout::{Vector, prelude::*};

/// An orthogonal box in `D` dimensions, periodic or open on each axis. Kernels take it by value.
///
/// Most methods take arrays. [`from_vectors`](Self::from_vectors), [`displacement`](Self::displacement) and
/// [`image`](Self::image) take any [`Vector`].
///
/// ```
/// use gpu_layout_kernels::Domain;
///
/// let domain = Domain::new([0.0_f32; 2], [10.0; 2], [true, false]); // Periodic in x only.
/// assert_eq!(domain.separation([1.0, 0.0], [9.0, 0.0]), ([2.0, 0.0], 4.0));
/// assert_eq!(domain.wrap([12.0, 12.0]), ([2.0, 12.0], [1, 0]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Domain<R = f32, const D: usize = 3> {
    low: [R; D],
    side: [R; D],
    /// `1 / side` on a periodic axis, and 0 on an open one.
    frequency: [R; D],
}

impl<R: Real, const D: usize> Domain<R, D> {
    /// Makes the box from the corner `low`, with these sides. Points may lie outside it.
    pub fn new(low: [R; D], side: [R; D], periodic: [bool; D]) -> Self {
        Self {
            low,
            side,
            frequency: core::array::from_fn(|k| if periodic[k] { side[k].recip() } else { R::ZERO }),
        }
    }

    /// Makes the box from the corner `low`, with these sides, in any type of vector.
    pub fn from_vectors<V: Vector<R, D>>(low: V, side: V, periodic: [bool; D]) -> Self {
        Self::new(low.into_components(), side.into_components(), periodic)
    }

    /// Returns the vector to `a` from the nearest periodic image of `b`, and its squared length, with the bits of
    /// [`separation`](Self::separation).
    #[inline(always)]
    pub fn displacement<V: Vector<R, D>>(&self, a: V, b: V) -> (V, R) {
        let (apart, squared) = self.separation(a.into_components(), b.into_components());
        (V::from_components(apart), squared)
    }

    /// Returns the periodic image of a point inside the box, and how many periods the point is from it, with the bits of
    /// [`wrap`](Self::wrap).
    #[inline(always)]
    pub fn image<V: Vector<R, D>>(&self, point: V) -> (V, [i32; D]) {
        let (inside, periods) = self.wrap(point.into_components());
        (V::from_components(inside), periods)
    }

    /// Returns the lowest corner.
    #[inline(always)]
    pub fn low(&self) -> [R; D] {
        self.low
    }

    /// Returns the length of each side.
    #[inline(always)]
    pub fn side(&self) -> [R; D] {
        self.side
    }

    /// Returns whether an axis is periodic.
    #[inline(always)]
    pub fn is_periodic(&self, axis: usize) -> bool {
        self.frequency[axis] != R::ZERO
    }

    /// Returns the vector to `a` from the nearest periodic image of `b`, and its squared length. The two must be within a
    /// million periods of each other.
    #[inline(always)]
    pub fn separation(&self, mut a: [R; D], b: [R; D]) -> ([R; D], R) {
        // Adding and subtracting this rounds to an integer, quicker than a GPU's rounding instruction.
        let rounder = R::from_f64(1.5) / R::EPSILON;
        let mut squared = R::ZERO;
        for k in 0..D {
            let direct = a[k] - b[k];
            let periods = direct.mul_add(self.frequency[k], rounder) - rounder;
            a[k] = periods.mul_add(-self.side[k], direct);
            squared = a[k].mul_add(a[k], squared);
        }
        (a, squared)
    }

    /// Returns the vector to `a` from `b` itself, and its squared length. Where `b` is the nearest image, these are the bits
    /// of [`separation`](Self::separation).
    #[inline(always)]
    pub fn direct_separation(mut a: [R; D], b: [R; D]) -> ([R; D], R) {
        let mut squared = R::ZERO;
        for k in 0..D {
            a[k] -= b[k];
            squared = a[k].mul_add(a[k], squared);
        }
        (a, squared)
    }

    /// Returns whether a loop over the neighbours within `distance` of a point may use
    /// [`direct_separation`](Self::direct_separation), since no periodic side is that near. That holds only for neighbours which are
    /// inside the box, or outside it by less than `distance` has beyond the cutoff. A GPU always answers
    /// no, because a warp that took both loops would lose more than the others gain.
    #[inline(always)]
    pub fn spares_images(&self, point: [R; D], distance: R) -> bool {
        let is_deep = |k: usize| (distance..self.side[k] - distance).contains(&(point[k] - self.low[k]));
        crate::tuning::SPARES_IMAGES && (0..D).all(|k| is_deep(k) || !self.is_periodic(k))
    }

    /// Whether a point at this squared distance is sure to be its own nearest image.
    #[inline(always)]
    pub(crate) fn is_nearest(&self, squared: R) -> bool {
        (0..D)
            .fold(true, |all, k| all & (squared * self.frequency[k] * self.frequency[k] < R::from_f64(0.24)))
    }

    /// A distance, and what rounding may add to it in this box.
    pub(crate) fn widen(&self, distance: R) -> R {
        let farthest = |k: usize| self.low[k].to_f64().abs() + self.side[k].to_f64() + distance.to_f64();
        distance + R::from_f64(16.0 * (0..D).map(farthest).fold(0.0, f64::max)) * R::EPSILON
    }

    /// Returns the periodic image of a point inside the box, and how many periods the point is from it.
    #[inline(always)]
    pub fn wrap(&self, mut point: [R; D]) -> ([R; D], [i32; D]) {
        let mut image = [0; D];
        for k in 0..D {
            let periods = ((point[k] - self.low[k]) * self.frequency[k]).floor();
            (point[k], image[k]) = (periods.mul_add(-self.side[k], point[k]), periods.to_i32());
        }
        (point, image)
    }
}
