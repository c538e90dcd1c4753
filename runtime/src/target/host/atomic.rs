//! Atomic operations, from `std`.

use crate::atomic::{Bitwise, Primitive};
use std::sync::atomic::{
    self, AtomicU32, AtomicU64,
    Ordering::{AcqRel, Relaxed, SeqCst},
};

/// Orders this thread's earlier accesses before its later ones, for the whole device.
#[inline(always)]
pub fn fence(sequentially_consistent: bool) {
    atomic::fence(if sequentially_consistent { SeqCst } else { AcqRel });
}

/// Ends this invocation if another of its launch has panicked. Call it after each atomic operation whose result a
/// loop could be waiting on.
#[inline(always)]
pub fn leave_if_failed() {
    crate::backend::cpu::tasks::leave_if_failed();
}

/// Call this in every turn of a loop that waits for another thread.
#[inline(always)]
pub fn pause() {
    std::thread::yield_now();
}

/// A relaxed load of a word that changes once at most, so that only the innermost loop around it can be waiting. That
/// loop must call [`pause_polling`] in every turn. On a GPU, this spares the outer loops their checks for a panic.
///
/// # Safety
///
/// The word must be valid and aligned, and accessed only atomically.
#[inline(always)]
pub unsafe fn poll(at: *mut u64) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { u64::load(at) }
}

/// Ends this invocation if another of its launch has panicked, and otherwise pauses.
#[inline(always)]
pub fn pause_polling() {
    leave_if_failed();
    pause();
}

/// Adds to `N` neighbouring numbers.
///
/// # Safety
///
/// They must be valid and aligned, and accessed only atomically.
#[inline(always)]
pub unsafe fn add_floats<const N: usize>(at: *mut f32, values: [f32; N]) {
    for (index, value) in values.into_iter().enumerate() {
        // SAFETY: the caller's promise.
        unsafe { f32::fetch_add(at.add(index), value) };
    }
}

/// The minimum and the maximum. Most values change nothing, and a load is much cheaper than a compare-and-swap.
macro_rules! extremes {
    ($($name:ident: $pick:ident, $stays:tt;)*) => {$(
        #[inline(always)]
        unsafe fn $name(at: *mut Self, value: Self) -> Self {
            // SAFETY: the caller's promise.
            unsafe {
                let seen = Self::load(at);
                if seen $stays value { seen } else { update(at, move |seen| seen.$pick(value)) }
            }
        }
    )*};
}

/// Replaces a number by a function of it, and returns the number. The loop for a failed attempt is a call of its own,
/// since the optimiser does not unroll a kernel's loops around another loop.
#[inline(always)]
unsafe fn update<T: Primitive>(at: *mut T, change: impl Fn(T) -> T) -> T {
    #[cold]
    #[inline(never)]
    unsafe fn retry<T: Primitive>(at: *mut T, change: impl Fn(T) -> T) -> T {
        // SAFETY: the caller's promise.
        unsafe { crate::atomic::update(at, change) }
    }
    // SAFETY: the caller's promise.
    unsafe {
        let seen = T::load(at);
        T::compare_exchange(at, seen, change(seen)).unwrap_or_else(|_| retry(at, change))
    }
}

/// Methods that are a compare-and-swap.
macro_rules! by_update {
    ($($name:ident: |$seen:ident, $value:ident| $new:expr;)*) => {$(
        #[inline(always)]
        unsafe fn $name(at: *mut Self, $value: Self) -> Self {
            // SAFETY: the caller's promise.
            unsafe { update(at, move |$seen| $new) }
        }
    )*};
}

/// The operations that do not care what the bits mean.
macro_rules! by_bits {
    ($atomic:ident, $to:expr, $from:expr) => {
        #[inline(always)]
        unsafe fn load(at: *mut Self) -> Self {
            // SAFETY: the caller's promise.
            $from(unsafe { $atomic::from_ptr(at.cast()) }.load(Relaxed))
        }

        #[inline(always)]
        unsafe fn store(at: *mut Self, value: Self) {
            // SAFETY: the caller's promise.
            unsafe { $atomic::from_ptr(at.cast()) }.store($to(value), Relaxed);
        }

        #[inline(always)]
        unsafe fn swap(at: *mut Self, value: Self) -> Self {
            // SAFETY: the caller's promise.
            $from(unsafe { $atomic::from_ptr(at.cast()) }.swap($to(value), Relaxed))
        }

        #[inline(always)]
        unsafe fn compare_exchange(at: *mut Self, current: Self, new: Self) -> Result<Self, Self> {
            // SAFETY: the caller's promise.
            let word = unsafe { $atomic::from_ptr(at.cast()) };
            word.compare_exchange($to(current), $to(new), Relaxed, Relaxed).map($from).map_err($from)
        }
    };
}

macro_rules! integers {
    ($($type:ident: $word:ty, $atomic:ident;)*) => {$(
        impl Primitive for $type {
            by_bits!($atomic, (|value: Self| value as $word), |bits: $word| bits as Self);

            #[inline(always)]
            unsafe fn fetch_add(at: *mut Self, value: Self) -> Self {
                // SAFETY: the caller's promise.
                unsafe { $atomic::from_ptr(at.cast()) }.fetch_add(value as $word, Relaxed) as Self
            }

            extremes!(fetch_min: min, <=; fetch_max: max, >=;);
        }

        impl Bitwise for $type {
            by_update! {
                fetch_and: |seen, value| seen & value;
                fetch_or: |seen, value| seen | value;
                fetch_xor: |seen, value| seen ^ value;
            }
        }
    )*};
}

macro_rules! floats {
    ($($type:ident: $atomic:ident;)*) => {$(
        impl Primitive for $type {
            by_bits!($atomic, Self::to_bits, Self::from_bits);
            by_update!(fetch_add: |seen, value| seen + value;);
            extremes!(fetch_min: min, <=; fetch_max: max, >=;);
        }
    )*};
}

integers! {
    u32: u32, AtomicU32;
    i32: u32, AtomicU32;
    u64: u64, AtomicU64;
    i64: u64, AtomicU64;
}

floats! {
    f32: AtomicU32;
    f64: AtomicU64;
}
