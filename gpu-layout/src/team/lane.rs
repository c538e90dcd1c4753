//! What differs from lane to lane, and so can only be seen inside a phase.

use super::exec::{self, Lanes, WARP};
use core::{fmt, marker::PhantomData, ops::Index};

/// The thread that a phase's closure is running as. It cannot leave the closure.
///
/// [`Team`](super::Team) has an example.
#[derive(Clone, Copy, Debug)]
pub struct Lane<'p> {
    index: usize,
    phase: PhantomData<fn(&'p ()) -> &'p ()>,
}

impl Lane<'_> {
    #[inline(always)]
    pub(super) const fn new(index: usize) -> Self {
        Self { index, phase: PhantomData }
    }

    /// Returns the lane's index within its team: CUDA's `threadIdx.x`.
    #[inline(always)]
    #[doc(alias = "threadIdx")]
    pub const fn index(self) -> usize {
        self.index
    }
}

/// A value that each lane keeps between phases: on a GPU, in registers. A lane reads its own as `values[lane]`.
///
/// [`Team::shuffle`](super::Team::shuffle) has an example.
#[derive(Clone)]
pub struct PerLane<T>(pub(super) Lanes<T>);

impl<T> Index<Lane<'_>> for PerLane<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, lane: Lane) -> &T {
        exec::own(&self.0, lane.index)
    }
}

impl<T> fmt::Debug for PerLane<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PerLane")
    }
}

/// Some of the lanes of one warp, as [`Team::match_any`](super::Team::match_any) finds them. Its methods take a lane
/// of that warp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaneSet(pub(super) u32);

impl LaneSet {
    /// Returns the number of lanes in the set.
    #[inline(always)]
    pub const fn count(self) -> u32 {
        self.0.count_ones()
    }

    /// Returns how many lanes of the set come before `lane`.
    #[inline(always)]
    pub const fn count_before(self, lane: Lane) -> u32 {
        (self.0 & ((1 << (lane.index % WARP)) - 1)).count_ones()
    }

    /// Returns whether `lane` is the last lane of the set. This picks one lane to act for all.
    #[inline(always)]
    pub const fn ends_with(self, lane: Lane) -> bool {
        self.0 >> (lane.index % WARP) == 1
    }
}

/// A parameter that only a phase may use, because its operations give each lane another result.
///
/// Without it one block could return early and leave the rest at a barrier, so this does not compile:
///
/// ```compile_fail,E0080
/// use gpu_layout::{prelude::*, team::*};
///
/// #[kernel]
/// fn the_first_block_returns(grid: Grid, tickets: AtomicView<u32>) {
///     if tickets.fetch_add(0, 1) != 0 {
///         grid.barrier();
///     }
/// }
/// ```
///
/// Wrap the parameter, and unwrap it inside a phase:
///
/// ```
/// use gpu_layout::{prelude::*, team::*};
///
/// #[kernel(block = 32)]
/// fn count_lanes(team: Team, count: InPhase<AtomicView<u32>>) {
///     team.phase(|lane| count.get(lane).add(0, 1));
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let mut count: GpuVec<u32> = GpuVec::filled(&Device::cpu(), 1, 0)?;
/// count_lanes(Teams::new(3), &mut count)?;
/// assert_eq!(count.get(0)?, 96);
/// # Ok(()) }
/// ```
#[derive(Clone, Copy)]
pub struct InPhase<P>(pub(crate) P);

impl<P: Copy> InPhase<P> {
    /// Returns the wrapped parameter. Only a phase has the [`Lane`] that this takes.
    #[inline(always)]
    pub const fn get(&self, _: Lane) -> P {
        self.0
    }
}

impl<P> fmt::Debug for InPhase<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("InPhase")
    }
}
