//! The total of each segment of a vector, in one pass, however long the segments are.
//!
//! A tile of values goes through shared memory, where each lane adds up a run of neighbours and starts afresh after each
//! value that ends a segment. A scan over the lanes, and then over the tiles, gives each lane what its first segment lacks.

use super::{
    LANES,
    chain::{self, Chain, ChainNode},
    for_rows, number,
    slots::{self, LANE_BYTES, Slots},
};
use core::marker::PhantomData;
use gpu_layout::{
    Parameter,
    accumulate::{Add, Operator},
    prelude::*,
    team::*,
};

/// A lane has a bit for each value of its run, in half a word.
const LONGEST_RUN: usize = 15;

/// The values of one lane, each with a key. An odd number keeps lanes on different banks of shared memory, and the byte that
/// is left over makes room for the next tile's first key.
pub const fn run<T>() -> usize {
    match (LANE_BYTES - 1) / (size_of::<T>() + size_of::<u32>()) {
        0 => panic!("a segmented reduction takes records of 120 bytes at most"),
        fitting @ 1..=LONGEST_RUN => (fitting - 1) | 1,
        _ => LONGEST_RUN,
    }
}

/// What a stretch of values adds up to: how many segments end in it, and the total of the values after the last of those.
pub type Tally<T> = (u32, T);

struct Join<Op>(PhantomData<Op>);

impl<T, Op: Operator<T>> Operator<Tally<T>> for Join<Op> {
    const IDENTITY: Tally<T> = (0, Op::IDENTITY);

    #[inline(always)]
    fn combine(a: Tally<T>, b: Tally<T>) -> Tally<T> {
        (a.0.wrapping_add(b.0), if b.0 == 0 { Op::combine(a.1, b.1) } else { b.1 })
    }
}

/// Segments that end where the key changes.
#[derive(Parameter)]
pub struct ByKey<'a> {
    pub keys: View<'a, u32>,
    /// Whether each key only says, by not being 0, that a segment ends with it.
    pub are_marks: bool,
    /// These two receive the key of each segment and their number, unless the keys are marks.
    pub unique: UnsafeView<'a, u32>,
    pub count: InPhase<AtomicView<'a, u64>>,
}

/// Segments that lie between given places.
#[derive(Parameter)]
pub struct ByStart<'a> {
    pub starts: View<'a, u32>,
    /// For each tile, and then for the end, the first of the starts that is its business.
    pub shares: View<'a, u32>,
}

/// A start is the business of the tile with the value before it. The shares rise even if the starts do not, since two
/// searches part ways only once, and then the one for the lower place goes left.
#[kernel]
pub fn share_out(share: &mut u32, #[index] tile: usize, starts: View<u32>, tile_len: usize, tiles: usize) {
    *share = match tile {
        0 => 0,
        _ if tile == tiles => starts.len() as u32,
        _ => count_up_to(starts, tile * tile_len) as u32,
    };
}

/// How many of the rising `starts` are not above `place`.
#[inline(always)]
pub fn count_up_to(starts: View<u32>, place: usize) -> usize {
    let (mut low, mut high) = (0, starts.len());
    while low < high {
        let middle = (low + high) / 2;
        (low, high) = if starts.at(middle) as usize <= place { (middle + 1, high) } else { (low, middle) };
    }
    low
}

#[kernel(for <u8>, <u16>, <u64>)]
pub fn mark_ends<B: GpuLayout + PartialEq>(mark: &mut u32, #[index] i: usize, keys: View<B>) {
    *mark = u32::from(keys.get(i + 1) != Some(keys.at(i)));
}

