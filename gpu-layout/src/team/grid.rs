//! Phases that span the whole launch, with a barrier between them that cannot hang.

use super::{Lane, MAX_VALUE_BYTES, Team, WARP};
use crate::{
    GpuLayout, View, ViewMut,
    accumulate::group_len,
    kernel::{
        param::simple_param,
        signature::{GRID, NEEDS_GRID, Signature},
        words::WINDOW_WORDS,
    },
    view::Window,
};
use core::{cell::Cell, fmt, marker::PhantomData};

#[cfg(gpu_build)]
use {super::warp, gpu_layout_runtime::target::gpu};
#[cfg(not(gpu_build))]
use {crate::accumulate::pairwise, gpu_layout_runtime::target::cpu::spread};

/// A grid's reduction has this many groups at most, each with a slot after the barrier's counter.
pub(super) const MAX_GROUPS: usize = 4096;

/// The counter has a line of this many bytes to itself.
#[cfg_attr(not(gpu_build), allow(dead_code))]
pub(super) const COUNTER_BYTES: usize = 256;

/// The fewest records that are worth another CPU thread, or another group of a reduction.
const GRAIN: usize = 512;

/// All the teams of a launch, which are resident at once. The [module](super) says how such kernels are written.
///
/// Each phase ends at a barrier, after which every lane sees all its writes. The code between phases is the
/// same for the whole grid, so no block can return early or take fewer barriers than the rest.
///
/// ```
/// use gpu_layout::{prelude::*, team::*};
///
/// /// Moves every value `turns` places to the left, in one launch.
/// #[kernel]
/// fn rotate(grid: Grid, mut ring: GridView<u32>, mut spare: GridView<u32>, turns: u32) {
///     let len = ring.len();
///     for _ in 0..turns {
///         grid.write(&mut spare, |lane, i, value| *value = ring.view(lane).at((i + 1) % len));
///         grid.write(&mut ring, |lane, i, value| *value = spare.view(lane).at(i));
///     }
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let device = Device::cpu();
/// let mut ring: GpuVec<u32> = GpuVec::from_slice(&device, &[1, 2, 3])?;
/// let mut spare = ring.try_clone()?;
/// rotate(&mut GridBarrier::new(&device), &mut ring, &mut spare, 2)?;
/// assert_eq!(ring.to_vec()?, [3, 1, 2]);
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[cfg_attr(not(gpu_build), allow(dead_code))]
pub struct Grid<'a> {
    teams: usize,
    lanes: usize,
    /// The counter of arrivals, which starts each launch at 0, and then the reduction's slots.
    memory: *mut u8,
    /// What the counter reaches when all teams have come to the last barrier.
    expected: Cell<u32>,
    kernel: PhantomData<&'a ()>,
}

simple_param! {
    [] fn(Grid), lent as Grid<'a>, Signature::new::<()>("grid", 1, GRID),
    decode: |words| -> (*mut u8, [usize; 3]) { (words.address(), words.domain) }
    lend: |(memory, [teams, lanes, _]), _| Grid { teams, lanes, memory, expected: Cell::new(0), kernel: PhantomData }
}

/// A whole vector that a [`Grid`] writes in one phase, and reads at any index in the others.
pub struct GridView<'a, T> {
    window: Window,
    records: crate::Borrowing<'a, T>,
}

simple_param! {
    [T: GpuLayout] fn(GridView<T>), lent as GridView<'a, T>, Signature::new::<T>("grid view", WINDOW_WORDS, NEEDS_GRID),
    decode: |words| -> Window { words.window::<usize>() }
    lend: |window, _| GridView { window, records: PhantomData }
}

impl<T: GpuLayout> GridView<'_, T> {
    /// The number of records.
    #[inline(always)]
    pub const fn len(&self) -> usize {
        self.window.region.count()
    }

    /// Whether there are no records.
    #[inline(always)]
    pub const fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The records, to read during a phase.
    #[inline(always)]
    pub fn view(&self, _: Lane) -> View<'_, T> {
        // SAFETY: a phase that borrows this cannot write it, and ends at a barrier that the view cannot pass.
        unsafe { View::new(self.window) }
    }
}

impl<T: GpuLayout> fmt::Debug for GridView<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GridView of {}", self.len())
    }
}

