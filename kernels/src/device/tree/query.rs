//! Searches a tree from inside a kernel.

use super::{
    Corners, LEAF,
    curve::{Curve, is_finite},
    infinity,
    walk::Walk,
};
use gpu_layout::{Parameter, Vector, prelude::*, unroll};

/// A [`PointTree`](crate::PointTree), as a kernel's parameter.
///
/// Queries give the indices of the points that the tree was built from, in an order that is the same on every run and on both
/// devices. A point that is not finite is never found. They are quickest if neighbouring invocations ask about neighbouring
/// places, as they do after [`reorder`](crate::PointTree::reorder).
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::{PointTree, Tree};
///
/// /// The nearest point of all is the point itself.
/// #[kernel]
/// fn closest(other: &mut Option<u32>, point: &[f32; 2], tree: Tree<f32, 2>) {
///     *other = tree.nearest::<2>(*point).get(1).map(|(index, _)| index as u32);
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let device = Device::cpu();
/// let points: GpuVec<_> = GpuVec::from_slice(&device, &[[0.0, 0.0], [1e6, 0.0], [0.0, 1.0]])?;
/// let (mut tree, mut others) = (PointTree::new(&device)?, GpuVec::<_>::filled(&device, 3, None)?);
/// tree.build(&points)?;
/// closest(&mut others, &points, &tree)?;
/// assert_eq!(others.to_vec()?, [Some(2), Some(0), Some(0)]);
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug, Parameter)]
pub struct Tree<'a, R: Real = f32, const D: usize = 3> {
    pub(crate) points: View<'a, Whole<[R; D]>>,
    pub(crate) order: View<'a, u32>,
    pub(crate) boxes: View<'a, Corners<R, D>>,
    pub(crate) first_leaf: u32,
    pub(crate) curve: View<'a, Curve<R, D>>,
    /// The key of each leaf's first point.
    pub(crate) keys: View<'a, u64>,
}

/// Up to `K` points of a [`Tree`], the nearest first.
#[derive(Clone, Copy, Debug)]
pub struct Nearest<R, const K: usize> {
    /// They are infinite where there is no point.
    squares: [R; K],
    indices: [u32; K],
}

