//! A team, and the ways to run a closure on each of its lanes.

use super::{Lane, PerLane, Tile};
use crate::{
    AtomicView, GpuLayout, ViewMut,
    kernel::{
        param::simple_param,
        signature::{Signature, TEAM},
    },
};
use core::marker::PhantomData;

/// The lanes of one GPU block. The [module](super) says how such kernels are written.
///
/// A phase's closure is `Sync` and a team is not, so a phase cannot start another.
#[derive(Debug)]
pub struct Team<'a> {
    index: usize,
    count: usize,
    lanes: usize,
    kernel: PhantomData<&'a ()>,
    _not_sync: *const (),
}

simple_param! {
    [] fn(Team), lent as Team<'a>, Signature::new::<()>("team", 0, TEAM),
    decode: |words| -> [usize; 3] { words.domain }
    lend: |[count, lanes, _], [index, _, _]| Team::new(index, count, lanes)
}

impl Team<'_> {
    /// On a GPU this must describe the running block, all of whose threads make the same team.
    #[inline(always)]
    pub(super) const unsafe fn new(index: usize, count: usize, lanes: usize) -> Self {
        Self { index, count, lanes, kernel: PhantomData, _not_sync: core::ptr::null() }
    }

    /// This team's number.
    #[inline(always)]
    #[doc(alias = "blockIdx")]
    pub const fn index(&self) -> usize {
        self.index
    }

    /// The number of teams in the launch.
    #[inline(always)]
    #[doc(alias = "gridDim")]
    pub const fn count(&self) -> usize {
        self.count
    }

    /// The number of lanes in a team, which is a multiple of 32.
    #[inline(always)]
    #[doc(alias = "blockDim")]
    pub const fn lanes(&self) -> usize {
        self.lanes
    }

    /// Waits for all lanes. Only `unsafe` writes need it: every phase that shares memory has its own barriers.
    #[inline(always)]
    #[doc(alias = "__syncthreads")]
    pub fn barrier(&self) {
        #[cfg(gpu_build)]
        // SAFETY: a team is out of reach inside phases, and the code outside them is uniform.
        unsafe {
            gpu_layout_runtime::target::gpu::barrier();
        }
    }

    /// Waits for the lanes of one's own warp, and then sees their writes. Only `unsafe` writes need it.
    #[inline(always)]
    #[doc(alias = "__syncwarp")]
    #[doc(hidden)]
    pub fn warp_barrier(&self) {
        #[cfg(gpu_build)]
        // SAFETY: as in `barrier`.
        unsafe {
            gpu_layout_runtime::target::gpu::warp_barrier();
        }
    }

    /// Gives each lane a value of its own. No barrier follows.
    #[inline(always)]
    pub fn map<T>(&self, value: impl Fn(Lane) -> T + Sync) -> PerLane<T> {
        #[cfg(gpu_build)]
        return PerLane(value(Lane::enter()));
        #[cfg(not(gpu_build))]
        {
            // A plain loop stays inside the function that has the processor's features.
            let mut values = Vec::with_capacity(self.lanes);
            for (lane, slot) in values.spare_capacity_mut()[..self.lanes].iter_mut().enumerate() {
                slot.write(value(Lane::new(lane)));
            }
            // SAFETY: the loop has written that many.
            unsafe { values.set_len(self.lanes) };
            PerLane(values)
        }
    }

    /// Lets each lane change its own value. No barrier follows.
    #[inline(always)]
    pub fn update<T>(&self, values: &mut PerLane<T>, change: impl Fn(Lane, &mut T) + Sync) {
        #[cfg(gpu_build)]
        change(Lane::enter(), &mut values.0);
        #[cfg(not(gpu_build))]
        for (lane, value) in values.0.iter_mut().enumerate() {
            change(Lane::new(lane), value);
        }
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

    /// The same when `width` lanes work on each record: record `i` goes to the first lane of the `i`th group.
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

    /// A phase in which every lane may update any number of a tile or chunk, atomically.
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
