//! Each point's neighbours.

use super::{
    checks::expect_len,
    hashed::HashedCells,
    points::Points,
    scratch::{unspecified, zeros},
};
use crate::{
    CellList, Domain, Neighbors, Pairs, Quad,
    device::neighbors::NeighborsArguments,
    device::pairs::PairsArguments,
    device::search::{CandidatesArguments, SPARE, search, search_hashed, sort_inside},
    device::shared_search::{search_in_parts, staged_len},
};
use gpu_layout::{
    Argument, Error, Lend, Loan, Records, Result, ToKernel, Vector,
    prelude::*,
    profile,
    team::{Teams, WARP},
};

const QUADS_TO_A_LINE: usize = 128 / size_of::<Quad>();

/// Up to this many points leave most of a GPU idle, if each has one thread.
const FEW_POINTS: usize = 16_000;

/// The longest lists that a team (a thread block) keeps in the shared memory of every card.
const MOST_SHARED_ROOM: usize = 320;

/// A Verlet list: for each point, the indices of all others within the *reach* of it, which is the search radius of a
/// [`CellList`]. Their order is the same on every run. Distances are between the nearest periodic images, after
/// [`Domain::wrap`](crate::Domain::wrap), so each neighbour is listed once.
///
/// A kernel takes it, by `&`, as [`Neighbors`], or takes its [`pairs`](Self::pairs). Every point has the same room, at 4 bytes for each
/// neighbour, from the allocator of the points. A build takes time in proportion to the points and the pairs, however the points
/// cluster in the box. A point that is not finite has no neighbours.
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::{CellList, Domain, NeighborList};
///
/// let (device, domain) = (Device::best()?, Domain::new([0.0; 3], [8.0; 3], [true; 3]));
/// let points: GpuVec<[f32; 3]> = GpuVec::from_slice(&device, &[[0.25, 1.0, 1.0], [4.0; 3], [7.75, 1.0, 1.0]])?;
/// let (mut cells, mut list) = (CellList::new(&device, domain, 1.2)?, NeighborList::new(&device)?);
/// cells.build(&points)?;
/// list.build(&cells, &points)?;
/// assert_eq!(list.counts().to_vec()?, [1, 0, 1]); // The first and the last meet across the periodic side.
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[derive(Debug)]
#[doc(alias = "VerletList")]
pub struct NeighborList {
    /// The quads that a count covers hold only indices of the points that were searched, which `Pairs` relies on. A search writes
    /// each count after its quads, and the counts start as zeros whenever the number of points changes.
    counts: GpuVec<u32>,
    /// The indices in fours, with a column for each point. There may be more columns than points.
    quads: GpuArray2<Quad>,
    /// The number of points that were searched, ghosts included, and how far.
    searched: (usize, f64),
}

impl NeighborList {
    /// Makes an empty list.
    pub fn new(device: &Device) -> Result<Self> {
        let quads = GpuArray2::filled(device, [0, 0], Whole([0; 4]))?;
        Ok(Self { counts: GpuVec::new(device), quads, searched: (0, f64::INFINITY) })
    }

    /// Finds the neighbours of the points that `cells` was built from, growing as needed, and returns the most
    /// that any has. It waits for the device, to learn that.
    pub fn build<R: Real, const D: usize>(
        &mut self,
        cells: &CellList<R, D>,
        points: impl Records<Item: Vector<R, D>, Index = usize>,
    ) -> Result<usize> {
        let _call = profile::algorithm("NeighborList::build");
        let points = points.into_slice();
        self.build_with_ghosts(cells, points, points.len())
    }

    /// Finds the neighbours of the first `owned` points, growing as needed, and returns the most that any has. The other points
    /// are *ghosts*, such as copies from other ranks: they can be neighbours, and get no list of their own. It waits for the
    /// device. [`Bricks`](crate::Bricks) has an example.
    pub fn build_with_ghosts<R: Real, const D: usize>(
        &mut self,
        cells: &CellList<R, D>,
        points: impl Records<Item: Vector<R, D>, Index = usize>,
        owned: usize,
    ) -> Result<usize> {
        let _call = profile::algorithm("NeighborList::build_with_ghosts");
        let points = Points::new(points)?;
        let points = points.as_slice();
        loop {
            let longest = self.search(cells, points, owned)?.get(0)? as usize;
            if longest <= self.room() {
                return Ok(longest);
            }
            // A first list is often of a lattice, where all points have the average.
            let room = longest + longest / if self.room() == 0 { 4 } else { 16 };
            self.allocate(points, [self.quads.extent()[0], room.div_ceil(4)])?;
        }
    }

