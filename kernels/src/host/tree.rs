//! Points in a tree of boxes.

use super::{
    checks::expect_len,
    points::Points,
    rearrange::gathered_from_afar,
    scratch::{room, unspecified},
    sort::sort_pairs,
};
use crate::{
    Tree,
    device::{
        rearrange::count_up,
        tree::{
            Corners, FAN, LEAF,
            build::{find_bounds, lay_curve, make_keys, make_leaves, make_parents, sort_points},
            curve::Curve,
            query::TreeArguments,
        },
    },
};
use gpu_layout::{
    Argument, Error, Layout, Lend, Loan, Records, Result, ToKernel, Vector, prelude::*, profile,
};

/// Points in a tree of boxes, for queries by radius, by box and for the nearest, however unevenly the points lie. A kernel takes
/// it, by `&`, as [`Tree`]. Where the density is even and there is one reach, a [`CellList`](crate::CellList) is quicker.
///
/// `R` is `f32` or `f64`, and `D` is 2 or 3. The tree keeps a copy of the points, and knows of no periodic images. It tells points
/// apart down to 2⁻²¹ of their whole extent in three dimensions, and 2⁻³¹ in two. A finer cluster gives the right results, but a
/// query there may test all of its points.
#[derive(Debug)]
#[doc(alias("BVH", "kd-tree", "knn"))]
pub struct PointTree<R: Real = f32, const D: usize = 3> {
    points: GpuVec<Whole<[R; D]>>,
    order: GpuVec<u32>,
    boxes: GpuVec<Corners<R, D>>,
    first_leaf: usize,
    curve: GpuVec<Curve<R, D>>,
    keys: GpuVec<u64>,
}

impl<R: Real, const D: usize> PointTree<R, D> {
    /// The most points that a tree takes.
    pub const MAX_POINTS: usize = 1 << 30;

    /// An empty tree. Its memory will come from the allocator of the points.
    pub fn new(device: &Device) -> Result<Self> {
        const { assert!(D == 2 || D == 3, "a tree has 2 or 3 dimensions") };
        Self::of(GpuVec::<_>::new(device).as_slice())
    }

    /// Puts these points in place of the tree's. They may be any [`Vector`], or a field of that type. It does not wait.
    pub fn build(&mut self, points: impl Records<Item: Vector<R, D>, Index = usize>) -> Result<()> {
        let _call = profile::algorithm("PointTree::build");
        let points = points.into_slice();
        if points.len() > Self::MAX_POINTS {
            return Err(Error::TooLarge {
                what: format!("a tree of {} points", points.len()),
                limit: Self::MAX_POINTS,
            });
        }
        *self = Self::of(Points::new(points)?.as_slice())?;
        Ok(())
    }

    fn of(given: GpuSlice<Whole<[R; D]>>) -> Result<Self> {
        let (len, mut bounds) = (given.len(), Total::new_in(given.device(), given.allocator())?);
        let mut curve = room(given, 1, Curve::new([R::ZERO; D], [R::ONE; D]))?;
        find_bounds::<R, D>(given, &mut bounds)?;
        lay_curve::<R, D>(&mut curve, &mut bounds)?;
        let (mut all_keys, mut order) = (unspecified(given, len)?, unspecified(given, len)?);
        make_keys::<R, D>(&mut all_keys, &mut order, given, &curve)?;
        sort_pairs(&mut all_keys, &mut order)?;
        let mut points = unspecified(given, len.next_multiple_of(LEAF))?;
        sort_points::<R, D>(&mut points, &order, given)?;

        // The levels are made from the leaves up. Each has `count` boxes from `start` on.
        let mut count = len.div_ceil(LEAF).max(1).next_multiple_of(FAN);
        let first_leaf = (0..(count - 1).ilog(FAN)).fold(0, |start, _| FAN * (start + 1));
        let (mut boxes, mut keys) = (unspecified(given, first_leaf + count)?, unspecified(given, count)?);
        make_leaves::<R, D>(boxes.slice_mut(first_leaf..)?, &mut keys, &points, &all_keys)?;
        let mut start = first_leaf;
        while start > 0 {
            let (above, children) = boxes.slice_mut(..start + count)?.split_at(start)?;
            (start, count) = (start / FAN - 1, (count / FAN).next_multiple_of(FAN));
            make_parents::<R, D>(above.slice(start..start + count)?, children)?;
        }
        Ok(Self { points, order, boxes, first_leaf, curve, keys })
    }

    /// Moves the records that the points came from into the order of the tree, so that neighbours in space are close in memory.
    /// The tree then describes the moved records, so first [`permute`](crate::permute) any others by its [`order`](Self::order).
    pub fn reorder<T: GpuLayout, L: Layout>(&mut self, records: &mut GpuVec<T, L>) -> Result<()> {
        let _call = profile::algorithm("PointTree::reorder");
        expect_len("points in the tree", self.order.len(), records.len())?;
        *records = gathered_from_afar(records.as_slice(), self.order())?;
        count_up(&mut self.order)
    }

    /// The indices of the points, in the order of the tree.
    pub fn order(&self) -> GpuSlice<'_, u32> {
        self.order.as_slice()
    }
}

impl<R: Real, const D: usize> ToKernel<fn(Tree<R, D>)> for &PointTree<R, D> {
    fn to_kernel(self) -> impl Argument<Self::Parameter> {
        let PointTree { points, order, boxes, first_leaf, curve, keys } = self;
        TreeArguments { points, order, boxes, first_leaf: *first_leaf as u32, curve, keys }
    }
}

impl<R: Real, const D: usize> Lend for PointTree<R, D> {
    fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) {
        self.points.lend(loan);
        self.order.lend(loan);
        self.boxes.lend(loan);
        self.curve.lend(loan);
        self.keys.lend(loan);
    }
}
