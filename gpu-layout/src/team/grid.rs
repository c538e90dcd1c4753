//! Phases that span the whole launch, with a barrier between them that cannot hang.

use super::{
    Lane, Team, WARP,
    exec::{self, Launch, MAX_GROUPS, MAX_VALUE_BYTES},
};
use crate::{GpuLayout, View, ViewMut, accumulate::group_len, view::Window};
use core::{cell::Cell, fmt, marker::PhantomData, ops::Range};

/// The fewest indices that are worth another group of a reduction.
const SHORTEST_GROUP: usize = 512;

/// All the teams (blocks) of a cooperative launch, which are resident at once. The [module](super) says how such kernels are
/// written.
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
pub struct Grid<'a> {
    launch: Launch,
    kernel: PhantomData<&'a ()>,
}

/// A whole vector that a [`Grid`] writes in one phase, and reads at any index in the others.
///
/// [`Grid`] has an example.
pub struct GridView<'a, T> {
    window: Window,
    records: crate::Borrowing<'a, T>,
}

impl<T: GpuLayout> GridView<'_, T> {
    /// The window must hold records of type `T` that only this launch uses.
    #[inline(always)]
    pub(crate) const unsafe fn new(window: Window) -> Self {
        Self { window, records: PhantomData }
    }

    /// Returns the number of records.
    #[inline(always)]
    pub const fn len(&self) -> usize {
        self.window.region.count()
    }

    /// Returns whether there are no records.
    #[inline(always)]
    pub const fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the records, to read during a phase.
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
    /// The arguments must describe the running launch, with the cleared memory of its `GridBarrier`.
    #[inline(always)]
    pub(crate) const unsafe fn new(teams: usize, lanes: usize, memory: *mut u8) -> Self {
        Self { launch: Launch { teams, lanes, memory, expected: Cell::new(0) }, kernel: PhantomData }
    }

    /// Returns the number of teams.
    #[inline(always)]
    pub const fn teams(&self) -> usize {
        self.launch.teams
    }

    /// Returns the number of lanes in each team.
    #[inline(always)]
    pub const fn lanes(&self) -> usize {
        self.launch.lanes
    }

    /// Waits for every lane of every team, and then sees their writes. Each phase ends with this.
    #[inline(always)]
    #[doc(alias("Sync", "grid.sync"))]
    pub fn barrier(&self) {
        // SAFETY: a grid is out of reach inside phases, and the code outside them is uniform.
        unsafe { exec::grid_barrier(&self.launch) }
    }

    /// Runs a phase that calls `work` for each index below `count`, spread over all lanes.
    #[inline(always)]
    pub fn for_each(&self, count: usize, work: impl Fn(Lane, usize) + Sync) {
        exec::for_each(
            &self.launch,
            count,
            #[inline(always)]
            |lane, index| work(Lane::new(lane), index),
        );
        self.barrier();
    }

    /// Runs a phase that calls `change` with the index of each record, and that record.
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

    /// Runs a phase that calls `work` once for each team, which can use its own phases and collectives.
    #[inline(always)]
    pub fn for_each_team(&self, work: impl Fn(&Team) + Sync) {
        let Launch { teams, lanes, .. } = self.launch;
        // SAFETY: on a GPU, every thread describes its own block.
        exec::for_each_team(&self.launch, |index| work(&unsafe { Team::new(index, teams, lanes) }));
        self.barrier();
    }

    /// Runs a phase that combines `value` over each index below `count`, in an order that depends on `count`
    /// alone. `combine` should be associative and commutative, and a value takes 64 bytes at most.
    ///
    /// ```
    /// use gpu_layout::{prelude::*, team::*};
    ///
    /// #[kernel]
    /// fn normalise(grid: Grid, mut xs: GridView<f32>) {
    ///     let sum = grid.reduce(xs.len(), |lane, i| xs.view(lane).at(i), 0.0, |a, b| a + b);
    ///     grid.write(&mut xs, |_, _, x| *x /= sum);
    /// }
    ///
    /// # fn main() -> gpu_layout::Result<()> {
    /// let mut xs: GpuVec<f32> = GpuVec::from_slice(&Device::cpu(), &[1.0, 3.0])?;
    /// normalise(&mut GridBarrier::new(xs.device()), &mut xs)?;
    /// assert_eq!(xs.to_vec()?, [0.25, 0.75]);
    /// # Ok(()) }
    /// ```
    #[inline(always)]
    pub fn reduce<T: GpuLayout>(
        &self,
        count: usize,
        value: impl Fn(Lane, usize) -> T + Sync,
        identity: T,
        combine: impl Fn(T, T) -> T + Sync,
    ) -> T {
        const { assert!(size_of::<T>() <= MAX_VALUE_BYTES, "a grid combines values of 64 bytes at most") };
        let step = group_len(count, MAX_GROUPS).max(SHORTEST_GROUP);
        let groups = count.div_ceil(step);
        let members = |group: usize| group * step..count.min((group + 1) * step);
        // One lane's share of a range: every 32nd index.
        let share = |range: Range<usize>, lane: usize, value: &dyn Fn(usize) -> T| {
            (range.start + lane % WARP..range.end)
                .step_by(WARP)
                .fold(identity, |total, index| combine(total, value(index)))
        };
        // SAFETY: the code outside phases is uniform, and the value and the number of groups fit the slots.
        unsafe {
            exec::grid_reduce(
                &self.launch,
                groups,
                |group, lane| share(members(group), lane, &|index| value(Lane::new(lane), index)),
                |total_of, lane| share(0..groups, lane, total_of),
                &combine,
            )
        }
    }
}