    /// Finds the neighbours of the points that `cells` was built from, within the [`room`](Self::room) that each point has
    /// already. It does not wait for the device. A kernel that later meets a point with too little room panics.
    pub fn refill<R: Real, const D: usize>(
        &mut self,
        cells: &CellList<R, D>,
        points: impl Records<Item: Vector<R, D>, Index = usize>,
    ) -> Result<()> {
        let _call = profile::algorithm("NeighborList::refill");
        let points = Points::new(points)?;
        self.search(cells, points.as_slice(), points.as_slice().len()).map(drop)
    }

    /// Returns the largest count, on the device.
    fn search<R: Real, const D: usize>(
        &mut self,
        cells: &CellList<R, D>,
        points: GpuSlice<Whole<[R; D]>>,
        len: usize,
    ) -> Result<GpuVec<u32>> {
        self.search_sharing(
            cells,
            points,
            len,
            if points.device().lockstep_threads() > 1 { FEW_POINTS } else { 0 },
        )
    }

    /// Several threads share each point's search if there are no more points than `shared_up_to`.
    fn search_sharing<R: Real, const D: usize>(
        &mut self,
        cells: &CellList<R, D>,
        points: GpuSlice<Whole<[R; D]>>,
        len: usize,
        shared_up_to: usize,
    ) -> Result<GpuVec<u32>> {
        let (all, owned, [width, rows]) = (points.len(), points.slice(..len)?, self.quads.extent());
        expect_len("points in the cell list", cells.order().len(), all)?;
        if len > width {
            self.allocate(points, [if width == 0 { len } else { len + len / 16 }, rows])?;
        }
        if [all, len] != [self.searched.0, self.counts.len()] {
            // This also ends the recordings that hold the old number of points.
            self.counts.clear();
            self.counts.resize(len, 0)?;
        }

        let (lattice, order, mut longest) = (cells.lattice(), cells.order(), zeros(points, 1)?);
        self.searched = (all, lattice.reach().to_f64());
        let quads = self.quads.as_mut_slice().window([0, 0], [len, rows])?;
        if lattice.is_loose() {
            let table = HashedCells::of_points(points, lattice.domain(), lattice.reach())?;
            self.counts.fill(u32::MAX)?;
            return search_hashed::<R, D>(table.order(), &table, &mut self.counts, quads, &mut longest)
                .map(|()| longest);
        }
        let mut sorted = unspecified::<[R; D]>(points, all + SPARE)?;
        sort_inside(sorted.slice_mut(..all)?, order, points, lattice.domain())?;
        let candidates = CandidatesArguments { cells, sorted: &sorted };
        if len <= shared_up_to && 4 * rows <= MOST_SHARED_ROOM {
            let (teams, staged) = (Teams::covering(len, WARP), staged_len(4 * rows));
            search_in_parts::<R, D>(teams, &mut self.counts, quads, owned, candidates, staged, &mut longest)?;
        } else {
            search::<R, D>(&mut self.counts, quads, owned, candidates, &mut longest)?;
        }
        Ok(longest)
    }

    fn allocate<T: GpuLayout>(&mut self, beside: GpuSlice<T>, [width, rows]: [usize; 2]) -> Result<()> {
        // An odd number of lines to a row keeps a point's quads from competing for one set of a cache.
        let width = (width.div_ceil(QUADS_TO_A_LINE) | 1) * QUADS_TO_A_LINE;
        let array = |extent| GpuArray2::filled_in(beside.device(), extent, Whole([0; 4]), beside.allocator());
        // The old array goes first, so that the two need not fit together.
        self.quads = array([width, 0])?;
        // The counts live as long as the quads, so a recording that writes one needs both.
        self.counts = GpuVec::with_capacity_beside(beside, width)?;
        self.quads = array([width, rows])?;
        Ok(())
    }

