//! Points sorted into cells.

use super::{
    checks::{expect_box, expect_len},
    points::Points,
    rearrange::gathered,
    scan::exclusive_scan,
    scratch::{none, unspecified, zeros},
    sort::argsort,
};
use crate::{
    Cells, Domain, Lattice,
    device::{
        cells::{Ticket, count, place, rank},
        nearby::CellsArguments,
        rearrange::count_up,
    },
};
use gpu_layout::{
    Argument, Error, Layout, Lend, Loan, Records, Result, ToKernel, Vector, accumulate::Add, prelude::*,
    profile,
};

/// Points sorted into the cells of a grid, for finding those that are closer to each other than a fixed search radius, the
/// *reach*. They are found in an order that is the same on every run. A kernel takes the list, by `&`, as [`Cells`], and a
/// [`NeighborList`](crate::NeighborList) stores the result of a search.
///
/// `R` is `f32` or `f64`, and `D` is 2 or 3. Cells are a fraction of the reach wide, or wider if there would be
/// more than two for each point. A search through [`Cells`] tests every point of the cells around it, so it is slow in a dense
/// cluster of a nearly empty box. A `NeighborList` is not, and nor is a [`PointTree`](crate::PointTree). Points far beyond an open
/// side crowd the cells at that side, so make the box large enough for nearly all.
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::{CellList, Domain};
///
/// let device = Device::best()?;
/// let mut points: GpuVec<[f32; 3]> = GpuVec::from_slice(&device, &[[7.0; 3], [1.0; 3]])?;
/// let mut cells = CellList::new(&device, Domain::new([0.0; 3], [8.0; 3], [true; 3]), 1.2)?;
/// cells.build(&points)?;
/// assert_eq!(cells.order().to_vec()?, [1, 0]);
/// cells.reorder(&mut points)?;
/// assert_eq!(points.to_vec()?, [[1.0; 3], [7.0; 3]]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[derive(Debug)]
#[doc(alias("LinkedCellList", "binning"))]
pub struct CellList<R: Real = f32, const D: usize = 3> {
    lattice: Lattice<R, D>,
    starts: GpuVec<u32>,
    order: GpuVec<u32>,
}

impl<R: Real, const D: usize> CellList<R, D> {
    /// The most points that a list takes.
    pub const MAX_POINTS: usize = i32::MAX as usize;

    /// Makes an empty list, for searches within the distance `reach`. Its memory will come from the allocator of the points.
    pub fn new(device: &Device, domain: Domain<R, D>, reach: R) -> Result<Self> {
        expect_box("a cell list", domain, reach)?;
        let lattice = Lattice::new(domain, reach, 0);
        let starts = GpuVec::filled(device, lattice.cells().iter().product::<usize>() + 1, 0)?;
        Ok(Self { lattice, order: none(&starts), starts })
    }

    /// Sorts these points into the cells. They may be any [`Vector`], or a field of that type. Unless they are
    /// [`Whole`], they are first copied to scratch space. It does not wait for the device.
    pub fn build(&mut self, points: impl Records<Item: Vector<R, D>, Index = usize>) -> Result<()> {
        let _call = profile::algorithm("CellList::build");
        let points = points.into_slice();
        let len = points.len();
        if len > Self::MAX_POINTS {
            return Err(Error::TooLarge {
                what: format!("a cell list of {len} points"),
                limit: Self::MAX_POINTS,
            });
        }
        let points = Points::new(points)?;
        let (points, lattice) = (points.as_slice(), self.lattice.for_points(len));
        let cells = lattice.cells().iter().product::<usize>();
        let (mut starts, mut tickets) = (zeros(points, cells + 1)?, unspecified::<Ticket>(points, len)?);
        count(&mut tickets, points, lattice, &mut starts)?;
        let order = sort_tickets(&tickets, &mut starts, lattice.is_loose() || len > 64 * cells)?;
        *self = Self { lattice, starts, order };
        Ok(())
    }

    /// Moves the records that the points came from into the order of the cells, so that neighbours in space
    /// are close in memory. The list then describes the moved records, so first
    /// [`permute`](crate::permute) any others by its [`order`](Self::order).
    pub fn reorder<T: GpuLayout, L: Layout>(&mut self, records: &mut GpuVec<T, L>) -> Result<()> {
        let _call = profile::algorithm("CellList::reorder");
        expect_len("points in the cell list", self.order.len(), records.len())?;
        *records = gathered(records.as_slice(), self.order())?;
        count_up(&mut self.order)
    }

    /// Returns the grid of cells. It changes with the number of points.
    pub fn lattice(&self) -> Lattice<R, D> {
        self.lattice
    }

    /// Returns where each cell starts in [`order`](Self::order), and then where the last one ends.
    pub fn starts(&self) -> GpuSlice<'_, u32> {
        self.starts.as_slice()
    }

    /// Returns the indices of the points, cell by cell, and rising within a cell.
    pub fn order(&self) -> GpuSlice<'_, u32> {
        self.order.as_slice()
    }
}

/// Turns the counts of cells into their starts, and returns the points cell by cell, rising within each. Unless cells `may_crowd`,
/// it takes the quicker way, whose time grows with the square of their counts.
pub(super) fn sort_tickets(
    tickets: &GpuVec<Ticket>,
    counts: &mut GpuVec<u32>,
    may_crowd: bool,
) -> Result<GpuVec<u32>> {
    exclusive_scan(&mut *counts, Add)?;
    if may_crowd {
        return argsort(tickets.fields()[0]);
    }
    let (mut arrivals, mut order) =
        (unspecified::<u32>(tickets, tickets.len())?, unspecified(tickets, tickets.len())?);
    place(tickets, &*counts, &mut arrivals)?;
    rank(tickets, &*counts, &arrivals, &mut order).map(|()| order)
}

impl<R: Real, const D: usize> ToKernel<fn(Cells<R, D>)> for &CellList<R, D> {
    fn to_kernel(self) -> impl Argument<Self::Parameter> {
        CellsArguments { lattice: self.lattice, starts: &self.starts, order: &self.order }
    }
}

impl<R: Real, const D: usize> Lend for CellList<R, D> {
    fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) {
        self.starts.lend(loan);
        self.order.lend(loan);
    }
}
