//! Searches a tree from inside a kernel.

use super::{Corners, Family, LEAF, Leaf, curve::Curve, infinity, walk::for_each_leaf};
use crate::device::{domain::Domain, each, is_finite};
use core::hint::select_unpredictable;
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
    pub(crate) leaves: View<'a, Leaf<R, D>>,
    pub(crate) order: View<'a, u32>,
    pub(crate) families: View<'a, Family<R, D>>,
    /// The first family whose boxes are those of leaves.
    pub(crate) lowest: u32,
    pub(crate) curve: View<'a, Curve<R, D>>,
    /// The key of each leaf's first point.
    pub(crate) keys: View<'a, u64>,
}

/// Up to `K` points of a [`Tree`], the nearest first. [`Tree::nearest`] returns them, and [`Tree`] has an example.
#[derive(Clone, Copy, Debug)]
pub struct Nearest<R, const K: usize> {
    /// The squared distances. They are infinite where there is no point.
    squares: [R; K],
    indices: [u32; K],
}

impl<R: Real, const D: usize> Tree<'_, R, D> {
    /// Calls `visit` with the index of each point that is closer to `centre` than `radius`, and with its squared distance.
    #[inline(always)]
    pub fn for_each_within(&self, centre: impl Vector<R, D>, radius: R, mut visit: impl FnMut(usize, R)) {
        let centre = centre.into_components();
        let limit = if is_finite(centre) && radius > R::ZERO { radius * radius } else { R::ZERO };
        for_each_leaf(
            self,
            &mut (),
            |(), corners| squared_gap(centre, corners) < limit,
            #[inline(always)]
            |(), leaf| {
                self.for_each_closer(leaf, centre, limit, |place, squared| visit(self.index(place), squared))
            },
        );
    }

    /// Calls `visit` with the index of each point in the box between two corners, its surface included.
    #[inline(always)]
    pub fn for_each_in_box<V: Vector<R, D>>(&self, low: V, high: V, mut visit: impl FnMut(usize)) {
        let (low, high) = (low.into_components(), high.into_components());
        let overlaps = |[from, to]: Corners<R, D>| {
            (0..D).fold(from[0] <= to[0], |all, k| all & (from[k] <= high[k]) & (low[k] <= to[k]))
        };
        for_each_leaf(
            self,
            &mut (),
            |(), corners| overlaps(corners),
            #[inline(always)]
            |(), leaf| {
                let points = self.leaves.at(leaf);
                for_each_passing(
                    |n| overlaps([each(|k| points[k][n]); 2]),
                    |n| visit(self.index(LEAF * leaf + n)),
                );
            },
        );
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
        let leaves = self.leaves.len();
        let count = leaves.min((2 * K).div_ceil(LEAF) | 1);
        let first = self.leaf_of(centre).saturating_sub(count / 2).min(leaves - count);
        for leaf in first..first + count {
            self.improve(&mut found, centre, leaf);
        }
        for_each_leaf(
            self,
            &mut found,
            |found, corners| squared_gap(centre, corners) < found.limit(),
            #[inline(always)]
            |found, leaf| {
                if leaf.wrapping_sub(first) >= count {
                    self.improve(found, centre, leaf);
                }
            },
        );
        unroll::<K>(|k| found.indices[k] = self.index(found.indices[k] as usize) as u32);
        found
    }

    /// Returns the index of the point at a place. It has no check, so that a query which does not use the index does not load it.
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

    #[inline(always)]
    fn improve<const K: usize>(&self, found: &mut Nearest<R, K>, centre: [R; D], leaf: usize) {
        self.for_each_closer(
            leaf,
            centre,
            found.limit(),
            #[inline(always)]
            |place, squared| found.insert(squared, place as u32),
        );
    }

    /// Calls `visit` with the place and the squared distance of each point of a leaf for which that is below `limit`.
    #[inline(always)]
    fn for_each_closer(&self, leaf: usize, centre: [R; D], limit: R, mut visit: impl FnMut(usize, R)) {
        let points = self.leaves.at(leaf);
        let squares: [R; LEAF] = each(
            #[inline(always)]
            |n| Domain::direct_separation(centre, each(|k| points[k][n])).1,
        );
        for_each_passing(
            |n| squares[n] < limit,
            #[inline(always)]
            |n| visit(LEAF * leaf + n, pick(squares, n)),
        );
    }
}

/// Tests all the points of a leaf before it visits any, so that the threads of a warp stay together for each.
#[inline(always)]
fn for_each_passing(test: impl Fn(usize) -> bool, mut visit: impl FnMut(usize)) {
    let mut passing = (0..LEAF).fold(0, |passing, n| passing | u32::from(test(n)) << n);
    while passing != 0 {
        visit(passing.trailing_zeros() as usize);
        passing &= passing - 1;
    }
}

/// Indexes an array by halving it, which leaves it in registers.
#[inline(always)]
fn pick<R: Real>(all: [R; LEAF], n: usize) -> R {
    let four: [R; 4] = each(|k| select_unpredictable(n & 4 == 0, all[k], all[k + 4]));
    let two: [R; 2] = each(|k| select_unpredictable(n & 2 == 0, four[k], four[k + 2]));
    select_unpredictable(n & 1 == 0, two[0], two[1])
}

/// Rounding never makes this more than the squared distance of a point in the box. It is infinite for an empty box.
#[inline(always)]
fn squared_gap<R: Real, const D: usize>(point: [R; D], [low, high]: Corners<R, D>) -> R {
    Domain::direct_separation(point, each(|k| point[k].min(high[k]).max(low[k]))).1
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
