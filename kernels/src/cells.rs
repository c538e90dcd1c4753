//! Sorts points into cells.

use crate::Domain;
use gpu_layout::prelude::*;

#[cfg(not(target_os = "cuda"))]
use gpu_layout::{Error, Layout, Records, Result};

/// A domain cut into cells, numbered with `x` fastest.
#[derive(Clone, Copy, Debug, GpuLayout)]
pub(crate) struct Lattice<R, const D: usize> {
    pub domain: Domain<R, D>,
    /// 1 in the dimensions that the domain lacks.
    pub cells: [u32; 3],
    cells_per_length: [R; D],
}

impl<R: Real, const D: usize> Lattice<R, D> {
    /// A point beyond an open side belongs to the cell at that side.
    #[inline(always)]
    pub fn cell_of(&self, point: [R; D]) -> [u32; 3] {
        let (inside, mut cell) = (self.domain.wrap(point).0, [0; 3]);
        for k in 0..D {
            let along = ((inside[k] - self.domain.low()[k]) * self.cells_per_length[k]).to_i32();
            cell[k] = (along.max(0) as u32).min(self.cells[k] - 1);
        }
        cell
    }

    #[inline(always)]
    pub fn number(&self, [x, y, z]: [u32; 3]) -> usize {
        (x + self.cells[0] * (y + self.cells[1] * z)) as usize
    }
}

/// A point's cell, and its place there in order of arrival.
type Ticket = (u32, u32);

#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
fn count<R: Real, const D: usize>(
    ticket: &mut Ticket,
    point: &Whole<[R; D]>,
    lattice: Lattice<R, D>,
    counts: AtomicView<u32>,
) {
    let cell = lattice.number(lattice.cell_of(point.0));
    *ticket = (cell as u32, counts.fetch_add(cell, 1));
}

#[kernel]
fn place(&(cell, arrival): &Ticket, #[index] i: usize, starts: View<u32>, arrivals: AtomicView<u32>) {
    arrivals.store((starts.at(cell as usize) + arrival) as usize, i as u32);
}

/// The order of arrival varies from run to run, so each cell's points are ranked by index.
#[kernel]
fn rank(
    &(cell, _): &Ticket,
    #[index] i: usize,
    starts: View<u32>,
    arrivals: View<u32>,
    order: AtomicView<u32>,
) {
    let members = starts.at(cell as usize) as usize..starts.at(cell as usize + 1) as usize;
    let earlier = arrivals.slice(members.clone()).iter().filter(|&other| other < i as u32).count();
    order.store(members.start + earlier, i as u32);
}

#[kernel]
fn identity(order: &mut u32, #[index] i: usize) {
    *order = i as u32;
}

/// Points sorted into cells that are at least `reach` wide, in an order that is the same on every run.
///
/// `R` is `f32` or `f64`, and `D` is 2 or 3. A cell's points cost time in proportion to their number squared.
#[cfg(not(target_os = "cuda"))]
#[derive(Debug)]
pub struct CellList<R: Real, const D: usize = 3> {
    pub(crate) lattice: Lattice<R, D>,
    pub(crate) reach: R,
    pub(crate) starts: GpuVec<u32>,
    pub(crate) order: GpuVec<u32>,
    /// The points in that order.
    pub(crate) sorted: GpuVec<Whole<[R; D]>>,
    tickets: GpuVec<Ticket>,
    arrivals: GpuVec<u32>,
}

#[cfg(not(target_os = "cuda"))]
impl<R: Real, const D: usize> CellList<R, D> {
    /// The most points that a list takes.
    pub const MAX_POINTS: usize = i32::MAX as usize;

