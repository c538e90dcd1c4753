//! Passes totals from earlier tiles to later ones within one launch.
//!
//! The totals form a tree with 32 children to a node. A tile combines the left siblings of each of its
//! ancestors, a warp for each level, and the last tile under a node posts that node. So the order of a sum
//! depends on the tile's number alone, and no tile waits for a long line of others.

use super::{LANES, number};
use core::{marker::PhantomData, ops::Range};
use gpu_layout::{accumulate::Operator, prelude::*, team::*};

/// The count of tiles that have started has a line to itself.
const FIRST_NODE: usize = 16;

/// The memory of a chain, which must start each launch as zeros.
pub type Chain<'a> = InPhase<AtomicView<'a, u64>>;

/// The words of a chain.
pub const fn words<T: GpuLayout>(tiles: usize) -> usize {
    FIRST_NODE + 2 * tiles * AtomicView::words_to_post::<T>()
}

/// The number of this team's tile. Teams take them in order of starting, so waiting for an earlier one ends.
#[inline(always)]
pub fn take_tile(team: &Team, chain: Chain) -> usize {
    // Knowing this, the optimiser writes out the loops over warps in each scan and reduction that follows.
    assert!(team.lanes() == LANES, "a chain needs whole teams");
    team.single(|lane| chain.get(lane).fetch_add(0, 1)) as usize
}

/// One tile's place in the tree.
///
/// # Safety
///
/// For its methods, the chain must have started as zeros, and the tile be the one that the team took.
pub struct ChainNode<'a, T, Op> {
    chain: Chain<'a>,
    tile: usize,
    tiles: usize,
    totals: PhantomData<fn(T, Op)>,
}

/// Earlier tiles go to earlier lanes, since the operator need not commute.
#[inline(always)]
fn level_of(lane: Lane) -> usize {
    (LANES - 1 - number(lane)) / WARP
}

impl<'a, T: GpuLayout, Op: Operator<T>> ChainNode<'a, T, Op> {
    /// Makes the tile's total known, with that of each node which it completes. Call it once, and as early as can
    /// be: what a team does before `total_before` is time for the others to catch up.
    #[inline(always)]
    pub unsafe fn post(team: &Team, chain: Chain<'a>, tile: usize, own: T) -> Self {
        let posted = Self { chain, tile, tiles: team.count(), totals: PhantomData };
        let (mut total, mut level) = (own, 0);
        loop {
            team.map(|lane| {
                if number(lane) == 0 {
                    chain.get(lane).post(posted.node(level, tile >> (5 * level)), total);
                }
            });
            if (tile >> (5 * level)) % WARP != WARP - 1 {
                return posted;
            }
            // SAFETY: the caller's promise.
            let siblings = unsafe { posted.siblings(team, level..level + 1) };
            (total, level) = (Op::combine(siblings, total), level + 1);
        }
    }

    /// The total of the tile before this one, if there is one. It arrives sooner than that of all the earlier tiles.
    #[inline(always)]
    pub unsafe fn previous(&self, team: &Team) -> T {
        team.single(|lane| match self.tile {
            0 => Op::IDENTITY,
            // SAFETY: the caller's promise. Each tile posts its own total once.
            tile => unsafe { self.chain.get(lane).receive(self.node(0, tile - 1)) },
        })
    }

    /// The total of all earlier tiles.
    #[inline(always)]
    pub unsafe fn total_before(&self, team: &Team) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.siblings(team, 0..LANES / WARP) }
    }

    /// Waits for the left siblings of the tile's ancestors on these levels, and combines them.
    #[inline(always)]
    unsafe fn siblings(&self, team: &Team, levels: Range<usize>) -> T {
        let siblings = team.map(|lane| {
            let (level, child) = (level_of(lane), number(lane) % WARP);
            let ancestor = self.tile >> (5 * level);
            if levels.contains(&level) && child < ancestor % WARP {
                // SAFETY: only the last tile under a node posts it.
                unsafe { self.chain.get(lane).receive(self.node(level, ancestor / WARP * WARP + child)) }
            } else {
                Op::IDENTITY
            }
        });
        team.reduce(&siblings, Op::combine)
    }

    /// Each level has half the room of the one below.
    #[inline(always)]
    fn node(&self, level: usize, index: usize) -> usize {
        FIRST_NODE + (2 * self.tiles - ((2 * self.tiles) >> level) + index) * AtomicView::words_to_post::<T>()
    }
}
