//! A team on a GPU: a block, with a thread for each lane. `cpu.rs` says what each function does.

use super::{COUNTER_BYTES, Launch, WARP};
use crate::{
    GpuLayout,
    record::{
        coding::Coded,
        leaf::{Bits, Cursor, Visitor},
    },
};
use core::{mem::MaybeUninit, ptr::copy_nonoverlapping};
use gpu_layout_runtime::target::{gpu, unroll};

pub(crate) use gpu::{ballot, barrier, warp_barrier};

/// Each thread holds its own lane's value.
pub(crate) type Lanes<T> = T;

/// The running lane, at the start of code whose branches differ from lane to lane.
#[inline(always)]
fn enter_lane() -> usize {
    gpu::stop_threading();
    gpu::thread()[0]
}

#[inline(always)]
pub(crate) fn own<T>(value: &T, _lane: usize) -> &T {
    value
}

#[inline(always)]
pub(crate) fn map<T>(_lanes: usize, value: impl Fn(usize) -> T) -> T {
    value(enter_lane())
}

#[inline(always)]
pub(crate) fn update<T>(value: &mut T, change: impl Fn(usize, &mut T)) {
    change(enter_lane(), value);
}

/// Ends this thread if another of its warp has ended, whose value a shuffle would otherwise make up.
#[inline(always)]
unsafe fn expect_all_lanes() {
    // SAFETY: the caller's promise.
    if unsafe { ballot(true) } != u32::MAX {
        gpu::exit();
    }
}

/// The `value` of another lane, which must not have exited.
#[inline(always)]
unsafe fn value_of_lane<T: GpuLayout>(value: T, lane: usize) -> T {
    let mut result = MaybeUninit::new(value);
    // SAFETY: the caller's promise; every word of the result comes from one lane's valid value.
    unsafe {
        T::visit(&mut Shuffle(result.as_mut_ptr(), lane as u32), Cursor::START);
        result.assume_init()
    }
}

/// Replaces each part of a value by that of a lane.
struct Shuffle<T>(*mut T, u32);

impl<T> Visitor for Shuffle<T> {
    #[inline(always)]
    unsafe fn leaf<B: Bits>(&mut self, at: Cursor) {
        // SAFETY: the leaf lies within the value, and all lanes come here.
        unsafe {
            let (bits, mut result) = (at.within::<B, T>(self.0).read().widen(), 0);
            for word in 0..size_of::<B>().div_ceil(4) {
                result |= u128::from(gpu::shuffle((bits >> (32 * word)) as u32, self.1)) << (32 * word);
            }
            at.within::<B, T>(self.0).write(B::narrow(result));
        }
    }

    /// The value travels as its own bytes, since lanes with different variants must make the same calls.
    #[inline(always)]
    unsafe fn coded<C: Coded>(&mut self, at: Cursor) {
        for start in (0..size_of::<C>()).step_by(4) {
            let (mut word, len) = (MaybeUninit::<u32>::uninit(), (size_of::<C>() - start).min(4));
            // SAFETY: the bytes lie within the value, and all lanes come here.
            unsafe {
                let bytes = at.within::<u8, T>(self.0).add(start);
                copy_nonoverlapping(bytes, word.as_mut_ptr().cast(), len);
                word = gpu::shuffle_bytes(word, self.1);
                copy_nonoverlapping(word.as_ptr().cast(), bytes, len);
            }
        }
    }
}

#[inline(always)]
pub(crate) unsafe fn shuffle<T: GpuLayout>(value: &T, source: impl Fn(usize) -> usize) -> T {
    let source = source(gpu::thread_afresh());
    // SAFETY: the caller's promise, and missing lanes are checked for.
    unsafe {
        expect_all_lanes();
        value_of_lane(*value, source % WARP)
    }
}

#[inline(always)]
pub(crate) unsafe fn match_bits<R>(key: u32, bits: usize, finish: impl Fn(u32) -> R) -> R {
    let mut lanes = u32::MAX;
    unroll::<32>(|bit| {
        if bit < bits {
            // SAFETY: the caller's promise. Any mask is valid, so a lane that has panicked may be missing.
            lanes &= unsafe { gpu::agreeing(key, 1 << bit) };
        }
    });
    finish(lanes)
}

