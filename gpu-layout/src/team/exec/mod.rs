//! The primitives that phases and collectives are made of, in twin files.
//!
//! On a GPU each lane is a thread, which holds its own value of a [`Lanes`] and runs the code between phases too. The
//! CPU runs that code once, holds the values of all lanes in a vector, and runs each phase as a loop.
//!
//! # Safety
//!
//! Every unsafe function here must be called by all lanes of a team that have not panicked, with the same arguments
//! but for their own values. Those that take a [`Launch`] must be called by all teams of its grid.

#[cfg_attr(not(gpu_build), path = "cpu.rs")]
#[cfg_attr(gpu_build, path = "gpu.rs")]
mod twin;

pub(crate) use twin::{
    Lanes, ballot, barrier, broadcast, for_each, for_each_team, grid_barrier, grid_reduce, map, match_bits,
    own, reduce_groups, share_last_lanes, shuffle, update, warp_barrier,
};

/// The number of lanes in a warp: the threads that shuffle and vote together.
pub const WARP: usize = 32;

/// The largest value that a grid, or a team of any size, can reduce or scan.
pub(crate) const MAX_VALUE_BYTES: usize = 64;

/// A team's shared memory starts with room for one such value from each warp.
pub(crate) const SCRATCH_BYTES: usize = 32 * MAX_VALUE_BYTES;

/// A grid's reduction has this many groups at most, each with a slot after the barrier's counter.
pub(crate) const MAX_GROUPS: usize = 4096;

/// The counter has a cache line of this many bytes to itself.
pub(crate) const COUNTER_BYTES: usize = 256;

/// The teams of a grid, and the state of their barrier.
#[derive(Debug)]
#[allow(dead_code, reason = "the CPU's barrier has no state")]
pub(crate) struct Launch {
    pub teams: usize,
    pub lanes: usize,
    /// The counter of arrivals, which starts each launch at 0, and then the reduction's slots.
    pub memory: *mut u8,
    /// What the counter reaches when all teams have come to the last barrier.
    pub expected: core::cell::Cell<u32>,
}
