//! Finds the neighbours of one point. Testing candidates and writing those that pass are separate loops, so
//! that the threads of a warp stay together in each, and the CPU has few branches to foresee.

use super::{domain::Domain, hashed::Hashed, nearby::Cells, neighbors::Quad};
use crate::tuning::{BACKLOG, HELD, STRETCH, STRIDE, hold, pack_bits};
use gpu_layout::{Parameter, prelude::*};

/// A copy of the points that is searched has this many to spare at its end.
pub const SPARE: usize = u32::BITS as usize;

#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn sort_inside<R: Real, const D: usize>(
    sorted: &mut [R; D],
    index: &u32,
    points: View<Whole<[R; D]>>,
    domain: Domain<R, D>,
) {
    *sorted = domain.wrap(points.at(*index as usize).0).0;
}

/// A cell list, with a copy of the points in its order.
#[derive(Clone, Copy, Parameter)]
pub struct Candidates<'a, R: Real, const D: usize> {
    pub cells: Cells<'a, R, D>,
    pub sorted: View<'a, [R; D]>,
}

impl<R: Real, const D: usize> Candidates<'_, R, D> {
    /// Calls `visit` with each stretch that a point has to search, and a bit for each of its points that is within reach. `share` is
    /// the part of the search to do, and the number of parts.
    #[inline(always)]
    pub fn for_each_mask(&self, point: [R; D], share: [i32; 2], mut visit: impl FnMut(Stretch, u32)) {
        let (Cells { lattice, starts, .. }, here) = (self.cells, self.cells.lattice.domain().wrap(point).0);
        let (mut backlog, mut waiting) = ([Stretch::default(); BACKLOG], 0);
        lattice.search(
            point,
            starts,
            share,
            #[inline(always)]
            |run, is_direct| {
                // Both tests give the same answer. The lanes of a shared search would lose more by taking both than they gain.
                let (mut first, end, is_direct) =
                    (run.start as u32, run.end as u32, is_direct && share[1] == 1);
                while first < end {
                    let len = (end - first).min(STRETCH);
                    backlog[waiting % BACKLOG] = Stretch { first, len, is_direct };
                    (first, waiting) = (first + len, (waiting + 1) % BACKLOG);
                    if waiting == 0 {
                        self.test(here, &backlog, &mut visit);
                    }
                }
            },
        );
        if const { BACKLOG > 1 } {
            self.test(here, &backlog[..waiting], &mut visit);
        }
    }

    #[inline(always)]
    fn test(&self, here: [R; D], stretches: &[Stretch], visit: &mut impl FnMut(Stretch, u32)) {
        let (lattice, mut masks) = (self.cells.lattice, [0; BACKLOG]);
        for (&Stretch { first, len, is_direct }, mask) in stretches.iter().zip(&mut masks) {
            *mask = if is_direct {
                passing::<_, STRIDE>(
                    self.sorted,
                    first,
                    len,
                    #[inline(always)]
                    |there| lattice.reaches_directly(here, there),
                )
            } else {
                passing::<_, STRIDE>(
                    self.sorted,
                    first,
                    len,
                    #[inline(always)]
                    |there| lattice.reaches(here, there),
                )
            };
        }
        for (&stretch, &mask) in stretches.iter().zip(&masks) {
            visit(stretch, mask);
        }
    }

    /// The indices of a stretch's points.
    #[inline(always)]
    pub fn indices(&self, Stretch { first, len, .. }: Stretch) -> View<'_, u32> {
        self.cells.order.slice(first as usize..first as usize + len as usize)
    }
}

/// Consecutive places in a cell list.
#[derive(Clone, Copy, Default)]
pub struct Stretch {
    first: u32,
    len: u32,
    /// Whether those within reach are so without crossing a boundary.
    is_direct: bool,
}

#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>, block = 128, resident = 8)]
pub fn search<R: Real, const D: usize>(
    count: &mut u32,
    #[column] mut quads: ViewMut<Quad>,
    point: &Whole<[R; D]>,
    #[index] i: usize,
    candidates: Candidates<R, D>,
    longest: AtomicView<u32>,
) {
    let mut writer = Writer::new(
        [i as u32, candidates.cells.order.len() as u32],
        #[inline(always)]
        |row, quad| {
            if row < quads.len() {
                quads.set(row, quad);
            }
        },
    );
    candidates.for_each_mask(
        point.0,
        [0, 1],
        #[inline(always)]
        // SAFETY: a mask has bits for its indices only.
        |stretch, mask| unsafe { writer.add(mask, candidates.indices(stretch)) },
    );
    *count = writer.finish(longest);
}