    /// An empty list, for finding the points within `reach` of each other.
    pub fn new(device: &Device, domain: Domain<R, D>, reach: R) -> Result<Self> {
        const { assert!(D == 2 || D == 3, "a cell list has 2 or 3 dimensions") };
        let positive = |length: R| length > R::ZERO && length.is_finite();
        if !positive(reach)
            || !domain.side().into_iter().all(positive)
            || !domain.low().into_iter().all(R::is_finite)
        {
            return Err(Error::Invalid(format!(
                "a cell list needs a finite box and reach above zero, not {domain:?} and {reach}"
            )));
        }
        Ok(Self {
            lattice: Lattice::new(domain, reach, 0),
            reach,
            starts: GpuVec::filled(device, 2, 0)?,
            order: GpuVec::new(device),
            sorted: GpuVec::new(device),
            tickets: GpuVec::new(device),
            arrivals: GpuVec::new(device),
        })
    }

    /// Sorts these points into the cells. It does not wait for the device.
    pub fn build(&mut self, points: impl Records<Item = Whole<[R; D]>, Index = usize>) -> Result<()> {
        let points = points.into_slice();
        let len = points.len();
        if len > Self::MAX_POINTS {
            return Err(Error::TooLarge {
                what: format!("a cell list of {len} points"),
                limit: Self::MAX_POINTS,
            });
        }
        self.lattice = Lattice::new(self.lattice.domain, self.reach, len);
        self.tickets.resize(len, (0, 0))?;
        self.arrivals.resize(len, 0)?;
        self.order.resize(len, 0)?;
        self.sorted.resize(len, Whole([R::ZERO; D]))?;
        self.starts.clear();
        self.starts.resize(self.lattice.cells.iter().product::<u32>() as usize + 1, 0)?;

        count(&mut self.tickets, points, self.lattice, &mut self.starts)?;
        crate::scan::counts_to_offsets(&mut self.starts)?;
        place(&self.tickets, &self.starts, &mut self.arrivals)?;
        rank(&self.tickets, &self.starts, &self.arrivals, &mut self.order)?;
        self.sorted.as_mut_slice().gather_clamped(points, &self.order)
    }

    /// Moves the records that the points came from into the order of the cells, so that neighbours in space
    /// are close in memory. The list then describes the moved records.
    pub fn reorder<T: GpuLayout, L: Layout>(&mut self, records: &mut GpuVec<T, L>) -> Result<()> {
        let before = records.try_clone()?;
        records.as_mut_slice().gather_clamped(&before, &self.order)?;
        identity(&mut self.order)
    }

    /// The number of cells along each axis.
    pub fn cells(&self) -> [usize; D] {
        std::array::from_fn(|k| self.lattice.cells[k] as usize)
    }

    /// Where each cell starts in [`order`](Self::order), with `x` fastest, and then where the last one ends.
    pub fn starts(&self) -> GpuSlice<'_, u32> {
        self.starts.as_slice()
    }

    /// The indices of the points, cell by cell, and rising within a cell.
    pub fn order(&self) -> GpuSlice<'_, u32> {
        self.order.as_slice()
    }
}

#[cfg(not(target_os = "cuda"))]
impl<R: Real, const D: usize> Lattice<R, D> {
    /// Cells as small as `reach` allows, but no more of them than points, so a nearly empty box stays cheap.
    fn new(domain: Domain<R, D>, reach: R, points: usize) -> Self {
        let mut cells = [1_u32; 3];
        for (k, cells) in cells.iter_mut().enumerate().take(D) {
            let (low, side) = (domain.low()[k].to_f64(), domain.side()[k].to_f64());
            // Rounding moves a point by less than this, and must not put a neighbour two cells away.
            let slack = 8.0 * R::EPSILON.to_f64() * (low.abs() + side);
            *cells = ((side / (reach.to_f64() + slack)) as u32).clamp(1, 1 << 20);
        }
        while cells.iter().map(|&count| count as usize).product::<usize>() > points.max(1) {
            let most = cells.iter_mut().max().expect("there are three");
            *most -= most.div_ceil(8);
        }
        Self {
            domain,
            cells,
            cells_per_length: std::array::from_fn(|k| R::from_i32(cells[k] as i32) / domain.side()[k]),
        }
    }
}