/// Writes the total of each segment. They go by key if there are no shares.
///
/// # Safety
///
/// The teams must be whole, and have a tile of `run` values for each lane, of which there are fewer than 2^32. The chain
/// must be zeros. By key, there must be a key for each value, and room for as many results. By start, the shares must not fall.
#[kernel(for <u32, Add>, <i32, Add>, <u64, Add>, <i64, Add>, <f32, Add>, <f64, Add>, block = LANES, resident = 6)]
pub unsafe fn segments<T: GpuLayout, Op: Operator<T>>(
    team: Team,
    values: View<T>,
    totals: UnsafeView<T>,
    by_key: ByKey,
    by_start: ByStart,
    chain: Chain,
    #[shared(slots::WORDS)] memory: UnsafeView<u128>,
    #[shared(LANES)] masks: UnsafeView<u32>,
) {
    let (run, number_of_tile) = (const { run::<T>() }, chain::take_tile(&team, chain));
    let (first, slots) = (number_of_tile * run * LANES, Slots::<T>::new(memory));
    let tile =
        Tile { team: &team, first, len: values.len().saturating_sub(first).min(run * LANES), slots, masks };
    let is_by_key = by_start.shares.is_empty();
    // SAFETY: the caller's promise. The steps are in their order, and no other team has this tile.
    unsafe {
        let ends = if is_by_key {
            tile.load_with_keys(values, &by_key)
        } else {
            tile.load_and_mark(values, &by_start, number_of_tile)
        };
        let (within, own) =
            team.exclusive_scan(&tile.add_runs::<Op>(&ends), Join::<Op>::IDENTITY, Join::<Op>::combine);
        let before =
            ChainNode::<Tally<T>, Join<Op>>::post(&team, chain, number_of_tile, own).total_before(&team);
        team.phase(|lane| {
            if ends[lane] != 0 {
                let slot = slots.at(number(lane) * run + ends[lane].trailing_zeros() as usize);
                slot.write(Op::combine(Join::<Op>::combine(before, within[lane]).1, slot.read()));
            }
            masks.assume_exclusive().set_unchecked(number(lane), ends[lane] | within[lane].0 << u16::BITS);
        });
        if !is_by_key {
            return tile.for_each_segment(&by_start, number_of_tile, |segment, is_empty, last| {
                if let Some(segment) = segment {
                    totals
                        .assume_exclusive()
                        .set(segment, if is_empty { Op::IDENTITY } else { slots.at(last).read() });
                }
            });
        }
        tile.store_by_key(totals, &by_key, before.0);
        if number_of_tile + 1 == team.count() && !by_key.are_marks {
            team.single(|lane| by_key.count.get(lane).store(0, u64::from(before.0 + own.0)));
        }
    }
}

/// One team's values. Between two barriers each slot and each mask has one lane, or is only read, or is changed atomically.
#[derive(Clone, Copy)]
struct Tile<'a, T> {
    team: &'a Team<'a>,
    first: usize,
    len: usize,
    slots: Slots<T>,
    /// For each lane, a bit for each value of its run that ends a segment. At the end, the upper half has the number of
    /// segments that end in earlier lanes.
    masks: UnsafeView<'a, u32>,
}

