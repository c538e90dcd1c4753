//! Points in a tree of boxes.

use super::{
    checks::expect_len,
    points::Points,
    rearrange::gathered_from_afar,
    scratch::{none, room, unspecified, zeros},
    sort::sort_pairs,
};
use crate::{
    Tree,
    device::{
        rearrange::count_up,
        tree::{
            Corners, FAN, Family, LEAF, Leaf,
            build::{
                TiesArguments, find_bounds, lay_curve, make_families, make_keys, make_leaves,
                make_short_keys, sort_samples, take_samples,
            },
            curve::{Curve, STRETCHES},
            query::TreeArguments,
        },
    },
};
use gpu_layout::{
    Argument, Error, Layout, Lend, Loan, Records, Result, ToKernel, Vector, prelude::*, profile, team::Teams,
};

/// The fewest points for each one whose key is taken as a sample.
const POINTS_TO_A_SAMPLE: usize = 256;

/// Points in a tree of boxes (a bounding volume hierarchy), for queries by radius, by box and for the nearest, however unevenly
/// the points lie. A kernel takes it, by `&`, as [`Tree`]. Where the density is even and all queries have one radius, a
/// [`CellList`](crate::CellList) is quicker.
///
/// `R` is `f32` or `f64`, and `D` is 2 or 3. The tree keeps a copy of the points, and knows of no periodic images. It tells points
/// apart down to 2⁻²¹ of their whole extent in three dimensions, and 2⁻³¹ in two. A finer cluster gives the right results, but a
/// query there may test all of its points. [`Tree`] has an example.
#[derive(Debug)]
#[doc(alias("BVH", "kd-tree", "knn"))]
pub struct PointTree<R: Real = f32, const D: usize = 3> {
    leaves: GpuVec<Leaf<R, D>>,
    order: GpuVec<u32>,
    families: GpuVec<Family<R, D>>,
    lowest: usize,
    curve: GpuVec<Curve<R, D>>,
    keys: GpuVec<u64>,
}

impl<R: Real, const D: usize> PointTree<R, D> {
    /// The most points that a tree takes.
    pub const MAX_POINTS: usize = 1 << 30;

    /// Makes an empty tree. Its memory will come from the allocator of the points.
    pub fn new(device: &Device) -> Result<Self> {
        const { assert!(D == 2 || D == 3, "a tree has 2 or 3 dimensions") };
        Self::of(GpuVec::<_>::new(device).as_slice())
    }

    /// Builds the tree anew from these points. They may be any [`Vector`], or a field of that type. It waits for the device.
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

        let count = (len / POINTS_TO_A_SAMPLE).min(STRETCHES - 1);
        let (mut samples, mut sorted) = (unspecified(given, count)?, unspecified(given, count)?);
        take_samples::<R, D>(&mut samples, given, &curve)?;
        sort_samples(Teams::new(count), &samples, &mut sorted)?;
        let (mut short, mut order, mut tests) =
            (unspecified(given, len)?, unspecified(given, len)?, zeros(given, 1)?);
        make_short_keys::<R, D>(&mut short, &mut order, given, &curve, &sorted)?;
        sort_pairs(&mut short, &mut order)?;
        let tree = Self::in_order(given, curve, order, &short, &mut tests)?;
        if tests.get(0)? <= len as u64 {
            return Ok(tree);
        }

        // Many small clusters have hidden between the samples.
        let (Self { curve, mut order, .. }, mut keys) = (tree, unspecified(given, len)?);
        make_keys::<R, D>(&mut keys, &mut order, given, &curve)?;
        sort_pairs(&mut keys, &mut order)?;
        Self::in_order(given, curve, order, &none(given), &mut tests)
    }

    /// Puts boxes around points that have been sorted along the curve.
    fn in_order(
        given: GpuSlice<Whole<[R; D]>>,
        curve: GpuVec<Curve<R, D>>,
        order: GpuVec<u32>,
        short: &GpuVec<u32>,
        tests: &mut GpuVec<u64>,
    ) -> Result<Self> {
        let count = given.len().div_ceil(LEAF);
        let (mut leaves, mut keys) = (unspecified(given, count)?, unspecified(given, count)?);
        let mut boxes = unspecified::<Whole<Corners<R, D>>>(given, count)?;
        make_leaves::<R, D>(
            &mut leaves,
            &mut boxes,
            &mut keys,
            &order,
            given,
            &curve,
            TiesArguments { short, tests },
        )?;

        // The levels are made from the leaves up. Each has a family for every `FAN` boxes below it, from `start` on.
        let above = |boxes: usize| boxes.div_ceil(FAN).max(1);
        let lowest = (0..(FAN * above(count) - 1).ilog(FAN)).fold(0, |start, _| FAN * start + 1);
        let (mut families, mut start) = (unspecified(given, lowest + above(count))?, Some(lowest));
        while let Some(first) = start {
            let mut parents = unspecified(given, above(boxes.len()))?;
            make_families::<R, D>(families.slice_mut(first..first + parents.len())?, &mut parents, &boxes)?;
            (boxes, start) = (parents, first.checked_sub(1).map(|last| last / FAN));
        }
        Ok(Self { leaves, order, families, lowest, curve, keys })
    }

    /// Moves the records that the points came from into the order of the tree, so that neighbours in space are close in memory.
    /// The tree then describes the moved records, so first [`permute`](crate::permute) any others by its [`order`](Self::order).
    pub fn reorder<T: GpuLayout, L: Layout>(&mut self, records: &mut GpuVec<T, L>) -> Result<()> {
        let _call = profile::algorithm("PointTree::reorder");
        expect_len("points in the tree", self.order.len(), records.len())?;
        *records = gathered_from_afar(records.as_slice(), self.order())?;
        count_up(&mut self.order)
    }

    /// Returns the indices of the points, in the order of the tree.
    pub fn order(&self) -> GpuSlice<'_, u32> {
        self.order.as_slice()
    }
}

impl<R: Real, const D: usize> ToKernel<fn(Tree<R, D>)> for &PointTree<R, D> {
    fn to_kernel(self) -> impl Argument<Self::Parameter> {
        let PointTree { leaves, order, families, lowest, curve, keys } = self;
        TreeArguments { leaves, order, families, lowest: *lowest as u32, curve, keys }
    }
}

impl<R: Real, const D: usize> Lend for PointTree<R, D> {
    fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) {
        self.leaves.lend(loan);
        self.order.lend(loan);
        self.families.lend(loan);
        self.curve.lend(loan);
        self.keys.lend(loan);
    }
}
