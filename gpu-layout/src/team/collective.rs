//! Exchanges among a team's lanes. Each combines in one fixed order, so both devices give the same bits.
//!
//! Exchanges that span the team pass one value for each warp through 2048 bytes of shared memory.

use super::{
    Lane, LaneSet, PerLane, Team, WARP,
    exec::{self, MAX_VALUE_BYTES, SCRATCH_BYTES},
    phases::check_width,
};
use crate::{GpuLayout, Scalar};

impl Team<'_> {
    /// Gives each lane the value of the lane in its own warp that `source` names, modulo 32.
    ///
    /// ```
    /// use gpu_layout::{prelude::*, team::*};
    ///
    /// #[kernel(block = WARP)]
    /// fn swap_pairs(team: Team, mut chunk: Chunk<u32>) {
    ///     let own = team.map(|lane| chunk.view().get(lane.index()).unwrap_or(0));
    ///     let partner = team.shuffle(&own, |lane| lane.index() ^ 1);
    ///     team.write(&mut chunk, |lane, _, value| *value = partner[lane]);
    /// }
    ///
    /// # fn main() -> gpu_layout::Result<()> {
    /// let mut values: GpuVec<u32> = GpuVec::from_slice(&Device::cpu(), &[1, 2, 3, 4])?;
    /// swap_pairs(Teams::covering(values.len(), WARP), &mut values)?;
    /// assert_eq!(values.to_vec()?, [2, 1, 4, 3]);
    /// # Ok(()) }
    /// ```
    #[inline(always)]
    #[doc(alias = "__shfl_sync")]
    pub fn shuffle<T: GpuLayout>(
        &self,
        values: &PerLane<T>,
        source: impl Fn(Lane) -> usize + Sync,
    ) -> PerLane<T> {
        // SAFETY: the code outside phases is uniform.
        PerLane(unsafe {
            exec::shuffle(
                &values.0,
                #[inline(always)]
                |lane| source(Lane::new(lane)),
            )
        })
    }

    /// Gives each lane a mask with one bit for each lane of its warp whose `predicate` holds.
    ///
    /// ```
    /// use gpu_layout::{prelude::*, team::*};
    ///
    /// #[kernel(block = WARP)]
    /// fn vote(team: Team, mut out: Chunk<(u32, bool)>) {
    ///     let mask = team.ballot(|lane| lane.index() < 3);
    ///     let everyone = team.all(|lane| lane.index() < 3);
    ///     team.write(&mut out, |lane, _, out| *out = (mask[lane], everyone));
    /// }
    ///
    /// # fn main() -> gpu_layout::Result<()> {
    /// let mut out: GpuVec<(u32, bool)> = GpuVec::filled(&Device::cpu(), 1, (0, true))?;
    /// vote(Teams::new(1), &mut out)?;
    /// assert_eq!(out.get(0)?, (0b111, false));
    /// # Ok(()) }
    /// ```
    #[inline(always)]
    #[doc(alias("__ballot_sync", "vote"))]
    pub fn ballot(&self, predicate: impl Fn(Lane) -> bool + Sync) -> PerLane<u32> {
        // SAFETY: the code outside phases is uniform. Any mask is valid, so a lane that has panicked may be missing.
        PerLane(unsafe { exec::ballot(self.map(predicate).0) })
    }

    /// Gives each lane the lanes of its warp that have the same `key`, itself included. The key is a `u8`, `u16`,
    /// `u32`, `bool` or `char`, and the cost grows with its size.
    ///
    /// ```
    /// use gpu_layout::{prelude::*, team::*};
    ///
    /// /// Replaces each byte by the number of equal bytes before it in its warp.
    /// #[kernel(block = WARP)]
    /// fn rank(team: Team, mut bytes: Chunk<u8>) {
    ///     let equal = team.match_any(|lane| bytes.view().get(lane.index()).unwrap_or(0));
    ///     team.write(&mut bytes, |lane, _, byte| *byte = equal[lane].count_before(lane) as u8);
    /// }
    ///
    /// # fn main() -> gpu_layout::Result<()> {
    /// let mut bytes: GpuVec<u8> = GpuVec::from_slice(&Device::cpu(), &[7, 9, 7, 7])?;
    /// rank(Teams::covering(bytes.len(), WARP), &mut bytes)?;
    /// assert_eq!(bytes.to_vec()?, [0, 0, 1, 2]);
    /// # Ok(()) }
    /// ```
    #[inline(always)]
    #[doc(alias("__match_any_sync", "MatchAny"))]
    pub fn match_any<K: Scalar + Into<u32>>(&self, key: impl Fn(Lane) -> K + Sync) -> PerLane<LaneSet> {
        let keys = self.map(
            #[inline(always)]
            |lane| key(lane).into(),
        );
        // SAFETY: the code outside phases is uniform.
        PerLane(unsafe { exec::match_bits(keys.0, 8 * size_of::<K>(), LaneSet) })
    }

    /// Runs a closure on the first lane, and gives the whole team its result.
    #[inline(always)]
    #[doc(alias = "broadcast")]
    pub fn single<T: GpuLayout>(&self, value: impl Fn(Lane) -> T + Sync) -> T {
        self.check_room::<T>();
        // SAFETY: the code outside phases is uniform, and the value fits.
        unsafe {
            exec::broadcast(
                #[inline(always)]
                |lane| value(Lane::new(lane)),
            )
        }
    }

    #[inline(always)]
    fn check_room<T>(&self) {
        const { assert!(align_of::<T>() <= 16, "a team cannot exchange values aligned to more than 16 bytes") };
        if const { size_of::<T>() > MAX_VALUE_BYTES } {
            let fits = size_of::<T>() * (self.lanes() / WARP) <= SCRATCH_BYTES;
            assert!(fits, "a team exchanges 2048 bytes at most, counting one value for each warp");
        }
    }

    /// Returns whether `predicate` holds for any lane of the team.
    #[inline(always)]
    pub fn any(&self, predicate: impl Fn(Lane) -> bool + Sync) -> bool {
        self.reduce(&self.map(predicate), |a, b| a | b)
    }

    /// Returns whether `predicate` holds for every lane of the team.
    #[inline(always)]
    pub fn all(&self, predicate: impl Fn(Lane) -> bool + Sync) -> bool {
        self.reduce(&self.map(predicate), |a, b| a & b)
    }

    /// Combines the values of each run of `width` lanes, and gives all of them the result. This is how
    /// several lanes work on one record.
    ///
    /// ```
    /// use gpu_layout::{prelude::*, team::*};
    ///
    /// /// Adds up each run of four terms, with one lane for each term.
    /// #[kernel(block = 32)]
    /// fn sum_fours(team: Team, mut sums: Chunk<u32>, terms: View<u32>) {
    ///     let first = team.index() * team.lanes();
    ///     let own = team.map(|lane| terms.get(first + lane.index()).unwrap_or(0));
    ///     let totals = team.reduce_groups(4, &own, |a, b| a + b);
    ///     team.write_by_groups(4, &mut sums, |lane, _, sum| *sum = totals[lane]);
    /// }
    ///
    /// # fn main() -> gpu_layout::Result<()> {
    /// let terms: GpuVec<u32> = GpuVec::from_slice(&Device::cpu(), &[1, 2, 3, 4, 5, 6, 7, 8])?;
    /// let mut sums: GpuVec<u32> = GpuVec::filled(terms.device(), 2, 0)?;
    /// sum_fours(Teams::covering(sums.len(), 32 / 4), &mut sums, &terms)?;
    /// assert_eq!(sums.to_vec()?, [10, 26]);
    /// # Ok(()) }
    /// ```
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
        // SAFETY: the code outside phases is uniform.
        PerLane(unsafe { exec::reduce_groups(&values.0, width, combine) })
    }

    /// Combines the values of all lanes, in their order.
    ///
    /// [`Team`] has an example.
    #[inline(always)]
    #[doc(alias = "BlockReduce")]
    pub fn reduce<T: GpuLayout>(&self, values: &PerLane<T>, combine: impl Fn(T, T) -> T + Sync) -> T {
        let warps = self.share_last_lanes(&self.reduce_groups(WARP, values, &combine));
        (1..self.lanes() / WARP).fold(warps(0), |total, warp| combine(total, warps(warp)))
    }

    /// Gives each lane its own value combined with all those before it.
    ///
    /// With addition, `[3, 1, 4]` becomes `[3, 4, 8]`. [`exclusive_scan`](Self::exclusive_scan) has an example of a scan.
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
    ///
    /// ```
    /// use gpu_layout::{prelude::*, team::*};
    ///
    /// #[kernel(block = 32)]
    /// fn offsets(team: Team, mut counts: Chunk<u32>) {
    ///     let own = team.map(|lane| counts.view().get(lane.index()).unwrap_or(0));
    ///     let (before, _total) = team.exclusive_scan(&own, 0, |a, b| a + b);
    ///     team.write(&mut counts, |lane, _, count| *count = before[lane]);
    /// }
    ///
    /// # fn main() -> gpu_layout::Result<()> {
    /// let mut counts: GpuVec<u32> = GpuVec::from_slice(&Device::cpu(), &[3, 1, 4])?;
    /// offsets(Teams::covering(counts.len(), 32), &mut counts)?;
    /// assert_eq!(counts.to_vec()?, [0, 3, 4]);
    /// # Ok(()) }
    /// ```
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
        // SAFETY: the code outside phases is uniform, and the values fit.
        unsafe { exec::share_last_lanes(&values.0) }
    }
}
