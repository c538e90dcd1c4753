//! A domain cut into cells, and the search through those near a point.

use super::{domain::Domain, is_finite};
use core::ops::Range;
use gpu_layout::prelude::*;

/// The grid of cells of a [`CellList`](crate::CellList), for a kernel to take by value. The cells are numbered with `x`
/// fastest. The *reach* is the list's search radius.
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::{CellList, Domain, Lattice};
///
/// /// `points` have been through `CellList::reorder`. Each counts itself too.
/// #[kernel]
/// fn crowd(count: &mut u32, #[index] i: usize, points: View<[f32; 3]>, lattice: Lattice<f32>, starts: View<u32>) {
///     lattice.for_each_run(points.at(i), starts, |run| {
///         *count += points.slice(run).iter().filter(|&other| lattice.reaches(points.at(i), other)).count() as u32;
///     });
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let device = Device::cpu();
/// let mut points: GpuVec<_> = GpuVec::from_slice(&device, &[[1.0; 3], [5.0; 3], [1.5; 3]])?;
/// let mut cells = CellList::new(&device, Domain::new([0.0; 3], [8.0; 3], [true; 3]), 1.2)?;
/// let mut counts: GpuVec<u32> = GpuVec::filled(&device, 3, 0)?;
/// cells.build(&points)?;
/// cells.reorder(&mut points)?;
/// crowd(&mut counts, &points, cells.lattice(), cells.starts())?;
/// assert_eq!(counts.to_vec()?, [2, 2, 1]);
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug, GpuLayout)]
pub struct Lattice<R = f32, const D: usize = 3> {
    domain: Domain<R, D>,
    reach: R,
    /// The reach, and what rounding may add to a distance.
    margin: R,
    /// The next three are 1 in the dimensions that the domain lacks.
    cells: [u32; 3],
    cells_per_length: [R; 3],
    width: [R; 3],
}

/// The cells of one axis that come within some distance of a point. On a periodic axis they may lie beyond
/// either end, by less than a period.
struct Span {
    first: i32,
    last: i32,
    /// Whether they are all the cells, whatever their distance.
    is_all: bool,
}

impl<R: Real, const D: usize> Lattice<R, D> {
    /// Returns the box that the cells divide.
    #[inline(always)]
    pub fn domain(&self) -> Domain<R, D> {
        self.domain
    }

    /// Returns the number of cells along each axis.
    pub fn cells(&self) -> [usize; D] {
        core::array::from_fn(|k| self.cells[k] as usize)
    }

    /// Returns the distance within which points are neighbours.
    #[inline(always)]
    pub fn reach(&self) -> R {
        self.reach
    }

    #[inline(always)]
    pub(super) fn reach_squared(&self) -> R {
        self.reach * self.reach
    }

    /// Returns whether the nearest periodic images of two points are closer than the reach.
    #[inline(always)]
    pub fn reaches(&self, a: [R; D], b: [R; D]) -> bool {
        self.domain.separation(a, b).1 < self.reach_squared()
    }

    /// Returns whether two points with no periodic boundary between them are closer than the reach. It is quicker than
    /// `reaches`.
    #[inline(always)]
    pub(super) fn reaches_directly(&self, a: [R; D], b: [R; D]) -> bool {
        Domain::direct_separation(a, b).1 < self.reach_squared()
    }

    /// Returns the number of a point's cell. A point beyond an open side belongs to the cell at that side.
    #[inline(always)]
    pub fn cell_of(&self, point: [R; D]) -> usize {
        let at = self.in_cells(point);
        let along = |k: usize| (at[k].to_i32() as u32).min(self.cells[k] - 1);
        (along(0) + self.cells[0] * (along(1) + self.cells[1] * along(2))) as usize
    }

    /// Calls `visit` with ranges of places in [`CellList::order`](crate::CellList::order), given its
    /// [`starts`](crate::CellList::starts). Together they hold each point within reach once, and some others.
    #[inline(always)]
    pub fn for_each_run(&self, point: [R; D], starts: View<u32>, mut visit: impl FnMut(Range<usize>)) {
        self.search(
            point,
            starts,
            [0, 1],
            #[inline(always)]
            |run, _| visit(run),
        );
    }

