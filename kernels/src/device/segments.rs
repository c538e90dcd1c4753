//! The total of each segment of a vector, in one pass, however long the segments are.
//!
//! A tile of values goes through shared memory, where each lane adds up a run of neighbours and starts afresh after each
//! value that ends a segment. A scan over the lanes, and then over the tiles, gives each lane what its first segment lacks.
//!
//! A team loads nothing while it waits for earlier tiles, so tiles should be few and long. The keys therefore pass through
//! the same memory before the values, and the count of segments is posted while the values are on their way.

use super::{
    LANES,
    chain::{self, Chain, ChainNode},
    count_up_to, for_rows, number,
    slots::Slots,
};
use core::{marker::PhantomData, ops::Range};
use gpu_layout::{
    Parameter,
    accumulate::{Add, Operator},
    prelude::*,
    team::*,
};

/// A lane has a bit for each value of its run.
const LONGEST_RUN: usize = 31;

/// A lane's share of the memory for values. It is a little less than that of a scan, to leave room for `LISTED`.
const RUN_BYTES: usize = LONGEST_RUN * size_of::<u32>();

/// How many of a tile's segments are listed at a time, by their keys or by their last slots. It is what fits beside
/// the values when five teams share a multiprocessor.
const LISTED: usize = 10 * LANES;

/// The values of one lane. An odd number keeps lanes on different banks of shared memory.
pub const fn run<T>() -> usize {
    match RUN_BYTES.checked_div(size_of::<T>()) {
        Some(0) => panic!("a segmented reduction takes records of 124 bytes at most"),
        Some(fitting @ 1..=LONGEST_RUN) => (fitting - 1) | 1,
        _ => LONGEST_RUN,
    }
}

/// What a stretch of values adds up to: whether a segment ends in it, and the total of the values after the last that does.
pub type Tally<T> = (bool, T);

struct Join<Op>(PhantomData<Op>);

impl<T, Op: Operator<T>> Operator<Tally<T>> for Join<Op> {
    const IDENTITY: Tally<T> = (false, Op::IDENTITY);

    #[inline(always)]
    fn combine(a: Tally<T>, b: Tally<T>) -> Tally<T> {
        (a.0 | b.0, if b.0 { b.1 } else { Op::combine(a.1, b.1) })
    }
}

/// Segments that end where the key changes.
#[derive(Parameter)]
pub struct ByKey<'a> {
    pub keys: View<'a, u32>,
    /// Whether each key only says, by not being 0, that a segment ends with it.
    pub are_marks: bool,
    /// `unique` and `count` receive the key of each segment and their number, unless the keys are marks.
    pub unique: UnsafeView<'a, u32>,
    pub count: InPhase<AtomicView<'a, u64>>,
    /// Passes on the number of segments.
    pub chain: Chain<'a>,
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

#[kernel(for <u8>, <u16>, <u64>)]
pub fn mark_ends<B: GpuLayout + PartialEq>(mark: &mut u32, #[index] i: usize, keys: View<B>) {
    *mark = u32::from(keys.get(i + 1) != Some(keys.at(i)));
}

/// Writes the total of each segment. They go by key if there are no shares.
///
/// # Safety
///
/// The teams must be whole, and have a tile of `run` values for each lane, of which there are fewer than 2^32. The chains
/// must be zeros. By key, there must be a key for each value, and room for as many results. By start, the shares must not fall.
#[kernel(for <u32, Add>, <i32, Add>, <u64, Add>, <i64, Add>, <f32, Add>, <f64, Add>, block = LANES, resident = 5)]
pub unsafe fn segments<T: GpuLayout, Op: Operator<T>>(
    team: Team,
    values: View<T>,
    totals: UnsafeView<T>,
    by_key: ByKey,
    by_start: ByStart,
    chain: Chain,
    #[shared(RUN_BYTES * LANES / size_of::<u128>())] memory: UnsafeView<u128>,
    #[shared(LISTED)] list: UnsafeView<u32>,
) {
    let (run, number) = (const { run::<T>() }, chain::take_tile(&team, chain));
    let (first, slots) = (number * run * LANES, Slots::<T>::new(memory));
    let len = values.len().saturating_sub(first).min(run * LANES);
    let tile = Tile { team: &team, number, first, len, slots, list };
    // SAFETY: the caller's promise. No other team has this tile.
    unsafe {
        if by_start.shares.is_empty() {
            tile.reduce_by_key::<Op>(values, totals, &by_key, chain, Slots::new(memory));
        } else {
            tile.add_up::<Op>(values, &tile.ends_by_start(&by_start), chain);
            tile.for_each_segment(&by_start, |segment, is_empty, last| {
                if let Some(segment) = segment {
                    totals
                        .assume_exclusive()
                        .set(segment, if is_empty { Op::IDENTITY } else { slots.at(last).read() });
                }
            });
        }
    }
}

