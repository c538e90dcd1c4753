//! Packs the chosen records, or their indices, in one pass.

use super::{
    LANES,
    chain::{self, Chain, ChainNode},
    for_rows, number,
    slots::{self, LANE_BYTES, Slots},
};
use core::mem::MaybeUninit;
use gpu_layout::{accumulate::Add, prelude::*, team::*};

/// A lane has a bit for each of its records.
const MOST_ROWS: usize = u32::BITS as usize;

/// Any number of rows is a multiple of this.
const FEWEST_ROWS: usize = LANE_BYTES / 16;

/// A lane's records, when it is values of type `V` that are packed.
pub const fn rows<V>() -> usize {
    match size_of::<V>() {
        0..=4 => LANE_BYTES / 4,
        5..=8 => LANE_BYTES / 8,
        _ => FEWEST_ROWS,
    }
}

/// Wider records are moved by way of their indices, column by column.
pub const fn is_narrow<T>() -> bool {
    size_of::<T>() <= 16
}

/// A test of one record, with any values that it needs. The [crate](crate#your-own-operators-and-predicates)
/// has an example.
pub trait Predicate: GpuLayout {
    /// The type of the records. Only the columns that `test` reads are loaded.
    type Record: GpuLayout;

    /// Returns whether the record is chosen.
    fn test(&self, record: &Self::Record) -> bool;
}

/// What the kernel chooses by: a [`Predicate`], or [`Flagged`].
pub trait Test: GpuLayout {
    type Record: GpuLayout;

    fn passes(&self, record: impl FnOnce() -> Self::Record, flag: impl FnOnce() -> bool) -> bool;
}

impl<P: Predicate> Test for P {
    type Record = P::Record;

    #[inline(always)]
    fn passes(&self, record: impl FnOnce() -> P::Record, _: impl FnOnce() -> bool) -> bool {
        self.test(&record())
    }
}

/// Chooses records of type `T` by their flags.
#[derive(Clone, Copy, GpuLayout)]
pub struct Flagged<T: GpuLayout>(pub [T; 0]);

impl<T: GpuLayout> Test for Flagged<T> {
    type Record = T;

    #[inline(always)]
    fn passes(&self, _: impl FnOnce() -> T, flag: impl FnOnce() -> bool) -> bool {
        flag()
    }
}

/// What to write, besides the count.
#[derive(Clone, Copy, PartialEq, GpuLayout)]
pub enum Output {
    /// The chosen records, if they are narrow.
    Records,
    /// The indices of the chosen records.
    Indices,
    /// The indices of the chosen records, and those of the others from the end backwards.
    Partition,
}

/// Chooses the records for which the predicate gives `wanted`. There are as many as flags, unless there are
/// no flags.
///
/// # Safety
///
/// The teams must be whole, and have a tile of `rows` for each lane. The chain must be zeros. The output must have room for every record.
/// If the predicate or the output needs `records`, they must be no fewer than the flags, and if it needs the
/// flags, they must not be missing while there are records.
#[kernel(for <Flagged<u8>>, <Flagged<u16>>, <Flagged<u32>>, <Flagged<u64>>, block = LANES, resident = 6)]
pub unsafe fn select<P: Test>(
    team: Team,
    records: View<P::Record>,
    flags: View<bool>,
    (predicate, wanted, output): (P, bool, Output),
    chosen: UnsafeView<P::Record>,
    indices: UnsafeView<u32>,
    count: InPhase<AtomicView<u64>>,
    chain: Chain,
    #[shared(slots::WORDS)] memory: UnsafeView<u128>,
) {
    let len = if flags.is_empty() { records.len() } else { flags.len() };
    let tile = Tile { team: &team, number: chain::take_tile(&team, chain), len, chain, memory };
    // SAFETY: the caller's promise; `pack` asks for indices below `len` only.
    let so_far = unsafe {
        let record = |index: usize| records.get_unchecked(index);
        let test =
            |index: usize, _| predicate.passes(|| record(index), || flags.get_unchecked(index)) == wanted;
        if len == 0 {
            0
        } else if const { is_narrow::<P::Record>() } && output == Output::Records {
            tile.pack::<_, false>(test, record, chosen, false)
        } else {
            tile.pack::<_, false>(test, |index| index as u32, indices, output == Output::Partition)
        }
    };
    if tile.number + 1 == team.count() {
        team.single(|lane| count.get(lane).store(0, so_far));
    }
}

/// Packs the keys that differ from the one before them.
///
/// # Safety
///
/// The teams must be whole, and have a tile of `rows` for each lane. The chain must be zeros. The output must have room for
/// every key.
#[cfg(feature = "segments")]
#[kernel(for <u8>, <u16>, <u32>, <u64>, block = LANES, resident = 6)]
pub unsafe fn unique<B: GpuLayout + PartialEq>(
    team: Team,
    keys: View<B>,
    firsts: UnsafeView<B>,
    count: InPhase<AtomicView<u64>>,
    chain: Chain,
    #[shared(slots::WORDS)] memory: UnsafeView<u128>,
) {
    let tile = Tile { team: &team, number: chain::take_tile(&team, chain), len: keys.len(), chain, memory };
    // SAFETY: the caller's promise; `pack` asks for indices below the length only.
    let so_far = unsafe {
        let key = |index: usize| keys.get_unchecked(index);
        let (held, first) = (Slots::<B>::new(memory), tile.number * const { rows::<B>() } * LANES);
        let before = keys.get(first.wrapping_sub(1));
        let is_first = |_, slot: usize| {
            Some(held.at(slot).read()) != if slot == 0 { before } else { Some(held.at(slot - 1).read()) }
        };
        if keys.is_empty() { 0 } else { tile.pack::<_, true>(is_first, key, firsts, false) }
    };
    if tile.number + 1 == team.count() {
        team.single(|lane| count.get(lane).store(0, so_far));
    }
}

