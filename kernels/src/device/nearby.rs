//! Searches a cell list from inside a kernel.

use super::lattice::Lattice;
use core::ops::Range;
use gpu_layout::{Parameter, Vector, prelude::*};

/// A [`CellList`](crate::CellList), as a kernel's parameter. It finds the points within the list's search radius, its *reach*.
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::{CellList, Cells, Domain};
///
/// /// Each point counts itself too.
/// #[kernel]
/// fn crowd(count: &mut u32, #[index] i: usize, points: View<[f32; 3]>, cells: Cells<f32>) {
///     cells.for_each_within_reach(points.at(i), points, |_, _, _| *count += 1);
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let device = Device::cpu();
/// let points: GpuVec<_> = GpuVec::from_slice(&device, &[[1.0; 3], [1.5; 3], [5.0; 3]])?;
/// let mut cells = CellList::new(&device, Domain::new([0.0; 3], [8.0; 3], [true; 3]), 1.2)?;
/// let mut counts: GpuVec<u32> = GpuVec::filled(&device, 3, 0)?;
/// cells.build(&points)?;
/// crowd(&mut counts, &points, &cells)?;
/// assert_eq!(counts.to_vec()?, [2, 2, 1]);
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug, Parameter)]
pub struct Cells<'a, R: Real = f32, const D: usize = 3> {
    pub(crate) lattice: Lattice<R, D>,
    pub(crate) starts: View<'a, u32>,
    pub(crate) order: View<'a, u32>,
}

impl<R: Real, const D: usize> Cells<'_, R, D> {
    /// Returns the grid of cells, which also has the domain.
    #[inline(always)]
    pub fn lattice(&self) -> Lattice<R, D> {
        self.lattice
    }

    /// Calls `visit` for each of the list's `points` that is within reach of `point`, with its index, the vector to
    /// `point` from its nearest image, and the squared length of that. A point of the list finds itself too.
    #[inline(always)]
    pub fn for_each_within_reach<V: Vector<R, D>>(
        &self,
        point: V,
        points: View<V>,
        mut visit: impl FnMut(usize, V, R),
    ) {
        self.for_each_run(
            point,
            #[inline(always)]
            |run| {
                for index in self.order.slice(run) {
                    let (apart, squared) =
                        self.lattice.domain().displacement(point, points.at(index as usize));
                    if squared < self.lattice.reach_squared() {
                        visit(index as usize, apart, squared);
                    }
                }
            },
        );
    }

    /// Calls `visit` with ranges of places in [`CellList::order`](crate::CellList::order). Together they hold each point
    /// within reach once, and some others. After `reorder`, a place is the point's index.
    #[inline(always)]
    pub fn for_each_run(&self, point: impl Vector<R, D>, visit: impl FnMut(Range<usize>)) {
        self.lattice.for_each_run(point.into_components(), self.starts, visit);
    }
}