/// One team's values. Between two barriers each word of shared memory has one lane, or is only read, or is changed atomically.
#[derive(Clone, Copy)]
struct Tile<'a, T> {
    team: &'a Team<'a>,
    number: usize,
    first: usize,
    len: usize,
    slots: Slots<T>,
    list: UnsafeView<'a, u32>,
}

impl<T: GpuLayout> Tile<'_, T> {
    /// `held` is the memory of the slots, which first holds the keys.
    #[inline(always)]
    unsafe fn reduce_by_key<Op: Operator<T>>(
        &self,
        values: View<T>,
        totals: UnsafeView<T>,
        by_key: &ByKey,
        chain: Chain,
        held: Slots<u32>,
    ) {
        let Self { team, slots, .. } = *self;
        // SAFETY: the kernel's conditions. The counts give each segment a place of its own, which is not past that of its last
        // value. A barrier lies between filling the list and reading it, and before filling it again.
        unsafe {
            let ends = self.ends_by_key(by_key, held);
            let (ranks, count) =
                team.exclusive_scan(&team.map(|lane| ends[lane].count_ones()), 0, u32::wrapping_add);
            let counted = ChainNode::<u32, Add>::post(team, by_key.chain, self.number, count);
            let store_keys = |before: u32, listed: u32| {
                if !by_key.are_marks {
                    self.drain(before, listed..count, |place, key| {
                        by_key.unique.assume_exclusive().set_unchecked(place, key)
                    });
                }
            };

            // Keys that fit the list stay there until the values are in, by when the earlier tiles have posted their counts.
            let (all_ends, key) =
                (|| team.map(|lane| (ends[lane], ranks[lane])), |slot| held.at(slot).read());
            let (mut unlisted, mut early) = (all_ends(), None);
            if count <= LISTED as u32 {
                self.fill(&mut unlisted, 0, key);
            } else {
                let before = *early.insert(counted.total_before(team));
                for listed in (0..count).step_by(LISTED) {
                    self.fill(&mut unlisted, listed, key);
                    store_keys(before, listed);
                    team.barrier();
                }
            }
            self.add_up::<Op>(values, &ends, chain);
            let before = early.unwrap_or_else(|| {
                let before = counted.total_before(team);
                store_keys(before, 0);
                before
            });

            let mut unlisted = all_ends();
            for listed in (0..count).step_by(LISTED) {
                team.barrier();
                self.fill(&mut unlisted, listed, |slot| slot as u32);
                self.drain(before, listed..count, |place, slot| {
                    totals.assume_exclusive().set_unchecked(place, slots.at(slot as usize).read());
                });
            }
            if self.number + 1 == team.count() && !by_key.are_marks {
                team.single(|lane| by_key.count.get(lane).store(0, u64::from(before + count)));
            }
        }
    }

    /// Loads the values, and leaves the total of each segment in its last slot. `ends` has a mask for each lane, with a bit for
    /// each value of its run that ends a segment.
    #[inline(always)]
    unsafe fn add_up<Op: Operator<T>>(&self, values: View<T>, ends: &PerLane<u32>, chain: Chain) {
        let Self { team, slots, .. } = *self;
        // SAFETY: the kernel's conditions. The slots are those of values, and after the barrier each lane keeps to its run.
        unsafe {
            self.load(slots, values);
            let (within, own) =
                team.exclusive_scan(&self.add_runs::<Op>(ends), Join::<Op>::IDENTITY, Join::<Op>::combine);
            let posted = ChainNode::<Tally<T>, Join<Op>>::post(team, chain, self.number, own);
            if !own.0 {
                return;
            }
            let previous = posted.previous(team);
            let before = if previous.0 { previous } else { posted.total_before(team) };
            team.phase(|lane| {
                if ends[lane] != 0 {
                    let slot =
                        slots.at(number(lane) * const { run::<T>() } + ends[lane].trailing_zeros() as usize);
                    slot.write(Op::combine(Join::<Op>::combine(before, within[lane]).1, slot.read()));
                }
            });
        }
    }

    /// Fills the slots from the tile's part of `source`, which must be as long as the values, and then meets at a barrier.
    #[inline(always)]
    unsafe fn load<V: GpuLayout>(&self, slots: Slots<V>, source: View<V>) {
        let (Self { team, first, len, .. }, run) = (*self, const { run::<T>() });
        // SAFETY: the caller's promise.
        let copy = |lane: usize, row: usize| unsafe {
            slots.at(lane).add(row * LANES).write(source.get_unchecked(first + lane + row * LANES));
        };
        if len == run * LANES {
            for_rows::<LONGEST_RUN>(run, |row| _ = team.map(|lane| copy(number(lane), row)));
        } else {
            team.map(|lane| (lane.index()..len).step_by(LANES).for_each(|slot| copy(slot, 0)));
        }
        team.barrier();
    }

    /// Loads the keys into `held`, and returns each lane's mask of ends.
    #[inline(always)]
    unsafe fn ends_by_key(&self, &ByKey { keys, are_marks, .. }: &ByKey, held: Slots<u32>) -> PerLane<u32> {
        let Self { team, first, len, .. } = *self;
        // SAFETY: there is a key for each value, and a slot for each key.
        unsafe {
            let beyond = keys.get(first + len);
            self.load(held, keys);
            team.map(|lane| {
                let mut ends = 0;
                in_run::<T>(lane, len, |k, slot| {
                    let key = held.at(slot).read();
                    let next = if slot + 1 < len { held.at(slot + 1).read() } else { beyond.unwrap_or(!key) };
                    ends |= u32::from(key != if are_marks { 0 } else { next }) << k;
                });
                ends
            })
        }
    }

    /// Returns each lane's mask of ends, which it collects in the list.
    #[inline(always)]
    unsafe fn ends_by_start(&self, by_start: &ByStart) -> PerLane<u32> {
        let (Self { team, len, list: masks, .. }, run) = (*self, const { run::<T>() });
        // SAFETY: there is a mask for each lane.
        unsafe {
            team.phase(|lane| masks.assume_exclusive().set_unchecked(number(lane), 0));
            self.for_each_segment(by_start, |_, _, last| {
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
        visit: impl Fn(Option<usize>, bool, usize) + Sync,
    ) {
        let (Self { team, first, len, .. }, share) =
            (*self, shares.at(self.number) as usize..shares.at(self.number + 1) as usize);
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
            (ends[lane] != 0, total)
        })
    }

    /// Lists a word for the last slot of each of the tile's next segments, after the `listed` earlier ones, and then meets at a
    /// barrier. Each lane has the mask of its ends that are yet to be listed, and the number of ends before those.
    #[inline(always)]
    unsafe fn fill(
        &self,
        unlisted: &mut PerLane<(u32, u32)>,
        listed: u32,
        word: impl Fn(usize) -> u32 + Sync,
    ) {
        let Self { team, list, .. } = *self;
        team.update(unlisted, |lane, (ends, rank)| {
            while *ends != 0 && *rank - listed < LISTED as u32 {
                let slot = number(lane) * const { run::<T>() } + ends.trailing_zeros() as usize;
                // SAFETY: the counts give each end a rank of its own.
                unsafe { list.assume_exclusive().set_unchecked((*rank - listed) as usize, word(slot)) };
                (*ends, *rank) = (*ends & (*ends - 1), *rank + 1);
            }
        });
        team.barrier();
    }

    /// Visits the listed words, each with its segment's number. They are those of the first of the tile's segments in `left`,
    /// and `before` segments end in earlier tiles.
    #[inline(always)]
    unsafe fn drain(&self, before: u32, left: Range<u32>, visit: impl Fn(usize, u32) + Sync) {
        let Self { team, list, .. } = *self;
        team.map(|lane| {
            for n in (number(lane) as u32..(left.end - left.start).min(LISTED as u32)).step_by(LANES) {
                // SAFETY: this word has been listed.
                visit((before + left.start + n) as usize, unsafe {
                    list.assume_unwritten().get_unchecked(n as usize)
                });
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
