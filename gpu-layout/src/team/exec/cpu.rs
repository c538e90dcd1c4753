//! A team on the CPU: one thread runs its lanes in turn, so barriers have nothing to wait for.

use super::{Launch, WARP};
use crate::{GpuLayout, accumulate::pairwise};
use gpu_layout_runtime::target::cpu::spread;
use std::{array, sync::OnceLock};

/// The fewest indices, teams and groups of a reduction that are worth another thread.
const INDEX_GRAIN: usize = 4096;
const TEAM_GRAIN: usize = 4;
const GROUP_GRAIN: usize = 8;

/// A value for each lane.
pub(crate) type Lanes<T> = Vec<T>;

/// The value of the running lane, which has this number.
#[inline(always)]
pub(crate) fn own<T>(values: &Lanes<T>, lane: usize) -> &T {
    &values[lane]
}

/// Calls `value` with the number of each lane.
#[inline(always)]
pub(crate) fn map<T>(lanes: usize, value: impl Fn(usize) -> T) -> Lanes<T> {
    // A plain loop stays inside the function that has the processor's features.
    let mut values = Vec::with_capacity(lanes);
    for (lane, slot) in values.spare_capacity_mut()[..lanes].iter_mut().enumerate() {
        slot.write(value(lane));
    }
    // SAFETY: the loop has written that many.
    unsafe { values.set_len(lanes) };
    values
}

/// Calls `change` with the number of each lane, and its value.
#[inline(always)]
pub(crate) fn update<T>(values: &mut Lanes<T>, change: impl Fn(usize, &mut T)) {
    for (lane, value) in values.iter_mut().enumerate() {
        change(lane, value);
    }
}

/// Waits for the team's lanes, and then sees their writes.
#[inline(always)]
pub(crate) unsafe fn barrier() {}

/// Waits for the lanes of one's own warp, and then sees their writes.
#[inline(always)]
pub(crate) unsafe fn warp_barrier() {}

/// The value of the lane in one's own warp that `source` names, modulo the warp's size.
#[inline(always)]
pub(crate) unsafe fn shuffle<T: GpuLayout>(values: &Lanes<T>, source: impl Fn(usize) -> usize) -> Lanes<T> {
    map(values.len(), |lane| values[lane / WARP * WARP + source(lane) % WARP])
}

/// A bit for each lane of one's own warp whose vote is true.
#[inline(always)]
pub(crate) unsafe fn ballot(votes: Lanes<bool>) -> Lanes<u32> {
    let masks =
        votes.chunks(WARP).map(|warp| warp.iter().rfold(0, |mask, &vote| mask << 1 | u32::from(vote)));
    masks.flat_map(|mask| [mask; WARP]).collect()
}

/// `finish` of a bit for each lane of one's own warp that has the same key. Keys have `bits` bits at most.
#[inline(always)]
pub(crate) unsafe fn match_bits<R>(keys: Lanes<u32>, _bits: usize, finish: impl Fn(u32) -> R) -> Lanes<R> {
    map(keys.len(), |lane| {
        let warp = &keys[lane / WARP * WARP..][..WARP];
        finish(warp.iter().rfold(0, |mask, &key| mask << 1 | u32::from(key == keys[lane])))
    })
}

/// What `value` gives on the first lane. It must fit the team's scratch space.
#[inline(always)]
pub(crate) unsafe fn broadcast<T: GpuLayout>(value: impl Fn(usize) -> T) -> T {
    value(0)
}

/// Combines each run of `width` lanes in pairs of neighbours, and gives all of them the result.
#[inline(always)]
pub(crate) unsafe fn reduce_groups<T: GpuLayout>(
    values: &Lanes<T>,
    width: usize,
    combine: impl Fn(T, T) -> T,
) -> Lanes<T> {
    let mut results = values.clone();
    for group in results.chunks_mut(width) {
        let total = pairwise(group, &combine);
        group.fill(total);
    }
    results
}

/// A function from a warp's number to the value of its last lane, which is good until the next call. A value for each
/// warp must fit the team's scratch space.
#[inline(always)]
pub(crate) unsafe fn share_last_lanes<T: GpuLayout>(
    values: &Lanes<T>,
) -> impl Fn(usize) -> T + Sync + use<T> {
    let last: Vec<T> = values.chunks(WARP).map(|warp| warp[WARP - 1]).collect();
    move |warp| last[warp]
}

/// Waits for every lane of every team, and then sees their writes.
#[inline(always)]
pub(crate) unsafe fn grid_barrier(_: &Launch) {}

/// Calls `work` once for each index below `count`, with the number of the lane that does so.
#[inline(always)]
pub(crate) fn for_each(&Launch { lanes, .. }: &Launch, count: usize, work: impl Fn(usize, usize) + Sync) {
    spread(count, INDEX_GRAIN, &|indices| indices.for_each(|index| work(index % lanes, index)));
}

/// Calls `work` on each team, with its number.
#[inline(always)]
pub(crate) fn for_each_team(launch: &Launch, work: impl Fn(usize) + Sync) {
    spread(launch.teams, TEAM_GRAIN, &|indices| indices.for_each(&work));
}

/// A reduction in two levels, each of which combines the lanes of one warp. `first` gives a lane's share of a group,
/// and `second` its share of the groups' totals, which it looks up by number. A value must fit a slot of the launch.
#[inline(always)]
pub(crate) unsafe fn grid_reduce<T: GpuLayout>(
    &Launch { lanes, .. }: &Launch,
    groups: usize,
    first: impl Fn(usize, usize) -> T + Sync,
    second: impl Fn(&dyn Fn(usize) -> T, usize) -> T,
    combine: impl Fn(T, T) -> T + Sync,
) -> T {
    let by_warp = |share: &dyn Fn(usize) -> T| pairwise(&mut array::from_fn::<_, WARP, _>(share), &combine);
    let slots = Vec::from_iter((0..groups).map(|_| OnceLock::new()));
    spread(groups, GROUP_GRAIN, &|range| {
        range.for_each(|group| {
            _ = slots[group].set(by_warp(&|lane| first(group, (group * WARP + lane) % lanes)))
        });
    });
    by_warp(&|lane| second(&|group| *slots[group].wait(), lane))
}
