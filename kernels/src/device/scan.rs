//! A scan in one pass. A tile goes through shared memory, where each lane takes a run of neighbours.

use super::{
    LANES,
    chain::{self, Chain, ChainNode},
    for_rows, number,
    slots::{self, LANE_BYTES, Slots},
};
use gpu_layout::{
    accumulate::{Add, Operator},
    prelude::*,
    team::*,
};

const LONGEST_RUN: usize = 31;

/// The records of one lane. An odd number keeps lanes on different banks of shared memory.
pub const fn run<T>() -> usize {
    match LANE_BYTES.checked_div(size_of::<T>()) {
        Some(fitting @ 1..=LONGEST_RUN) => (fitting - 1) | 1,
        _ => LONGEST_RUN,
    }
}

/// Visits the slots below `len`, with neighbouring lanes on neighbouring slots.
#[inline(always)]
fn striped<T>(team: &Team, len: usize, visit: impl Fn(usize) + Sync) {
    if len == run::<T>() * LANES {
        for_rows::<LONGEST_RUN>(run::<T>(), |k| _ = team.map(|lane| visit(k * LANES + number(lane))));
    } else {
        team.map(|lane| (number(lane)..len).step_by(LANES).for_each(&visit));
    }
}

/// Visits those slots below `len` that are in the lane's own run, in order.
#[inline(always)]
fn in_run<T>(lane: Lane, len: usize, mut visit: impl FnMut(usize)) {
    let start = number(lane) * run::<T>();
    if len == run::<T>() * LANES {
        for_rows::<LONGEST_RUN>(run::<T>(), |k| visit(start + k));
    } else {
        (start..len.min(start + run::<T>())).for_each(visit);
    }
}

/// Scans `source` into `target`, or `target` in place if `source` is empty.
///
/// # Safety
///
/// Each team must have all its lanes, the chain must be zeros, and a source must be as long as the target.
#[kernel(for <u32, Add>, <i32, Add>, <u64, Add>, <i64, Add>, <f32, Add>, <f64, Add>, block = LANES, resident = 6)]
pub unsafe fn scan<T: GpuLayout, Op: Operator<T>>(
    team: Team,
    source: View<T>,
    target: UnsafeView<T>,
    inclusive: bool,
    chain: Chain,
    #[shared(slots::WORDS)] memory: UnsafeView<u128>,
) {
    const { assert!(size_of::<T>() <= LANE_BYTES, "a scan takes records of 128 bytes at most") };
    let (run, tile) = (const { run::<T>() }, chain::take_tile(&team, chain));
    let first = tile * run * LANES;
    let len = target.len().saturating_sub(first).min(run * LANES);
    // SAFETY: no other team has this tile of the target. The slots fit the shared memory.
    // Between two barriers each slot below `len` has one lane, and the first phase writes it.
    unsafe {
        let slots = Slots::<T>::new(memory);
        let in_place = target.assume_exclusive();
        let source = if source.is_empty() { in_place.as_view() } else { source };
        striped::<T>(&team, len, |slot| slots.at(slot).write(source.get_unchecked(first + slot)));
        team.barrier();

        let totals = team.map(|lane| {
            let mut total = Op::IDENTITY;
            in_run::<T>(lane, len, |slot| total = Op::combine(total, slots.at(slot).read()));
            total
        });
        let (within, total) = team.exclusive_scan(&totals, Op::IDENTITY, Op::combine);
        let before = ChainNode::<T, Op>::post(&team, chain, tile, total).total_before(&team);
        team.phase(|lane| {
            let mut total = Op::combine(before, within[lane]);
            in_run::<T>(lane, len, |slot| {
                let next = Op::combine(total, slots.at(slot).read());
                slots.at(slot).write(if inclusive { next } else { total });
                total = next;
            });
        });
        striped::<T>(&team, len, |slot| {
            target.assume_exclusive().set_unchecked(first + slot, slots.at(slot).read())
        });
    }
}
