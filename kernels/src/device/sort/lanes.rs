//! The sort for a GPU, after Adinets and Merrill's "Onesweep" (2022): one kernel counts every digit of every key,
//! and then each pass reads and writes the keys once.

use super::{Bits, DIGITS, Order};
use crate::device::{LANES, for_rows, number, slots::Slots};
use gpu_layout::{prelude::*, team::*, unroll};

const WARPS: usize = LANES / WARP;

/// The most keys that a lane has in a pass.
const ROWS: usize = 40;

/// The keys that one team moves.
pub const fn tile_len<B>() -> usize {
    LANES * if size_of::<B>() <= 4 { ROWS } else { ROWS / 2 }
}

/// The keys that a lane counts at once.
const BATCH: usize = 16;

/// The keys that one team counts, of so many. A short sort has less for each, to keep every multiprocessor busy.
#[inline(always)]
pub fn counted(len: usize) -> usize {
    (len / 256).next_multiple_of(BATCH * LANES).clamp(BATCH * LANES, 256 * LANES)
}

/// The state of a sort, which starts as zeros, has three parts. For each pass, its number plus 1 once the kernel
/// before it has run, which a pending panic prevents.
const READY: usize = 0;
/// For each pass, the tiles that have started.
const STARTED: usize = 16;
/// For each pass, the keys with each digit.
const TOTALS: usize = 32;

pub const STATE_WORDS: usize = TOTALS + 8 * DIGITS;

type State<'a> = InPhase<AtomicView<'a, u64>>;

/// A tile posts a word for each digit: first its count, and then the place after its last key with that digit.
/// A flag leaves 30 bits for either, so a longer sort posts the top bits of a place in a second plane of words.
const COUNT: u32 = 1 << 30;
const PLACE: u32 = 1 << 31;

/// The shape of the posts.
pub const fn post_words(len: usize, tiles: usize) -> usize {
    tiles * DIGITS * if len < COUNT as usize { 1 } else { 2 }
}

#[kernel(for <u8>, <u16>, <u32>, <u64>, block = LANES)]
pub fn count_digits<B: Bits>(
    team: Team,
    keys: View<B>,
    order: Order,
    state: State,
    #[shared(8 * DIGITS)] mut counts: Tile<u32>,
) {
    let each = counted(keys.len());
    let (first, end) = (team.index() * each, keys.len().min((team.index() + 1) * each));
    team.write_atomically(&mut counts, |lane, counts| {
        let count = |key: B| {
            unroll::<8>(|pass| {
                if pass < size_of::<B>() {
                    counts.fetch_add(pass * DIGITS + order.rank(key).byte(pass as u32), 1);
                }
            });
        };
        let mut next = first + number(lane);
        while next + (BATCH - 1) * LANES < end {
            let mut batch = [B::default(); BATCH];
            // SAFETY: the batch ends within the keys.
            unroll::<BATCH>(|k| batch[k] = unsafe { keys.get_unchecked(next + k * LANES) });
            unroll::<BATCH>(|k| count(batch[k]));
            next += BATCH * LANES;
        }
        (next..end).step_by(LANES).for_each(|index| count(keys.at(index)));
    });
    team.write(&mut counts, |lane, index, count| {
        if *count != 0 {
            state.get(lane).fetch_add(TOTALS + index, u64::from(*count));
            state.get(lane).store(READY, 1);
        }
    });
}

