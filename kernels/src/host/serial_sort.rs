//! The sort for the CPU: a thread counts the digits of a long chunk, and once the counts are summed moves its keys one by one.

use crate::device::sort::{Bits, DIGITS, Order};
use gpu_layout::{prelude::*, team::*};

/// Long enough that threads seldom write to the same line, and short enough to keep them all busy.
pub const CHUNK: usize = 1 << 15;

/// The table starts with the number of teams that have done their work. A pending panic may skip any kernel, and
/// this keeps those after it from running. Then comes a row for each digit, with a column for each chunk.
const ROWS_START: usize = 1;

pub const fn table_len(chunks: usize) -> usize {
    ROWS_START + DIGITS * chunks
}

type Table<'a> = InPhase<AtomicView<'a, u32>>;

/// Runs `work` if all the teams of earlier passes have run, and `earlier` of this one.
#[inline(always)]
fn in_turn(
    team: &Team,
    table: Table,
    pass: u32,
    earlier: usize,
    work: impl Fn(AtomicView<u32>, usize) + Sync,
) {
    team.single(
        #[inline(always)]
        |lane| {
            let table = table.get(lane);
            let chunks = (table.len() - ROWS_START) / DIGITS;
            if table.load(0) as usize >= pass as usize * (2 * chunks + 1) + earlier {
                work(table, chunks);
                table.fetch_add(0, 1);
            }
        },
    );
}

#[inline(always)]
fn chunk(team: &Team, len: usize) -> core::ops::Range<usize> {
    team.index() * CHUNK..len.min((team.index() + 1) * CHUNK)
}

#[kernel(block = 32)]
pub fn count_chunks<B: Bits>(team: Team, keys: View<B>, (order, pass): (Order, u32), table: Table) {
    let (keys, column) = (keys.slice(chunk(&team, keys.len())), team.index());
    in_turn(
        &team,
        table,
        pass,
        0,
        #[inline(always)]
        |table, chunks| {
            let mut counts = [0; DIGITS];
            keys.iter().for_each(|key| counts[order.rank(key).byte(pass)] += 1);
            for (digit, count) in counts.into_iter().enumerate() {
                table.store(ROWS_START + digit * chunks + column, count);
            }
        },
    );
}

/// One team turns the counts into places.
#[kernel(block = 32)]
pub fn sum_counts(team: Team, pass: u32, chunks: usize, table: Table) {
    in_turn(&team, table, pass, chunks, |table, _| {
        let mut place = 0;
        for index in ROWS_START..table.len() {
            let count = table.load(index);
            table.store(index, place);
            place += count;
        }
    });
}

/// Moves the keys, and the values if there are any, into the order of one byte.
///
/// # Safety
///
/// The table must have started as zeros, and been given to the three kernels in turn for each pass so far, with
/// these keys in this pass.
#[kernel(block = 32)]
pub unsafe fn move_chunks<B: Bits>(
    team: Team,
    keys: View<B>,
    values: View<u32>,
    keys_out: UnsafeView<B>,
    values_out: UnsafeView<u32>,
    (order, pass): (Order, u32),
    table: Table,
) {
    let (chunk, column) = (chunk(&team, keys.len()), team.index());
    in_turn(
        &team,
        table,
        pass,
        team.count() + 1,
        #[inline(always)]
        |table, chunks| {
            let mut next: [u32; DIGITS] =
                core::array::from_fn(|digit| table.load(ROWS_START + digit * chunks + column));
            // SAFETY: the sum has given each chunk and digit a range of its own.
            let (mut keys_out, mut values_out) =
                unsafe { (keys_out.assume_exclusive(), values_out.assume_exclusive()) };
            for index in chunk.clone() {
                let key = keys.at(index);
                let place = &mut next[order.rank(key).byte(pass)];
                keys_out.set(*place as usize, key);
                if let Some(value) = values.get(index) {
                    values_out.set(*place as usize, value);
                }
                *place += 1;
            }
        },
    );
}
