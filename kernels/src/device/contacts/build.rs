//! The kernels that build the lists, in their order. A first search counts each sphere's partners, and keeps the first few as a
//! draft. Only the spheres that have more are searched again, once the lists have their room.

use super::{BAND, Slots, TOUCHED};
use crate::device::{
    each,
    hashed::{Ball, Hashed},
    rearrange::NONE,
};
use gpu_layout::{Parameter, prelude::*};

/// The room that each sphere has in the drafts.
pub const DRAFT: u32 = 16;

/// The place of a sphere's partner in the drafts, which are interleaved like the lists.
#[inline(always)]
fn drafted(sphere: usize, k: u32) -> usize {
    (sphere / BAND * DRAFT as usize + k as usize) * BAND + sphere % BAND
}

/// Where a search puts the partners: in the drafts the first time, and in the lists the second.
#[derive(Parameter)]
pub struct Filling<'a> {
    /// The counts and the starts of the bands are empty in the first search.
    pub counts: View<'a, u32>,
    pub starts: View<'a, u32>,
    pub partners: AtomicView<'a, u32>,
}

impl Filling<'_> {
    #[inline(always)]
    fn lacks(&self, sphere: usize) -> bool {
        self.counts.get(sphere).is_none_or(|count| count > DRAFT)
    }

    #[inline(always)]
    fn put(&self, sphere: usize, k: u32, partner: u32) {
        if !self.counts.is_empty() {
            self.partners.store(Slots::of(sphere, 0, self.starts).at(k), partner);
        } else if k < DRAFT {
            self.partners.store(drafted(sphere, k), partner);
        }
    }
}

/// Finds the partners of a sphere that are of its own level or larger. In one set, it passes over the sphere itself.
#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>, block = 128)]
pub fn find_larger<R: Real, const D: usize>(
    count: &mut u32,
    ball: &Whole<Ball<R, D>>,
    #[index] i: usize,
    (margin, is_one_set): (R, bool),
    table: Hashed<R, D>,
    lists: Filling,
) {
    let (ball, own) = (ball.prepared(table.buckets.domain, margin), if is_one_set { i as u32 } else { NONE });
    *count = 0;
    if !lists.lacks(i) {
        return;
    }
    table.search(
        ball,
        table.buckets.level_of(ball.radius),
        #[inline(always)]
        |other| {
            if other != own {
                lists.put(i, *count, other);
                *count += 1;
            }
        },
    );
}

/// Adds a sphere to the lists of its partners that are of a larger level, since they would have to search too many cells for it.
#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>, block = 128)]
pub fn join_larger<R: Real, const D: usize>(
    ball: &Whole<Ball<R, D>>,
    #[index] i: usize,
    margin: R,
    table: Hashed<R, D>,
    counts: AtomicView<u32>,
    lists: Filling,
) {
    let ball = ball.prepared(table.buckets.domain, margin);
    table.search(
        ball,
        table.buckets.level_of(ball.radius) + 1,
        #[inline(always)]
        |owner| {
            if lists.lacks(owner as usize) {
                lists.put(owner as usize, counts.fetch_add(owner as usize, 1), i as u32);
            }
        },
    );
}

#[kernel]
pub fn measure_bands(size: &mut u32, #[index] band: usize, counts: View<u32>) {
    let longest = (0..BAND).fold(0, |longest, n| counts.get(BAND * band + n).unwrap_or(0).max(longest));
    *size = longest.saturating_mul(BAND as u32);
}

/// The kernels that follow write to each list without atomics, so they need proof that no two overlap, even if a panic
/// elsewhere on the stream has made it skip a kernel. This one cannot panic. It sets `verdict`, which starts as zeros, to whether it
/// ran, whether it found a fault, the number of slots, and whether some list is longer than a draft.
#[kernel]
pub fn check_bands(&count: &u32, #[index] i: usize, starts: View<u32>, verdict: AtomicView<u32>) {
    let bound = |band: usize| starts.get(band).unwrap_or(0) as usize;
    if bound(i / BAND) + BAND * count as usize > bound(i / BAND + 1) {
        verdict.store(1, 1);
    }
    if count > DRAFT {
        verdict.store(3, 1);
    }
    if i == 0 {
        verdict.store(0, 1);
        verdict.store(2, starts.last().unwrap_or(0));
    }
}