    /// Cuts the runs of `for_each_run` into `parts` consecutive shares, and visits one of those. It says of each run whether its
    /// points that are within reach are so without crossing a boundary, once all are inside the box.
    #[inline(always)]
    pub(super) fn search(
        &self,
        point: [R; D],
        starts: View<u32>,
        [part, parts]: [i32; 2],
        mut visit: impl FnMut(Range<usize>, bool),
    ) {
        if !is_finite(point) {
            return;
        }
        let at = self.in_cells(point);
        let (ys, zs) = (self.span(1, at[1], self.margin), self.span(2, at[2], self.margin));
        let gap_squared = |k: usize, span: &Span, cell: i32| {
            let low = R::from_i32(cell);
            let gap = (low - at[k]).max(at[k] - low - R::ONE).max(R::ZERO) * self.width[k];
            if span.is_all { R::ZERO } else { gap * gap }
        };
        let wrapped = |k: usize, cell: i32| {
            let cells = self.cells[k] as i32;
            (if cell < 0 {
                cell + cells
            } else if cell >= cells {
                cell - cells
            } else {
                cell
            }) as u32
        };
        let (across, up) = (ys.last + 1 - ys.first, zs.last + 1 - zs.first);
        let [from, to] = [part, part + 1].map(|part| across * up * part / parts);
        for z in zs.first..zs.last + 1 {
            let before = (z - zs.first) * across;
            let [from, to] =
                if parts == 1 { [0, across] } else { [(from - before).max(0), (to - before).min(across)] };
            for y in ys.first + from..ys.first + to {
                let left = self.margin * self.margin - gap_squared(2, &zs, z) - gap_squared(1, &ys, y);
                if left > R::ZERO {
                    let (xs, cells) = (self.span(0, at[0], left.sqrt()), self.cells[0] as i32);
                    let (own_y, own_z) = (wrapped(1, y), wrapped(2, z));
                    let row = self.cells[0] * (own_y + self.cells[1] * own_z);
                    let start = |x: i32| starts.at((row + x as u32) as usize) as usize;
                    let is_inside = own_y as i32 == y && own_z as i32 == z;
                    // A row of cells is one run of points, and a second where it crosses the boundary.
                    let mut part = (
                        xs.first.max(0),
                        cells.min(xs.last + 1),
                        is_inside && !(xs.is_all | ys.is_all | zs.is_all),
                    );
                    let mut rest =
                        if xs.first < 0 { (xs.first + cells, cells) } else { (0, xs.last + 1 - cells) };
                    loop {
                        visit(start(part.0)..start(part.1), part.2);
                        if rest.0 >= rest.1 {
                            break;
                        }
                        (part, rest) = ((rest.0, rest.1, false), (0, 0));
                    }
                }
            }
        }
    }

    /// A point's place in units of cells, brought inside the box.
    #[inline(always)]
    fn in_cells(&self, point: [R; D]) -> [R; 3] {
        let (inside, mut at) = (self.domain.wrap(point).0, [R::ZERO; 3]);
        for k in 0..D {
            let along = (inside[k] - self.domain.low()[k]) * self.cells_per_length[k];
            at[k] = along.max(R::ZERO).min(R::from_i32(self.cells[k] as i32));
        }
        at
    }

    #[inline(always)]
    fn span(&self, axis: usize, at: R, distance: R) -> Span {
        let cells = self.cells[axis] as i32;
        let radius = (distance * self.cells_per_length[axis]).min(R::from_i32(cells));
        let (first, last) = ((at - radius).floor().to_i32(), (at + radius).to_i32());
        if axis >= D || !self.domain.is_periodic(axis) {
            Span { first: first.clamp(0, cells - 1), last: last.min(cells - 1), is_all: false }
        } else if last - first >= cells {
            Span { first: 0, last: cells - 1, is_all: true }
        } else {
            Span { first, last, is_all: false }
        }
    }
}

impl<R: Real, const D: usize> Lattice<R, D> {
    /// Cells to a reach. Those along `x` cost a search nothing, since a row is one run. More rows mean
    /// fewer points to test, and more loops to enter; the two devices agree best on 15.
    const FINENESS: [f64; 3] = [6.0, 1.0, 2.0];

    /// Cells as fine as that, but no more than two for each point, so that a nearly empty box stays cheap.
    pub(crate) fn new(domain: Domain<R, D>, reach: R, points: usize) -> Self {
        let mut cells = [1_u32; 3];
        for (k, side) in domain.side().into_iter().map(R::to_f64).enumerate() {
            cells[k] = ((Self::FINENESS[k] * side / reach.to_f64()) as u32).clamp(1, 1 << 20);
        }
        while cells.iter().map(|&count| count as usize).product::<usize>() > 2 * points.max(1) {
            let most = cells.iter_mut().max().expect("there are three");
            *most -= most.div_ceil(8);
        }
        let side = |k: usize| if k < D { domain.side()[k] } else { R::ONE };
        Self {
            domain,
            reach,
            margin: domain.widen(reach),
            cells,
            cells_per_length: [0, 1, 2].map(|k| R::from_i32(cells[k] as i32) / side(k)),
            width: [0, 1, 2].map(|k| side(k) / R::from_i32(cells[k] as i32)),
        }
    }

    /// Whether the cells are so large that a cluster could fill one with points that are not neighbours.
    pub(crate) fn is_loose(&self) -> bool {
        (0..D).map(|k| (self.width[k] / self.reach).to_f64()).product::<f64>() > 2.0
    }

    pub(crate) fn for_points(&self, points: usize) -> Self {
        Self::new(self.domain, self.reach, points)
    }
}
