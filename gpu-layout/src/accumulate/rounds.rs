//! The rounds in which a device combines the groups of a `Total`, and where each keeps its results.

use super::{LANES, MAX_GROUPS};

/// A task is one warp, and combines this many values.
pub const TASK_LEN: usize = LANES * LANES;

pub const MAX_ROUNDS: usize = 2;

const _: () = assert!(MAX_GROUPS <= TASK_LEN.pow(MAX_ROUNDS as u32) && MAX_GROUPS.is_multiple_of(TASK_LEN));

/// Where a round's input starts in a `Total`.
#[inline(always)]
pub const fn start(round: usize) -> usize {
    round * MAX_GROUPS
}

/// The result comes last, after room for whole tasks in each round.
pub const RESULT: usize = MAX_GROUPS + TASK_LEN;

crate::host_only! {
    /// The records of a `Total`.
    pub const TOTAL_LEN: usize = RESULT + 1;

    /// The most tasks that a round has.
    pub const fn tasks(round: usize) -> usize {
        if round == 0 { MAX_GROUPS.div_ceil(TASK_LEN) } else { 1 }
    }
}

/// The rounds that this many groups need.
#[inline(always)]
pub const fn rounds(groups: usize) -> usize {
    1 + (groups > TASK_LEN) as usize
}