/// The lists of the last build, and the index that each of today's spheres had then, if any.
#[derive(Parameter)]
pub struct Earlier<'a> {
    #[own]
    pub own: u32,
    pub others: View<'a, u32>,
    pub counts: View<'a, u32>,
    pub starts: View<'a, u32>,
    pub partners: View<'a, u32>,
}

/// Sorts each list, from its draft if that is whole, and finds the earlier slot of each pair that touched.
///
/// # Safety
///
/// `check_bands` must have passed these counts and starts.
#[kernel]
pub unsafe fn link(
    &count: &u32,
    #[index] i: usize,
    starts: View<u32>,
    drafts: View<u32>,
    partners: UnsafeView<u32>,
    sources: AtomicView<u32>,
    earlier: Earlier,
) {
    // SAFETY: the caller's promise, since only this sphere's slots are used.
    let (slots, mut partners) = (Slots::of(i, count, starts), unsafe { partners.assume_exclusive() });
    let len = earlier.counts.get(earlier.own as usize).unwrap_or(0);
    let before =
        if len == 0 { Slots { first: 0, len } } else { Slots::of(earlier.own as usize, len, earlier.starts) };
    if count <= DRAFT {
        // Short lists are ranked and matched in registers. A search in memory would wait for each of its loads.
        let all = drafts.slice(drafted(i, 0)..=drafted(i, DRAFT - 1));
        let draft: [u32; DRAFT as usize] = each(|k| if (k as u32) < count { all.at(BAND * k) } else { NONE });
        let old: [u32; DRAFT as usize] =
            each(
                |k| if (k as u32) < len { earlier.partners.get(before.at(k as u32)).unwrap_or(0) } else { 0 },
            );
        for k in 0..count {
            let partner = all.at(BAND * k as usize);
            let (slot, sought) = (
                slots.at(draft.iter().map(|&other| u32::from(other < partner)).sum()),
                earlier.others.at(partner as usize),
            );
            let place =
                (0..DRAFT).fold(NONE, |place, k| if old[k as usize] == sought | TOUCHED { k } else { place });
            let is_carried = len <= DRAFT && sought != NONE && place != NONE;
            partners.set(slot, if is_carried { partner | TOUCHED } else { partner });
            if is_carried {
                sources.store(slot, before.at(place) as u32);
            }
        }
        if len <= DRAFT {
            return;
        }
    }
    // Shell's sort, which for a short list is one by insertion.
    let mut gap = if count <= DRAFT { 0 } else { count };
    while gap > 1 {
        gap = if gap < 24 { 1 } else { (gap / 3) | 1 };
        for k in gap..count {
            let (partner, mut place) = (partners.at(slots.at(k)), k);
            while place >= gap && partners.at(slots.at(place - gap)) > partner {
                partners.set(slots.at(place), partners.at(slots.at(place - gap)));
                place -= gap;
            }
            partners.set(slots.at(place), partner);
        }
    }
    if len == 0 {
        return;
    }
    for k in 0..count {
        let partner = partners.at(slots.at(k));
        let (sought, mut first, mut len) = (earlier.others.at(partner as usize), 0, len);
        while len > 1 {
            first += if earlier.partners.at(before.at(first + len / 2)) & !TOUCHED <= sought {
                len / 2
            } else {
                0
            };
            len -= len / 2;
        }
        if sought != NONE && earlier.partners.at(before.at(first)) == sought | TOUCHED {
            partners.set(slots.at(k), partner | TOUCHED);
            sources.store(slots.at(k), before.at(first) as u32);
        }
    }
}
