//! One level of a reduction, and the search for the extremes.

use super::{LANES, number};
use gpu_layout::{
    accumulate::{Accumulator, Add, Greatest, Least, Operator},
    prelude::*,
    team::*,
    unroll,
};

/// The loads that a lane has in flight.
const BATCH: usize = 16;

/// The records that one team combines.
pub const TILE: usize = 4 * BATCH * LANES;

#[kernel(
    for <u32, Add>, <i32, Add>, <u64, Add>, <i64, Add>, <f32, Add>, <f64, Add>,
    <u32, Least>, <i32, Least>, <u64, Least>, <i64, Least>, <f32, Least>, <f64, Least>,
    <u32, Greatest>, <i32, Greatest>, <u64, Greatest>, <i64, Greatest>, <f32, Greatest>, <f64, Greatest>,
    block = LANES
)]
pub fn reduce<T: GpuLayout, Op: Operator<T>>(team: Team, records: View<T>, mut total: Chunk<T>) {
    let (mut next, end) = (team.index() * TILE, records.len().min((team.index() + 1) * TILE));
    let mut own = team.map(|_| Op::IDENTITY);
    while const { size_of::<T>() <= 16 } && next + BATCH * LANES <= end {
        unroll::<BATCH>(|k| {
            // SAFETY: the batch ends within the records.
            let record = |lane: Lane| unsafe { records.get_unchecked(next + k * LANES + number(lane)) };
            team.update(&mut own, |lane, own| *own = Op::combine(*own, record(lane)));
        });
        next += BATCH * LANES;
    }
    while next < end {
        team.update(&mut own, |lane, own| {
            if let Some(record) = records.get(next + number(lane)) {
                *own = Op::combine(*own, record);
            }
        });
        next += LANES;
    }
    let all = team.reduce(&own, Op::combine);
    team.write(&mut total, |_, _, total| *total = all);
}

/// Keeps the smaller key, and of two equal ones the smaller index.
pub struct First;

/// What [`First`] gives when it has seen nothing.
pub const NOWHERE: u64 = u64::MAX;

impl Operator<(u64, u64)> for First {
    const IDENTITY: (u64, u64) = (u64::MAX, NOWHERE);

    #[inline(always)]
    fn combine(a: (u64, u64), b: (u64, u64)) -> (u64, u64) {
        if b < a { b } else { a }
    }
}

/// Finds the first of the keys that come first in an order, passing over those outside `low..=high`. Keys
/// from `zeros[0]` to `zeros[1]` count as equal.
#[kernel(for <u8>, <u16>, <u32>, <u64>)]
pub fn find_first<B: super::sort::Bits>(
    key: &B,
    #[index] i: usize,
    order: super::sort::Order,
    [low, high]: [u64; 2],
    zeros: [u64; 2],
    first: Accumulator<(u64, u64), First>,
) {
    let rank = order.rank(*key).into();
    if (low..=high).contains(&rank) {
        first.add((if rank == zeros[1] { zeros[0] } else { rank }, i as u64));
    }
}
