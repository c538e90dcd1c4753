//! Finds neighbours where there are too few points to fill a GPU with one thread each. It gives the lists of `search`.
//!
//! A team takes one warp's worth of points, and each of its warps searches a part of the cells around them. The warps first count, and
//! then put their indices in their places in shared memory.

use super::{
    each,
    neighbors::Quad,
    search::{Candidates, Stretch},
};
use gpu_layout::{prelude::*, team::*};

/// The warps of a team. A search has 15 rows of cells in three dimensions.
const PARTS: usize = 16;

/// The length of the tile `staged`, for lists with room for so many. Each point has a column there. Its first row says how many
/// indices it has up to its own, or is 0 if it has not found itself. The indices follow, its own among them.
pub const fn staged_len(room: usize) -> usize {
    (room + 2) * WARP
}

/// What one lane has found.
#[derive(Clone, Copy, Default)]
struct Kept {
    found: u32,
    stretches: u32,
    /// The last two stretches, with their masks.
    last: [(Stretch, u32); 2],
}

impl Kept {
    #[inline(always)]
    fn push(&mut self, stretch: Stretch, mask: u32) {
        if mask != 0 {
            *self = Self {
                found: self.found + mask.count_ones(),
                stretches: self.stretches + 1,
                last: [self.last[1], (stretch, mask)],
            };
        }
    }
}

#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>, block = PARTS * WARP, resident = 2)]
pub fn search_in_parts<R: Real, const D: usize>(
    team: Team,
    mut counts: Chunk<u32>,
    quads: UnsafeView<Quad, [usize; 2]>,
    points: View<Whole<[R; D]>>,
    candidates: Candidates<R, D>,
    #[shared(PARTS * WARP)] mut found: Tile<u32>,
    mut staged: Tile<u32>,
    longest: InPhase<AtomicView<u32>>,
) {
    let (first, lanes) = (team.index() * WARP, team.lanes());
    let place = |lane: Lane| (lane.index() % WARP, lane.index() / WARP % PARTS);
    let point =
        |column: usize| points.get(first + column).map_or([R::from_f64(f64::NAN); D], |point| point.0);
    // A part is nearly always one stretch or two, whose masks then serve the second time too.
    let parts = team.map(
        #[inline(always)]
        |lane| {
            let ((column, part), mut kept) = (place(lane), Kept::default());
            candidates.for_each_mask(point(column), [part as i32, PARTS as i32], |stretch, mask| {
                kept.push(stretch, mask)
            });
            kept
        },
    );
    team.write(&mut found, |lane, _, found| *found = parts[lane].found);
    let found = found.view();
    let found_in = |parts: usize, column: usize| {
        (0..PARTS).map(|part| if part < parts { found.at(part * WARP + column) } else { 0 }).sum::<u32>()
    };
    team.write_atomically(
        &mut staged,
        #[inline(always)]
        |lane, staged| {
            let (column, part) = place(lane);
            let mut row = found_in(part, column);
            let mut stage = |stretch, mut mask: u32| {
                let (indices, last) = (candidates.indices(stretch), candidates.cells.order.len() as u32 - 1);
                while mask != 0 {
                    let index = indices.at(mask.trailing_zeros() as usize).min(last);
                    (row, mask) = (row + 1, mask & (mask - 1));
                    if index as usize == first + column {
                        staged.store(column, row);
                    }
                    if row as usize * WARP + column < staged.len() {
                        staged.store(row as usize * WARP + column, index);
                    }
                }
            };
            match parts[lane] {
                Kept { stretches: ..=2, last: [older, newer], .. } => {
                    stage(older.0, older.1);
                    stage(newer.0, newer.1);
                }
                _ => candidates.for_each_mask(point(column), [part as i32, PARTS as i32], stage),
            }
        },
    );
    let staged = staged.view();
    let count_of = |column: usize| found_in(PARTS, column) - u32::from(staged.at(column) != 0);
    team.map(
        #[inline(always)]
        |lane| {
            let (column, mut row) = (lane.index() % WARP, lane.index() / WARP);
            let (count, before_own) = (count_of(column) as usize, staged.at(column).wrapping_sub(1) as usize);
            while 4 * row < count && row < quads.extent()[1] {
                let index = |k: usize| match k < count {
                    true => staged.at((k + 1 + usize::from(k >= before_own)) * WARP + column),
                    false => (first + column) as u32,
                };
                // SAFETY: each column has one team, and there each of its rows has one lane.
                unsafe { quads.assume_exclusive() }
                    .set([first + column, row], Whole(each(|n| index(4 * row + n))));
                row += lanes / WARP;
            }
        },
    );
    team.write(&mut counts, |lane, column, count| {
        *count = count_of(column);
        if *count > longest.get(lane).load(0) {
            longest.get(lane).fetch_max(0, *count);
        }
    });
}