impl<R: Real, const D: usize> Tree<'_, R, D> {
    /// Calls `visit` with the index of each point that is closer to `centre` than `radius`, and with its squared distance.
    #[inline(always)]
    pub fn for_each_within(&self, centre: impl Vector<R, D>, radius: R, mut visit: impl FnMut(usize, R)) {
        let centre = centre.into_components();
        let limit = if is_finite(centre) && radius > R::ZERO { radius * radius } else { R::ZERO };
        let is_near = |corners| squared_gap(centre, corners) < limit;
        let mut walk = Walk::new(self.boxes, self.first_leaf, is_near);
        while let Some(leaf) = walk.next(is_near) {
            self.for_each_passing(
                leaf,
                |point| squared_distance(centre, point) < limit,
                |place, point| visit(self.index(place), squared_distance(centre, point)),
            );
        }
    }

    /// Calls `visit` with the index of each point in the box between two corners, its surface included.
    #[inline(always)]
    pub fn for_each_in_box<V: Vector<R, D>>(&self, low: V, high: V, mut visit: impl FnMut(usize)) {
        let (low, high) = (low.into_components(), high.into_components());
        let overlaps = |[from, to]: Corners<R, D>| {
            (0..D).fold(from[0] <= to[0], |all, k| all & (from[k] <= high[k]) & (low[k] <= to[k]))
        };
        let mut walk = Walk::new(self.boxes, self.first_leaf, overlaps);
        while let Some(leaf) = walk.next(overlaps) {
            self.for_each_passing(
                leaf,
                |point| overlaps([Whole(point); 2]),
                |place, _| visit(self.index(place)),
            );
        }
    }

    /// Returns the `K` points that are nearest to `centre`, or all if there are fewer. A point whose squared distance overflows
    /// is left out. They are kept in registers, so on a GPU `K` should be no more than about 32.
    #[inline(always)]
    pub fn nearest<const K: usize>(&self, centre: impl Vector<R, D>) -> Nearest<R, K> {
        const { assert!(K > 0, "ask for at least one point") };
        let (centre, mut found) =
            (centre.into_components(), Nearest { squares: [infinity(); K], indices: [0; K] });
        if !is_finite(centre) {
            return found;
        }
        // The leaves around the centre's place on the curve come first. They give a bound, which spares the walk most boxes.
        let leaves = self.points.len() / LEAF;
        let count = leaves.min((2 * K).div_ceil(LEAF) | 1);
        let first = self.leaf_of(centre).saturating_sub(count / 2).min(leaves - count);
        let search = |found: &mut Nearest<R, K>, leaf| {
            let limit = found.limit();
            self.for_each_passing(
                leaf,
                |point| squared_distance(centre, point) < limit,
                |place, point| found.insert(squared_distance(centre, point), place as u32),
            );
        };
        for leaf in first..first + count {
            search(&mut found, leaf);
        }
        let is_within = |limit: R| move |corners| squared_gap(centre, corners) < limit;
        let mut walk = Walk::new(self.boxes, self.first_leaf, is_within(found.limit()));
        while let Some(leaf) = walk.next(is_within(found.limit())) {
            if leaf.wrapping_sub(first) >= count {
                search(&mut found, leaf);
            }
        }
        unroll::<K>(|k| found.indices[k] = self.index(found.indices[k] as usize) as u32);
        found
    }

    /// It has no check, so that a query which does not use the index does not load it.
    #[inline(always)]
    fn index(&self, place: usize) -> usize {
        self.order.get(place).unwrap_or(0) as usize
    }

    /// The last leaf that does not start after a point on the curve, or else the first.
    #[inline(always)]
    fn leaf_of(&self, point: [R; D]) -> usize {
        let (key, mut leaf, mut len) = (self.curve.at(0).key(point), 0, self.keys.len());
        while len > 1 {
            leaf += if self.keys.at(leaf + len / 2) <= key { len / 2 } else { 0 };
            len -= len / 2;
        }
        leaf
    }

    /// Tests all the points of a leaf before it visits any, so that the threads of a warp stay together for each.
    #[inline(always)]
    fn for_each_passing(
        &self,
        leaf: usize,
        test: impl Fn([R; D]) -> bool,
        mut visit: impl FnMut(usize, [R; D]),
    ) {
        let (points, mut passing) = (self.points.slice(LEAF * leaf..LEAF * leaf + LEAF), 0_u32);
        unroll::<LEAF>(
            #[inline(always)]
            |n| passing |= u32::from(test(points.at(n).0)) << n,
        );
        while passing != 0 {
            let n = passing.trailing_zeros() as usize % LEAF;
            visit(LEAF * leaf + n, points.at(n).0);
            passing &= passing - 1;
        }
    }
}

#[inline(always)]
fn squared_distance<R: Real, const D: usize>(a: [R; D], b: [R; D]) -> R {
    (0..D).fold(R::ZERO, |sum, k| (a[k] - b[k]).mul_add(a[k] - b[k], sum))
}

/// Rounding never makes this more than the squared distance of a point in the box. It is infinite for an empty box.
#[inline(always)]
fn squared_gap<R: Real, const D: usize>(point: [R; D], [low, high]: Corners<R, D>) -> R {
    let mut nearest = point;
    unroll::<D>(|k| nearest[k] = point[k].min(high[k]).max(low[k]));
    squared_distance(point, nearest)
}

impl<R: Real, const K: usize> Nearest<R, K> {
    /// Returns the index and the squared distance of the point that has `rank` nearer ones, if there are that many.
    #[inline(always)]
    pub fn get(&self, rank: usize) -> Option<(usize, R)> {
        let squared = *self.squares.get(rank)?;
        (squared < infinity()).then(|| (self.indices[rank] as usize, squared))
    }

    /// Returns the index and the squared distance of each point.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (usize, R)> + '_ {
        (0..K).filter_map(|rank| self.get(rank))
    }

    #[inline(always)]
    fn limit(&self) -> R {
        self.squares[K - 1]
    }

    /// Puts a point behind those that are no farther, and drops the last. No index varies, which would put the arrays on the stack.
    #[inline(always)]
    fn insert(&mut self, squared: R, index: u32) {
        unroll::<K>(
            #[inline(always)]
            |back| {
                let (rank, ahead) = (K - 1 - back, (K - 1 - back).saturating_sub(1));
                let (before, own) =
                    (if rank == 0 { R::ZERO } else { self.squares[ahead] }, self.squares[rank]);
                let moved = if squared < before { self.indices[ahead] } else { index };
                self.indices[rank] = if squared < own { moved } else { self.indices[rank] };
                self.squares[rank] = before.max(squared.min(own));
            },
        );
    }
}
