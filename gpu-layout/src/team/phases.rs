//! A team, and the ways to run a closure on each of its lanes.

use super::{Lane, PerLane, Tile, exec};
use crate::{AtomicView, GpuLayout, ViewMut};
use core::marker::PhantomData;

/// One block of GPU threads, which are called its lanes. The [module](super) says how such kernels are written.
///
/// A phase's closure is `Sync` and a team is not, so a phase cannot start another.
///
/// ```
/// use gpu_layout::{prelude::*, team::*};
///
/// /// Replaces each value by the sum of its team's chunk.
/// #[kernel(block = 32)]
/// fn chunk_sums(team: Team, mut chunk: Chunk<u32>) {
///     let own = team.map(|lane| chunk.view().get(lane.index()).unwrap_or(0));
///     let sum = team.reduce(&own, |a, b| a + b);
///     team.write(&mut chunk, |_, _, value| *value = sum);
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let mut values: GpuVec<u32> = GpuVec::from_slice(&Device::cpu(), &[1, 2, 3, 4])?;
/// chunk_sums(Teams::covering(values.len(), 2), &mut values)?;
/// assert_eq!(values.to_vec()?, [3, 3, 7, 7]);
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct Team<'a> {
    index: usize,
    count: usize,
    lanes: usize,
    kernel: PhantomData<&'a ()>,
    _not_sync: *const (),
}

impl Team<'_> {
    /// On a GPU this must describe the running block, all of whose threads make the same team.
    #[inline(always)]
    pub(crate) const unsafe fn new(index: usize, count: usize, lanes: usize) -> Self {
        Self { index, count, lanes, kernel: PhantomData, _not_sync: core::ptr::null() }
    }

    /// Returns this team's index in the launch: CUDA's `blockIdx.x`.
    #[inline(always)]
    #[doc(alias = "blockIdx")]
    pub const fn index(&self) -> usize {
        self.index
    }

    /// Returns the number of teams in the launch.
    #[inline(always)]
    #[doc(alias = "gridDim")]
    pub const fn count(&self) -> usize {
        self.count
    }

    /// Returns the number of lanes in a team, which is a multiple of 32.
    #[inline(always)]
    #[doc(alias = "blockDim")]
    pub const fn lanes(&self) -> usize {
        self.lanes
    }

    /// Waits for all lanes. Only `unsafe` writes need it: every phase that shares memory has its own barriers.
    #[inline(always)]
    #[doc(alias = "__syncthreads")]
    pub fn barrier(&self) {
        // SAFETY: a team is out of reach inside phases, and the code outside them is uniform.
        unsafe { exec::barrier() }
    }

    /// Waits for the lanes of one's own warp, and then sees their writes. It is cheaper than
    /// [`barrier`](Self::barrier), and only `unsafe` writes need it.
    #[inline(always)]
    #[doc(alias = "__syncwarp")]
    pub fn warp_barrier(&self) {
        // SAFETY: as in `barrier`.
        unsafe { exec::warp_barrier() }
    }

    /// Gives each lane a value of its own. No barrier follows.
    #[inline(always)]
    pub fn map<T>(&self, value: impl Fn(Lane) -> T + Sync) -> PerLane<T> {
        PerLane(exec::map(
            self.lanes,
            #[inline(always)]
            |lane| value(Lane::new(lane)),
        ))
    }

    /// Lets each lane change its own value. No barrier follows.
    #[inline(always)]
    pub fn update<T>(&self, values: &mut PerLane<T>, change: impl Fn(Lane, &mut T) + Sync) {
        exec::update(
            &mut values.0,
            #[inline(always)]
            |lane, value| change(Lane::new(lane), value),
        );
    }

    /// Runs a closure on every lane, and then meets at a barrier.
    #[inline(always)]
    pub fn phase(&self, work: impl Fn(Lane) + Sync) {
        self.map(work);
        self.barrier();
    }

    /// Calls `change` with the index of each record of a tile or chunk, and that record. Record `i` goes to
    /// lane `i % lanes`. Afterwards every lane sees all of them.
    #[inline(always)]
    pub fn write<T: GpuLayout, Home>(
        &self,
        tile: &mut Tile<T, Home>,
        change: impl Fn(Lane, usize, &mut T) + Sync,
    ) {
        self.write_by_groups(1, tile, change);
    }

    /// Calls `change` with the index of each record of a tile or chunk, and that record, when groups of `width` lanes work
    /// on one record each. Record `i` goes to the first lane of group `i % (lanes / width)`. Afterwards every lane sees all
    /// of them. [`reduce_groups`](Self::reduce_groups) has an example.
    ///
    /// # Panics
    ///
    /// Unless `width` is a power of two, up to 32.
    #[inline(always)]
    #[track_caller]
    pub fn write_by_groups<T: GpuLayout, Home>(
        &self,
        width: usize,
        tile: &mut Tile<T, Home>,
        change: impl Fn(Lane, usize, &mut T) + Sync,
    ) {
        check_width(width);
        let (window, groups) = (tile.window, self.lanes / width);
        // Lanes may still be reading the tile.
        self.barrier();
        self.phase(
            #[inline(always)]
            |lane| {
                // SAFETY: the tile is borrowed exclusively, and each record has one lane, between two barriers.
                let mut records = unsafe { ViewMut::<T>::new(window) };
                let mut index = if lane.index() % width == 0 { lane.index() / width } else { records.len() };
                while index < records.len() {
                    records.update(index, |record| change(lane, index, record));
                    index += groups;
                }
            },
        );
    }

    /// Runs a phase in which every lane may update any number of a tile or chunk, atomically.
    ///
    /// ```
    /// use gpu_layout::{prelude::*, team::*};
    ///
    /// /// Counts the even and the odd lanes in shared memory.
    /// #[kernel(block = 64)]
    /// fn parities(team: Team, mut out: Chunk<u32>, #[shared(2)] mut counts: Tile<u32>) {
    ///     team.write_atomically(&mut counts, |lane, counts| counts.add(lane.index() % 2, 1));
    ///     team.write(&mut out, |_, i, count| *count = counts.view().at(i));
    /// }
    ///
    /// # fn main() -> gpu_layout::Result<()> {
    /// let mut out: GpuVec<u32> = GpuVec::filled(&Device::cpu(), 2, 0)?;
    /// parities(Teams::covering(2, 2), &mut out)?;
    /// assert_eq!(out.to_vec()?, [32, 32]);
    /// # Ok(()) }
    /// ```
    #[inline(always)]
    pub fn write_atomically<T: GpuLayout, Home>(
        &self,
        tile: &mut Tile<T, Home>,
        work: impl Fn(Lane, AtomicView<T>) + Sync,
    ) {
        let window = tile.window;
        self.barrier();
        // SAFETY: the tile is borrowed exclusively, and the view cannot leave the closure.
        self.phase(
            #[inline(always)]
            |lane| work(lane, unsafe { AtomicView::new(window) }),
        );
    }
}

#[inline(always)]
#[track_caller]
pub(super) fn check_width(width: usize) {
    assert!(
        width.is_power_of_two() && width <= super::WARP,
        "a group's width must be a power of two, up to 32"
    );
}
