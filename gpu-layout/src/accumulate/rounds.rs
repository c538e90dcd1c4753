//! The rounds in which a device combines the groups of a `Total`, and where each keeps its results.

use super::MAX_GROUPS;

/// A task combines two to the power of this many values.
pub const LEVELS: usize = 5;

pub const MAX_ROUNDS: usize = 3;

/// The most tasks that a round has.
#[inline(always)]
pub const fn tasks(round: usize) -> usize {
    MAX_GROUPS.div_ceil(1 << (LEVELS * (round + 1)))
}

/// Where a round's input starts in a `Total`. The result comes last.
#[inline(always)]
pub const fn start(round: usize) -> usize {
    match round {
        0 => 0,
        1 => MAX_GROUPS,
        2 => MAX_GROUPS + tasks(0),
        _ => MAX_GROUPS + tasks(0) + tasks(1),
    }
}

pub const RESULT: usize = start(MAX_ROUNDS);

crate::host_only! {
    /// The records of a `Total`.
    pub const TOTAL_LEN: usize = RESULT + tasks(MAX_ROUNDS - 1);
}

/// The rounds that this many groups need.
#[inline(always)]
pub const fn rounds(groups: usize) -> usize {
    1 + (groups > 1 << LEVELS) as usize + (groups > 1 << (2 * LEVELS)) as usize
}