struct Tile<'a> {
    team: &'a Team<'a>,
    number: usize,
    /// The number of records in all the tiles. It is not 0.
    len: usize,
    chain: Chain<'a>,
    memory: UnsafeView<'a, u128>,
}

impl Tile<'_> {
    /// Each warp takes a run of the tile, row by row. The values wait in shared memory until it knows where they
    /// go. Returns how many are chosen up to the end of this tile.
    ///
    /// `test` takes an index and its slot. With `READS_SLOTS`, it is called only once all the tile's slots are filled.
    #[inline(always)]
    unsafe fn pack<V: GpuLayout, const READS_SLOTS: bool>(
        &self,
        test: impl Fn(usize, usize) -> bool + Sync,
        load: impl Fn(usize) -> V + Sync,
        out: UnsafeView<V>,
        with_rest: bool,
    ) -> u64 {
        let Self { team, number: tile, len, chain, memory } = *self;
        let (slots, rows) = (Slots::<V>::new(memory), const { rows::<V>() });
        let slot =
            |lane: Lane, row: usize| number(lane) / WARP * WARP * rows + number(lane) % WARP + row * WARP;
        let index = |lane: Lane, row: usize| tile * rows * LANES + slot(lane, row);

        let sweep = |loads: bool, tests: bool| {
            team.map(|lane| {
                let mut mask = 0_u32;
                let mut fetch = |row: usize| {
                    mask |= u32::from(tests && test(index(lane, row), slot(lane, row))) << row;
                    if loads {
                        // SAFETY: the slot is this lane's own.
                        unsafe { slots.at(slot(lane, row)).write(load(index(lane, row))) };
                    }
                };
                if (tile + 1) * rows * LANES <= len {
                    for_rows::<MOST_ROWS>(rows, fetch);
                } else {
                    (0..rows).take_while(|&row| index(lane, row) < len).for_each(&mut fetch);
                }
                mask
            })
        };
        if READS_SLOTS {
            sweep(true, false);
            team.barrier();
        }
        let masks = sweep(!READS_SLOTS, true);
        let (within, total) =
            team.exclusive_scan(&team.map(|lane| masks[lane].count_ones()), 0, u32::wrapping_add);
        let starts = team.shuffle(&within, |_| 0);

        // The chosen values of the warp before a lane's own, in each row in turn.
        let mut kept = team.map(|_| 0_u32);
        let is_chosen = |lane: Lane, row: usize| masks[lane] >> row & 1 != 0;
        let mut count_row = |row: usize| {
            let votes = team.ballot(|lane| is_chosen(lane, row));
            let earlier =
                team.map(|lane| kept[lane] + (votes[lane] & ((1 << (number(lane) % WARP)) - 1)).count_ones());
            team.update(&mut kept, |lane, kept| *kept += votes[lane].count_ones());
            earlier
        };
        // SAFETY: the caller's promise. A value moves to a slot of its warp that has been read, with a barrier
        // between, and the counts give each a slot and a place of its own.
        unsafe {
            let posted = ChainNode::<u64, Add>::post(team, chain, tile, total.into());
            let store = |place: usize, slot: usize| {
                out.assume_exclusive().set_unchecked(place, slots.at(slot).read())
            };
            if with_rest {
                let before = posted.total_before(team);
                for row in 0..rows {
                    let earlier = count_row(row);
                    team.map(|lane| {
                        let (index, place) =
                            (index(lane, row), before as usize + (starts[lane] + earlier[lane]) as usize);
                        if index < len {
                            store(
                                if is_chosen(lane, row) { place } else { len - 1 - (index - place) },
                                slot(lane, row),
                            );
                        }
                    });
                }
                return before + u64::from(total);
            }

            // Closing the gaps while earlier tiles catch up leaves whole lines to store.
            let first_slot = |lane: Lane| slot(lane, 0) - number(lane) % WARP;
            let mut close_gaps = |row| {
                let earlier = count_row(row);
                let values = team.map(|lane| slots.at(slot(lane, row)).cast::<MaybeUninit<V>>().read());
                team.warp_barrier();
                team.map(|lane| {
                    if is_chosen(lane, row) {
                        slots.at(first_slot(lane) + earlier[lane] as usize).write(values[lane].assume_init());
                    }
                });
            };
            if total as usize >= rows / 2 {
                for_rows::<MOST_ROWS>(rows, close_gaps);
            } else {
                let mut in_use = team.reduce(&masks, |a, b| a | b);
                while in_use != 0 {
                    close_gaps(in_use.trailing_zeros() as usize);
                    in_use &= in_use - 1;
                }
            }
            let before = posted.total_before(team);
            team.map(|lane| {
                let start = before as usize + starts[lane] as usize;
                // A warp with few values leaves after the first rows.
                for part in 0..rows / FEWEST_ROWS {
                    if (part * FEWEST_ROWS * WARP) as u32 >= kept[lane] {
                        break;
                    }
                    gpu_layout::unroll::<FEWEST_ROWS>(|row| {
                        let n = number(lane) % WARP + (part * FEWEST_ROWS + row) * WARP;
                        if (n as u32) < kept[lane] {
                            store(start + n, first_slot(lane) + n);
                        }
                    });
                }
            });
            before + u64::from(total)
        }
    }
}