impl Grid<'_> {
    /// The number of teams.
    #[inline(always)]
    pub const fn teams(&self) -> usize {
        self.teams
    }

    /// The number of lanes in each team.
    #[inline(always)]
    pub const fn lanes(&self) -> usize {
        self.lanes
    }

    /// Waits for every lane of every team, and then sees their writes. Each phase ends with this.
    #[inline(always)]
    #[doc(alias("Sync", "grid.sync"))]
    pub fn barrier(&self) {
        #[cfg(gpu_build)]
        // SAFETY: a grid is out of reach inside phases, and the code outside them is uniform. The launch is
        // cooperative, so every block comes, unless one of its threads has panicked, which the wait notices.
        unsafe {
            self.expected.set(self.expected.get().wrapping_add(self.teams as u32));
            gpu::barrier();
            if gpu::thread()[0] == 0 {
                gpu::arrive_and_wait(self.memory.cast(), self.expected.get());
            }
            gpu::barrier();
        }
    }

    /// A phase that calls `work` for each index below `count`, spread over all lanes.
    #[inline(always)]
    pub fn for_each(&self, count: usize, work: impl Fn(Lane, usize) + Sync) {
        let (lanes, _teams) = (self.lanes, self.teams);
        #[cfg(gpu_build)]
        {
            let mut index = gpu::block()[0] * lanes + gpu::thread()[0];
            while index < count {
                work(Lane::new(gpu::thread()[0]), index);
                index += _teams * lanes;
            }
        }
        #[cfg(not(gpu_build))]
        spread(count, 8 * GRAIN, &|indices| indices.for_each(|index| work(Lane::new(index % lanes), index)));
        self.barrier();
    }

    /// A phase that calls `change` with the index of each record, and that record.
    #[inline(always)]
    pub fn write<T: GpuLayout>(
        &self,
        records: &mut GridView<T>,
        change: impl Fn(Lane, usize, &mut T) + Sync,
    ) {
        let window = records.window;
        self.for_each(
            records.len(),
            #[inline(always)]
            |lane, index| {
                // SAFETY: the vector is borrowed exclusively, each record has one lane, and earlier phases are over.
                unsafe { ViewMut::<T>::new(window) }.update(index, |record| change(lane, index, record));
            },
        );
    }

    /// A phase that calls `work` once for each team, which can use its own phases and collectives.
    #[inline(always)]
    pub fn for_each_team(&self, work: impl Fn(&Team) + Sync) {
        let (teams, lanes) = (self.teams, self.lanes);
        // SAFETY: on a GPU, every thread describes its own block.
        let run = |index| work(&unsafe { Team::new(index, teams, lanes) });
        #[cfg(gpu_build)]
        run(gpu::block()[0]);
        #[cfg(not(gpu_build))]
        spread(teams, 4, &|indices| indices.for_each(run));
        self.barrier();
    }

    /// A phase that combines `value` over each index below `count`, in an order that depends on `count`
    /// alone. `combine` should be associative and commutative, and a value takes 64 bytes at most.
    #[inline(always)]
    pub fn reduce<T: GpuLayout>(
        &self,
        count: usize,
        value: impl Fn(Lane, usize) -> T + Sync,
        identity: T,
        combine: impl Fn(T, T) -> T + Sync,
    ) -> T {
        const { assert!(size_of::<T>() <= MAX_VALUE_BYTES, "a grid combines values of 64 bytes at most") };
        let step = group_len(count, MAX_GROUPS).max(GRAIN);
        let groups = count.div_ceil(step);
        let members = |group: usize| group * step..count.min((group + 1) * step);
        // One lane's share of a range: every 32nd index.
        let share = |range: core::ops::Range<usize>, lane: usize, value: &dyn Fn(usize) -> T| {
            (range.start + lane..range.end)
                .step_by(WARP)
                .fold(identity, |total, index| combine(total, value(index)))
        };
        #[cfg(gpu_build)]
        // SAFETY: whole warps reach each reduction. Every group's slot has one writer, and is read only between
        // the two barriers.
        unsafe {
            let (slots, thread) = (self.memory.add(COUNTER_BYTES).cast::<T>(), gpu::thread()[0]);
            let mut group = (gpu::block()[0] * self.lanes + thread) / WARP;
            while group < groups {
                let own = share(members(group), thread % WARP, &|index| value(Lane::new(thread), index));
                let total = warp::reduce(own, WARP, &combine);
                if thread % WARP == 0 {
                    slots.add(group).write(total);
                }
                group += self.teams * self.lanes / WARP;
            }
            self.barrier();
            let total = warp::reduce(
                share(0..groups, thread % WARP, &|group| slots.add(group).read()),
                WARP,
                &combine,
            );
            self.barrier();
            total
        }
        #[cfg(not(gpu_build))]
        {
            let by_warp = |range: core::ops::Range<usize>, value: &dyn Fn(usize) -> T| {
                pairwise(
                    &mut core::array::from_fn::<_, WARP, _>(|lane| share(range.clone(), lane, value)),
                    &combine,
                )
            };
            let (slots, lanes) =
                (Vec::from_iter((0..groups).map(|_| std::sync::OnceLock::new())), self.lanes);
            spread(groups, 8, &|range| {
                range.for_each(|group| {
                    _ = slots[group].set(by_warp(members(group), &|index| {
                        value(Lane::new((group * WARP + index % WARP) % lanes), index)
                    }))
                });
            });
            by_warp(0..groups, &|group| *slots[group].wait())
        }
    }
}