/// The search for cells that are too loose. It takes the points in the order of the table, so that the threads of a warp read
/// the same memory. `counts` must start as `u32::MAX`.
#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>, block = 128)]
pub fn search_hashed<R: Real, const D: usize>(
    &own: &u32,
    #[index] place: usize,
    table: Hashed<R, D>,
    counts: AtomicView<u32>,
    quads: UnsafeView<Quad, [usize; 2]>,
    longest: AtomicView<u32>,
) {
    if own as usize >= counts.len() || counts.swap(own as usize, 0) != u32::MAX {
        return;
    }
    // SAFETY: only one invocation has found the count unclaimed, and it writes that point's column alone.
    let mut quads = unsafe { quads.assume_exclusive() };
    let mut writer = Writer::new(
        [own, table.marks.len() as u32],
        #[inline(always)]
        |row, quad| {
            if row < quads.extent()[1] {
                quads.set([own as usize, row], quad);
            }
        },
    );
    table.search(
        table.balls.at(place).0,
        0,
        #[inline(always)]
        |other| writer.push(other, other != own),
    );
    counts.store(own as usize, writer.finish(longest));
}

/// A bit for each of the `len` points from `first` on, from 1 to 32, that passes.
#[inline(always)]
pub fn passing<P: GpuLayout, const STRIDE: usize>(
    points: View<P>,
    first: u32,
    len: u32,
    test: impl Fn(P) -> bool,
) -> u32 {
    let points = points.slice(first as usize..first as usize + (len as usize).next_multiple_of(STRIDE));
    let mask = pack_bits::<STRIDE>(
        len,
        #[inline(always)]
        // SAFETY: callers stay within whole strides of `len`.
        |k| u32::from(test(unsafe { points.get_unchecked(k) })),
    );
    mask & u32::MAX >> (u32::BITS - len)
}

/// Gathers a point's neighbours into quads.
struct Writer<F> {
    /// Stores a quad, given a row of the point's column, which may be past the end.
    write: F,
    own: u32,
    /// The last point. No index beyond it may get into a list, even if the kernels that sorted the points were skipped.
    last: u32,
    total: u32,
    held: [u32; HELD],
}

impl<F: FnMut(usize, Quad)> Writer<F> {
    #[inline(always)]
    fn new([own, points]: [u32; 2], write: F) -> Self {
        Self { write, own, last: points.saturating_sub(1), total: 0, held: [0; HELD] }
    }

    /// Adds the indices that have a bit in `mask`, which must all be there, except the point's own.
    #[inline(always)]
    unsafe fn add(&mut self, mut mask: u32, indices: View<u32>) {
        // SAFETY: the caller's promise.
        let lowest = |mask: u32| unsafe { indices.get_unchecked(mask.trailing_zeros() as usize) };
        let mut next = if mask != 0 { lowest(mask) } else { 0 };
        while mask != 0 {
            let index = next;
            mask &= mask - 1;
            // The load has the time of a push to arrive.
            next = lowest(mask | 1 << (indices.len() - 1));
            self.push(index, index != self.own);
        }
    }

    #[inline(always)]
    fn push(&mut self, index: u32, counts: bool) {
        hold(&mut self.held, self.total, index.min(self.last), counts);
        self.total += u32::from(counts);
        if counts && (self.total as usize).is_multiple_of(HELD) {
            self.store(HELD);
        }
    }

    /// Stores the last `len` indices, which start `held`.
    #[inline(always)]
    fn store(&mut self, len: usize) {
        let first = (self.total as usize - len) / 4;
        for (k, &quad) in self.held[..len].as_chunks().0.iter().enumerate() {
            (self.write)(first + k, Whole(quad));
        }
    }

    /// Pads the last quad, and returns the count, which it also takes into the longest.
    #[inline(always)]
    fn finish(mut self, longest: AtomicView<u32>) -> u32 {
        let count = self.total;
        (count..count.next_multiple_of(4)).for_each(|_| self.push(self.own, true));
        if HELD > 4 {
            self.store(self.total as usize % HELD);
        }
        if count > longest.load(0) {
            longest.fetch_max(0, count);
        }
        count
    }
}