impl<T: GpuLayout> Tile<'_, T> {
    /// The keys follow the values.
    #[inline(always)]
    fn keys(&self) -> Slots<u32> {
        self.slots.after(const { run::<T>() * LANES })
    }

    /// Visits the slots that are in use, with neighbouring lanes on neighbouring slots.
    #[inline(always)]
    fn striped(&self, visit: impl Fn(usize) + Sync) {
        let (len, run) = (self.len, const { run::<T>() });
        if len == run * LANES {
            for_rows::<LONGEST_RUN>(run, |row| _ = self.team.map(|lane| visit(row * LANES + number(lane))));
        } else {
            self.team.map(|lane| (number(lane)..len).step_by(LANES).for_each(&visit));
        }
    }

    /// Returns each lane's mask.
    #[inline(always)]
    unsafe fn load_with_keys(&self, values: View<T>, &ByKey { keys, are_marks, .. }: &ByKey) -> PerLane<u32> {
        let (Self { team, first, len, slots, .. }, held) = (*self, self.keys());
        // SAFETY: there is a key for each value, and a slot for one more key.
        unsafe {
            self.striped(|slot| {
                slots.at(slot).write(values.get_unchecked(first + slot));
                held.at(slot).write(keys.get_unchecked(first + slot));
            });
            team.phase(|lane| {
                if number(lane) == 0 && len != 0 {
                    held.at(len)
                        .write(keys.get(first + len).unwrap_or_else(|| !keys.get_unchecked(first + len - 1)));
                }
            });
            team.map(|lane| {
                let mut ends = 0;
                in_run::<T>(lane, len, |k, slot| {
                    let next = held.at(slot + 1).read();
                    ends |= u32::from(held.at(slot).read() != if are_marks { 0 } else { next }) << k;
                });
                ends
            })
        }
    }

    /// Returns each lane's mask.
    #[inline(always)]
    unsafe fn load_and_mark(&self, values: View<T>, by_start: &ByStart, tile: usize) -> PerLane<u32> {
        let (Self { team, first, len, slots, masks }, run) = (*self, const { run::<T>() });
        // SAFETY: the slots are those of values, and there is a mask for each lane.
        unsafe {
            team.phase(|lane| masks.assume_exclusive().set_unchecked(number(lane), 0));
            self.striped(|slot| slots.at(slot).write(values.get_unchecked(first + slot)));
            self.for_each_segment(by_start, tile, |_, _, last| {
                if last < len {
                    masks.assume_atomic().fetch_or(last / run, 1 << (last % run));
                }
            });
            team.barrier();
            team.map(|lane| masks.assume_unwritten().get_unchecked(number(lane)))
        }
    }

    /// Visits the segments that end in this tile with their number, whether they are empty, and the slot of the value
    /// before their end, which is in use unless they are empty. What lies before the first start is a segment with no number.
    #[inline(always)]
    fn for_each_segment(
        &self,
        &ByStart { starts, shares }: &ByStart,
        tile: usize,
        visit: impl Fn(Option<usize>, bool, usize) + Sync,
    ) {
        let (Self { team, first, len, .. }, share) =
            (*self, shares.at(tile) as usize..shares.at(tile + 1) as usize);
        team.map(|lane| {
            for bound in (share.start + number(lane)..share.end).step_by(LANES) {
                let (segment, end) = (bound.checked_sub(1), starts.at(bound) as usize);
                let (start, last) =
                    (segment.map_or(0, |segment| starts.at(segment) as usize), end.wrapping_sub(first + 1));
                assert!(
                    start <= end && (last < len || end == 0),
                    "the starts of segments must not fall, nor pass the end of the values"
                );
                visit(segment, start == end, last);
            }
        });
    }

    /// Leaves, in the slot of each value that ends a segment, the total of those values of the segment that are in its run.
    #[inline(always)]
    unsafe fn add_runs<Op: Operator<T>>(&self, ends: &PerLane<u32>) -> PerLane<Tally<T>> {
        let Self { team, len, slots, .. } = *self;
        team.map(|lane| {
            let mut total = Op::IDENTITY;
            // SAFETY: the slot has been loaded, and is in this lane's run.
            in_run::<T>(lane, len, |k, slot| unsafe {
                total = Op::combine(total, slots.at(slot).read());
                if ends[lane] >> k & 1 != 0 {
                    slots.at(slot).write(core::mem::replace(&mut total, Op::IDENTITY));
                }
            });
            (ends[lane].count_ones(), total)
        })
    }

    /// `before` segments end in earlier tiles.
    #[inline(always)]
    unsafe fn store_by_key(
        &self,
        totals: UnsafeView<T>,
        &ByKey { unique, are_marks, .. }: &ByKey,
        before: u32,
    ) {
        let (Self { slots, masks, .. }, held, run) = (*self, self.keys(), const { run::<T>() as u32 });
        // SAFETY: the counts give each segment a place of its own, which is not past that of its last value.
        self.striped(|slot| unsafe {
            let (mask, k) =
                (masks.assume_unwritten().get_unchecked((slot as u32 / run) as usize), slot as u32 % run);
            if mask >> k & 1 != 0 {
                let place = (before + (mask >> u16::BITS) + (mask & ((1 << k) - 1)).count_ones()) as usize;
                totals.assume_exclusive().set_unchecked(place, slots.at(slot).read());
                if !are_marks {
                    unique.assume_exclusive().set_unchecked(place, held.at(slot).read());
                }
            }
        });
    }
}

/// Visits those slots below `len` that are in the lane's own run, in order, each with its place in the run.
#[inline(always)]
fn in_run<T>(lane: Lane, len: usize, mut visit: impl FnMut(usize, usize)) {
    let run = const { run::<T>() };
    let start = number(lane) * run;
    if len == run * LANES {
        for_rows::<LONGEST_RUN>(run, |k| visit(k, start + k));
    } else {
        (start..len.min(start + run)).for_each(|slot| visit(slot - start, slot));
    }
}