/// Moves the keys, and the values if there are any, into the order of one byte. A pass is bound by requests to
/// the L2 cache, so tiles are as long as registers allow, and keys and values share one buffer in turn.
///
/// # Safety
///
/// Each team must have all its lanes, and there must be one for each tile. The state must be what `count_digits`
/// and the earlier passes left, for these keys, and the posts must be zeros. The four containers must be equally
/// long, within 32 bits, except that both of the values may be empty.
#[kernel(for <u8>, <u16>, <u32>, <u64>, block = LANES, resident = 2)]
pub unsafe fn sort_pass<B: Bits>(
    team: Team,
    keys: View<B>,
    values: View<u32>,
    keys_out: UnsafeView<B>,
    values_out: UnsafeView<u32>,
    (order, pass): (Order, u32),
    state: State,
    posts: InPhase<AtomicView<u32>>,
    #[shared(WARPS * DIGITS)] counters: UnsafeView<u32>,
    #[shared(ROWS * LANES / 4)] memory: UnsafeView<u128>,
) {
    let (rows, stage, tiles) = (const { tile_len::<B>() / LANES }, pass as usize, team.count());
    let (tile_keys, tile_values) = (Slots::<B>::new(memory), Slots::<u32>::new(memory));
    // Between loading and storing, keys are held as their ranks.
    let digit = |rank: B| rank.byte(pass);
    let counter = |lane: Lane, digit: usize| number(lane) / WARP * DIGITS + digit;

    // SAFETY: the indices into shared memory are below its lengths, by the ranges of lanes and digits, and because
    // the counts place each key of the tile once. Each slot has one writer between barriers: a counter belongs to
    // a warp while keys are counted and ranked, and to a digit's lane otherwise. The totals are those of these
    // keys, so each has a place of its own in the output.
    unsafe {
        let get = |index: usize| counters.assume_exclusive().as_view().get_unchecked(index);
        let set = |index: usize, count: u32| counters.assume_exclusive().set_unchecked(index, count);
        team.map(|lane| unroll::<WARPS>(|warp| set(warp * DIGITS + number(lane), 0)));
        let (ready, tile) = team.single(|lane| {
            let state = state.get(lane);
            (state.load(READY + stage) as u32, state.fetch_add(STARTED + stage, 1) as u32)
        });
        let (tile, base) = (tile as usize, tile as usize * tile_len::<B>());
        let len = keys.len().saturating_sub(base).min(tile_len::<B>());
        if ready == 0 || len == 0 {
            return;
        }

        // Each warp has a run of the tile. The last tile is padded with keys that come last.
        let first = |lane: Lane| number(lane) / WARP * WARP * rows + number(lane) % WARP;
        let own = team.map(|lane| {
            let mut own = load(keys, base, first(lane), rows, len, order.key(B::truncate(u64::MAX)));
            for_rows::<ROWS>(rows, |row| own[row] = order.rank(own[row]));
            own
        });
        team.phase(|lane| {
            // `ready - 1` is `pass`. Knowing that, the optimiser would hold every digit in a register until later.
            let digit = |row: usize| own[lane][row].byte(ready - 1);
            for_rows::<ROWS>(rows, |row| {
                _ = counters.assume_atomic().fetch_add(counter(lane, digit(row)), 1)
            });
        });

        // Now a lane stands for a digit.
        let counts = team.map(|lane| {
            let count = (0..WARPS).map(|warp| get(warp * DIGITS + number(lane))).sum();
            if tile != 0 {
                posts.get(lane).store(tile * DIGITS + number(lane), COUNT | count);
            }
            count
        });
        let (starts, _) = team.exclusive_scan(&counts, 0, u32::wrapping_add);
        team.phase(|lane| {
            let mut next = starts[lane];
            unroll::<WARPS>(|warp| {
                let count = get(warp * DIGITS + number(lane));
                set(warp * DIGITS + number(lane), next);
                next += count;
            });
        });

        let mut slots = team.map(|_| [0_u32; ROWS]);
        for_rows::<ROWS>(rows, |row| {
            let alike = team.match_any(|lane| digit(own[lane][row]) as u8);
            team.update(&mut slots, |lane, slots| {
                let earlier = alike[lane].count_before(lane);
                slots[row] = get(counter(lane, digit(own[lane][row]))) + earlier;
            });
            team.warp_barrier();
            team.map(|lane| {
                if alike[lane].ends_with(lane) {
                    set(counter(lane, digit(own[lane][row])), slots[lane][row] + 1);
                }
                tile_keys.at(slots[lane][row] as usize).write(own[lane][row]);
            });
            team.warp_barrier();
        });

        let places = if tile == 0 {
            let total = |lane: Lane| state.get(lane).load(TOTALS + stage * DIGITS + number(lane)) as u32;
            team.single(|lane| state.get(lane).store(READY + stage + 1, u64::from(pass) + 2));
            team.exclusive_scan(&team.map(total), 0, u32::wrapping_add).0
        } else {
            team.map(|lane| look_back(posts.get(lane), tiles, tile, number(lane)))
        };
        team.phase(|lane| {
            let (posts, next) = (posts.get(lane), places[lane].wrapping_add(counts[lane]));
            posts.store(tile * DIGITS + number(lane), PLACE | (next % COUNT));
            if posts.len() > tiles * DIGITS {
                posts.store((tiles + tile) * DIGITS + number(lane), PLACE | (next / COUNT));
            }
        });
        team.phase(|lane| set(number(lane), places[lane].wrapping_sub(starts[lane])));

        // The digits of a lane's slots are kept, four to a word, to place the values by.
        let place = |digit: usize, slot: usize| get(digit).wrapping_add(slot as u32) as usize;
        let digits = team.map(|lane| {
            let mut digits = [0_u32; ROWS / 4];
            for_slots(rows, number(lane), len, |row, slot| {
                let rank = tile_keys.at(slot).read();
                keys_out.assume_exclusive().set_unchecked(place(digit(rank), slot), order.key(rank));
                digits[row / 4] |= (digit(rank) as u32) << (row % 4 * 8);
            });
            digits
        });
        if !values.is_empty() {
            let own = team.map(|lane| load(values, base, first(lane), rows, len, 0));
            team.barrier();
            team.phase(|lane| {
                for_rows::<ROWS>(rows, |row| tile_values.at(slots[lane][row] as usize).write(own[lane][row]))
            });
            team.map(|lane| {
                for_slots(rows, number(lane), len, |row, slot| {
                    let digit = digits[lane][row / 4].byte(row as u32 % 4);
                    values_out
                        .assume_exclusive()
                        .set_unchecked(place(digit, slot), tile_values.at(slot).read());
                });
            });
        }
    }
}