    /// Returns the argument for a kernel's [`Pairs`]: each point with those of its neighbours that are now closer than `cutoff`,
    /// by their nearest images in `domain`.
    ///
    /// The points may have moved since the list was built. No pair is missed while none has moved by more than half of what
    /// the list's reach has beyond the cutoff. It fails if the cutoff is beyond the reach, or if the number of points has changed.
    pub fn pairs<'a, V: Vector<R, D>, R: Real, const D: usize>(
        &'a self,
        points: impl Records<Item = V, Index = usize> + 'a,
        domain: Domain<R, D>,
        cutoff: R,
    ) -> Result<impl Argument<fn(Pairs<V, R, D>)>> {
        let (points, (len, reach)) = (points.into_slice(), self.searched);
        if !(0.0..=reach).contains(&cutoff.to_f64()) {
            let reach = R::from_f64(reach);
            return Err(Error::Invalid(format!(
                "a cutoff must be from 0 to the list's reach of {reach}, not {cutoff}"
            )));
        } else if points.len() != len {
            let found = points.len();
            return Err(Error::LengthMismatch(format!(
                "the list was built from {len} points, and there are {found}"
            )));
        }
        Ok(PairsArguments {
            neighbors: self,
            points,
            domain,
            cutoff_squared: cutoff * cutoff,
            reach: R::from_f64(reach),
        })
    }

    /// Returns the lists of the first `len` points, as the [`Neighbors`] of a kernel that runs over no more than those.
    pub fn first(&self, len: usize) -> Result<impl Argument<fn(Neighbors)>> {
        let quads = self.quads().window([0, 0], [len, self.quads.extent()[1]])?;
        Ok(NeighborsArguments { count: self.counts.slice(..len)?, quads })
    }

    /// Returns how many neighbours each point has room for.
    pub fn room(&self) -> usize {
        4 * self.quads.extent()[1]
    }

    /// Returns how many neighbours each point has.
    pub fn counts(&self) -> GpuSlice<'_, u32> {
        self.counts.as_slice()
    }

    /// Returns the lists as they are stored: a 2-D array of [`Quad`]s, which hold four indices each. Column `i` starts with the
    /// neighbours of point `i`.
    pub fn quads(&self) -> GpuSlice<'_, Quad, [usize; 2]> {
        let extent = [self.counts.len(), self.quads.extent()[1]];
        self.quads.as_slice().window([0, 0], extent).expect("there is a column for each count")
    }
}

impl ToKernel<fn(Neighbors)> for &NeighborList {
    fn to_kernel(self) -> impl Argument<Self::Parameter> {
        NeighborsArguments { count: self.counts(), quads: self.quads() }
    }
}

impl Lend for NeighborList {
    fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) {
        self.counts.lend(loan);
        self.quads.lend(loan);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use gpu_layout::random::Random;

    /// The suite reaches the shared search only where there is a GPU.
    #[test]
    fn a_shared_search_gives_the_same_lists_with_any_room() -> Result<()> {
        let (device, mut random) = (Device::cpu(), Random::new(1, 0, 0));
        let mut host =
            Vec::from_iter((0..700).map(|_| Whole([(); 3].map(|()| 9.0 * random.uniform::<f32>()))));
        host[40].0[1] = f32::NAN;
        let points: GpuVec<_> = GpuVec::from_slice(&device, &host)?;
        for (reach, periodic) in [(2.5, [true; 3]), (4.0, [true, false, true])] {
            let mut cells = CellList::new(&device, Domain::new([0.0; 3], [9.0; 3], periodic), reach)?;
            cells.build(&points)?;
            for (owned, rows) in [(700, 0), (700, 5), (700, 80), (45, 80)] {
                let lists = |shared_up_to| {
                    let mut list = NeighborList::new(&device)?;
                    list.allocate(points.as_slice(), [owned, rows])?;
                    let longest =
                        list.search_sharing(&cells, points.as_slice(), owned, shared_up_to)?.get(0)?;
                    Ok::<_, Error>((longest, list.counts.to_vec()?, list.quads().to_vec()?))
                };
                let alone = lists(0)?;
                assert!(alone.0 > 20 && lists(usize::MAX)? == alone, "{reach} {owned} {rows}");
            }
        }
        Ok(())
    }
}
