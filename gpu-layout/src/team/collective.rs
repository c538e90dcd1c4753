//! Exchanges among a team's lanes. Each combines in one fixed order, so both devices give the same bits.
//!
//! Those that span the team pass one value for each warp through 2048 bytes of shared memory.

use super::{Lane, PerLane, SCRATCH_BYTES, Team, WARP, phases::check_width};
use crate::GpuLayout;

#[cfg(gpu_build)]
use {super::warp, gpu_layout_runtime::target::gpu};

impl Team<'_> {
    /// Gives each lane the value of the lane in its own warp that `source` names, modulo 32.
    #[inline(always)]
    #[doc(alias = "__shfl_sync")]
    pub fn shuffle<T: GpuLayout>(
        &self,
        values: &PerLane<T>,
        source: impl Fn(Lane) -> usize + Sync,
    ) -> PerLane<T> {
        #[cfg(gpu_build)]
        // SAFETY: the code outside phases is uniform, and missing lanes are checked for.
        unsafe {
            let source = self.map(source).0;
            warp::expect_all_lanes();
            PerLane(warp::shuffle(values.0, source % WARP))
        }
        #[cfg(not(gpu_build))]
        self.map(|lane| values.0[lane.index() / WARP * WARP + source(lane) % WARP])
    }

    /// Gives each lane a mask with one bit for each lane of its warp whose `predicate` holds.
    #[inline(always)]
    #[doc(alias("__ballot_sync", "vote"))]
    pub fn ballot(&self, predicate: impl Fn(Lane) -> bool + Sync) -> PerLane<u32> {
        let votes = self.map(predicate).0;
        #[cfg(gpu_build)]
        // SAFETY: the code outside phases is uniform. Any mask is valid, so a lane that has panicked may be missing.
        return PerLane(unsafe { gpu::ballot(votes) });
        #[cfg(not(gpu_build))]
        {
            let masks = votes
                .chunks(WARP)
                .map(|warp| warp.iter().rfold(0, |mask, &vote| mask << 1 | u32::from(vote)));
            PerLane(masks.flat_map(|mask| [mask; WARP]).collect())
        }
    }

    /// Gives each lane a mask with one bit for each lane of its warp whose `key` has the same lowest byte.
    #[inline(always)]
    #[doc(alias("__match_any_sync", "MatchAny"))]
    #[doc(hidden)]
    pub fn match_byte(&self, key: impl Fn(Lane) -> u32 + Sync) -> PerLane<u32> {
        let keys = self.map(key).0;
        #[cfg(gpu_build)]
        // SAFETY: as in `ballot`.
        unsafe {
            let mut lanes = u32::MAX;
            crate::unroll::<8>(|bit| lanes &= gpu::agreeing(keys, 1 << bit));
            PerLane(lanes)
        }
        #[cfg(not(gpu_build))]
        self.map(|lane| {
            let (warp, own) = (&keys[lane.index() / WARP * WARP..][..WARP], keys[lane.index()] as u8);
            warp.iter().rfold(0, |mask, &key| mask << 1 | u32::from(key as u8 == own))
        })
    }

    /// Runs a closure on the first lane, and gives the whole team its result.
    #[inline(always)]
    #[doc(alias = "broadcast")]
    pub fn single<T: GpuLayout>(&self, value: impl Fn(Lane) -> T + Sync) -> T {
        #[cfg(gpu_build)]
        {
            self.check_room::<T>();
            let slot = gpu::shared_memory().cast::<T>();
            self.barrier();
            let lane = Lane::enter();
            if lane.index() == 0 {
                // SAFETY: shared memory starts with room for it, and has one writer between barriers.
                unsafe { slot.write(value(lane)) };
            }
            self.barrier();
            // SAFETY: the first lane has written, or else the barrier has ended the team.
            unsafe { slot.read() }
        }
        #[cfg(not(gpu_build))]
        {
            self.check_room::<T>();
            value(Lane::new(0))
        }
    }

    #[inline(always)]
    fn check_room<T>(&self) {
        const { assert!(align_of::<T>() <= 16, "a team cannot exchange values aligned to more than 16 bytes") };
        if const { size_of::<T>() > super::MAX_VALUE_BYTES } {
            let fits = size_of::<T>() * (self.lanes() / WARP) <= SCRATCH_BYTES;
            assert!(fits, "a team exchanges 2048 bytes at most, counting one value for each warp");
        }
    }

    /// Whether `predicate` holds for any lane of the team.
    #[inline(always)]
    pub fn any(&self, predicate: impl Fn(Lane) -> bool + Sync) -> bool {
        self.reduce(&self.map(predicate), |a, b| a | b)
    }

    /// Whether `predicate` holds for every lane of the team.
    #[inline(always)]
    pub fn all(&self, predicate: impl Fn(Lane) -> bool + Sync) -> bool {
        self.reduce(&self.map(predicate), |a, b| a & b)
    }

    /// Combines the values of each run of `width` lanes, and gives all of them the result. This is how
    /// several lanes work on one record.
    ///
    /// # Panics
    ///
    /// Unless `width` is a power of two, up to 32.
    #[inline(always)]
    #[track_caller]
    pub fn reduce_groups<T: GpuLayout>(
        &self,
        width: usize,
        values: &PerLane<T>,
        combine: impl Fn(T, T) -> T + Sync,
    ) -> PerLane<T> {
        check_width(width);
        #[cfg(gpu_build)]
        // SAFETY: the code outside phases is uniform.
        return PerLane(unsafe { warp::reduce(values.0, width, combine) });
        #[cfg(not(gpu_build))]
        {
            let mut results = values.0.clone();
            for group in results.chunks_mut(width) {
                let total = crate::accumulate::pairwise(group, &combine);
                group.fill(total);
            }
            PerLane(results)
        }
    }

    /// Combines the values of all lanes, in their order.
    #[inline(always)]
    #[doc(alias = "BlockReduce")]
    pub fn reduce<T: GpuLayout>(&self, values: &PerLane<T>, combine: impl Fn(T, T) -> T + Sync) -> T {
        let warps = self.share_last_lanes(&self.reduce_groups(WARP, values, &combine));
        (1..self.lanes() / WARP).fold(warps(0), |total, warp| combine(total, warps(warp)))
    }

    /// Gives each lane its own value combined with all those before it.
    #[inline(always)]
    #[doc(alias = "BlockScan")]
    pub fn inclusive_scan<T: GpuLayout>(
        &self,
        values: &PerLane<T>,
        combine: impl Fn(T, T) -> T + Sync,
    ) -> PerLane<T> {
        let mut scanned = self.scan_warps(values, &combine);
        let warps = self.share_last_lanes(&scanned);
        self.update(&mut scanned, |lane, value| {
            if lane.index() >= WARP {
                *value = combine(
                    (1..lane.index() / WARP).fold(warps(0), |total, warp| combine(total, warps(warp))),
                    *value,
                );
            }
        });
        scanned
    }

    /// Gives each lane `start` combined with the values of all lanes before it, and returns the total too.
    #[inline(always)]
    pub fn exclusive_scan<T: GpuLayout>(
        &self,
        values: &PerLane<T>,
        start: T,
        combine: impl Fn(T, T) -> T + Sync,
    ) -> (PerLane<T>, T) {
        let scanned = self.scan_warps(values, &combine);
        let mut previous = self.shuffle(&scanned, |lane| lane.index().wrapping_sub(1));
        let warps = self.share_last_lanes(&scanned);
        let before = |count: usize| (0..count).fold(start, |total, warp| combine(total, warps(warp)));
        self.update(&mut previous, |lane, value| {
            let before = before(lane.index() / WARP);
            *value = if lane.index() % WARP == 0 { before } else { combine(before, *value) };
        });
        (previous, before(self.lanes() / WARP))
    }

    #[inline(always)]
    fn scan_warps<T: GpuLayout>(
        &self,
        values: &PerLane<T>,
        combine: &(impl Fn(T, T) -> T + Sync),
    ) -> PerLane<T> {
        let mut scanned = values.clone();
        for step in 0..5 {
            let distance = 1 << step;
            let earlier = self.shuffle(&scanned, |lane| lane.index().wrapping_sub(distance));
            self.update(&mut scanned, |lane, value| {
                if lane.index() % WARP >= distance {
                    *value = combine(earlier[lane], *value);
                }
            });
        }
        scanned
    }

    /// A function from a warp's number to the value of its last lane. It is good until the next call.
    #[inline(always)]
    fn share_last_lanes<T: GpuLayout>(&self, values: &PerLane<T>) -> impl Fn(usize) -> T + Sync + use<T> {
        self.check_room::<T>();
        #[cfg(gpu_build)]
        {
            let slot = |warp: usize| gpu::shared_memory().cast::<T>().wrapping_add(warp);
            self.barrier();
            if gpu::thread()[0] % WARP == WARP - 1 {
                // SAFETY: shared memory starts with a slot for each warp, which has one writer between barriers.
                unsafe { slot(gpu::thread()[0] / WARP).write(values.0) };
            }
            self.barrier();
            // SAFETY: callers name warps of this team, all of which have written.
            move |warp| unsafe { slot(warp).read() }
        }
        #[cfg(not(gpu_build))]
        {
            let last: Vec<T> = values.0.chunks(WARP).map(|warp| warp[WARP - 1]).collect();
            move |warp| last[warp]
        }
    }
}