/// Visits a lane's slots below `len`, with neighbouring lanes on neighbouring slots.
#[inline(always)]
fn for_slots(rows: usize, lane: usize, len: usize, mut visit: impl FnMut(usize, usize)) {
    if len == rows * LANES {
        for_rows::<ROWS>(rows, |row| visit(row, row * LANES + lane));
    } else {
        for_rows::<ROWS>(rows, |row| {
            if row * LANES + lane < len {
                visit(row, row * LANES + lane);
            }
        });
    }
}

/// Every 32nd number from `first` on, of the `len` at `base`, which must be within the view.
#[inline(always)]
unsafe fn load<T: Bits>(
    from: View<T>,
    base: usize,
    first: usize,
    rows: usize,
    len: usize,
    padding: T,
) -> [T; ROWS] {
    let mut own = [padding; ROWS];
    // SAFETY: the caller's promise.
    let at = |row: usize| unsafe { from.get_unchecked(base + first + row * WARP) };
    if len == rows * LANES {
        for_rows::<ROWS>(rows, |row| own[row] = at(row));
    } else {
        for_rows::<ROWS>(rows, |row| {
            if first + row * WARP < len {
                own[row] = at(row);
            }
        });
    }
    own
}

/// The place of a tile's first key with a digit. It adds up the counts of earlier tiles until one has posted a
/// place, as the first does instead of a count.
#[inline(always)]
fn look_back(posts: AtomicView<u32>, tiles: usize, tile: usize, digit: usize) -> u32 {
    let (mut place, mut slot) = (0_u32, tile * DIGITS + digit);
    let wait = |slot: usize| posts.wait_until(slot, |post| post != 0);
    loop {
        slot -= DIGITS;
        let post = wait(slot);
        place = place.wrapping_add(post % COUNT);
        if post >= PLACE {
            let top = if posts.len() > tiles * DIGITS { wait(tiles * DIGITS + slot) } else { 0 };
            return place.wrapping_add(top.wrapping_mul(COUNT));
        }
    }
}