#[inline(always)]
pub(crate) unsafe fn broadcast<T: GpuLayout>(value: impl Fn(usize) -> T) -> T {
    let slot = gpu::shared_memory().cast::<T>();
    // SAFETY: the caller's promise. The slot has one writer between barriers, and if that has not written, the
    // second barrier ends the team.
    unsafe {
        barrier();
        let lane = enter_lane();
        if lane == 0 {
            slot.write(value(lane));
        }
        barrier();
        slot.read()
    }
}

#[inline(always)]
pub(crate) unsafe fn reduce_groups<T: GpuLayout>(value: &T, width: usize, combine: impl Fn(T, T) -> T) -> T {
    let (mut value, lane) = (*value, gpu::thread_afresh() % WARP);
    for step in 0..5 {
        let distance = 1 << step;
        if distance < width {
            // SAFETY: the caller's promise. `combine` may panic, so each step checks for missing lanes.
            let other = unsafe {
                expect_all_lanes();
                value_of_lane(value, lane ^ distance)
            };
            let (first, second) = if lane & distance == 0 { (value, other) } else { (other, value) };
            value = combine(first, second);
        }
    }
    value
}

#[inline(always)]
pub(crate) unsafe fn share_last_lanes<T: GpuLayout>(value: &T) -> impl Fn(usize) -> T + Sync + use<T> {
    let slot = |warp: usize| gpu::shared_memory().cast::<T>().wrapping_add(warp);
    // SAFETY: the caller's promise. Each warp's slot has one writer between barriers.
    unsafe {
        barrier();
        let thread = gpu::thread_afresh();
        if thread % WARP == WARP - 1 {
            slot(thread / WARP).write(*value);
        }
        barrier();
    }
    // SAFETY: callers name warps of this team, all of which have written.
    move |warp| unsafe { slot(warp).read() }
}

#[inline(always)]
pub(crate) unsafe fn grid_barrier(launch: &Launch) {
    launch.expected.set(launch.expected.get().wrapping_add(launch.teams as u32));
    // SAFETY: the caller's promise. The launch is cooperative, so every block comes, unless one of its threads has
    // panicked, which the wait notices.
    unsafe {
        barrier();
        if gpu::thread()[0] == 0 {
            gpu::arrive_and_wait(launch.memory.cast(), launch.expected.get());
        }
        barrier();
    }
}

#[inline(always)]
pub(crate) fn for_each(&Launch { lanes, teams, .. }: &Launch, count: usize, work: impl Fn(usize, usize)) {
    let mut index = gpu::block()[0] * lanes + gpu::thread()[0];
    while index < count {
        work(gpu::thread()[0], index);
        index += teams * lanes;
    }
}

#[inline(always)]
pub(crate) fn for_each_team(_: &Launch, work: impl Fn(usize)) {
    work(gpu::block()[0]);
}

#[inline(always)]
pub(crate) unsafe fn grid_reduce<T: GpuLayout>(
    launch: &Launch,
    groups: usize,
    first: impl Fn(usize, usize) -> T,
    second: impl Fn(&dyn Fn(usize) -> T, usize) -> T,
    combine: impl Fn(T, T) -> T,
) -> T {
    // SAFETY: the caller's promise, so whole warps reach each reduction. Every group's slot has one writer, and is
    // read only between the two barriers.
    unsafe {
        let (slots, thread) = (launch.memory.add(COUNTER_BYTES).cast::<T>(), gpu::thread()[0]);
        let mut group = (gpu::block()[0] * launch.lanes + thread) / WARP;
        while group < groups {
            let total = reduce_groups(&first(group, thread), WARP, &combine);
            if thread % WARP == 0 {
                slots.add(group).write(total);
            }
            group += launch.teams * launch.lanes / WARP;
        }
        grid_barrier(launch);
        let total = reduce_groups(&second(&|group| slots.add(group).read(), thread), WARP, &combine);
        grid_barrier(launch);
        total
    }
}
