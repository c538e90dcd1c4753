//! Relaxed atomic operations and fences, on either device.
//!
//! On the GPU these are written in PTX, since `core`'s atomics lose their ordering there. Their scope is the
//! whole device, which covers every thread that can share a container.

#[cfg(target_os = "cuda")]
use core::arch::asm;
#[cfg(not(target_os = "cuda"))]
use core::sync::atomic::{self, AtomicU32, AtomicU64, Ordering::Relaxed};

/// Orders this thread's earlier accesses before its later ones, for the whole device.
#[inline(always)]
pub fn fence(sequentially_consistent: bool) {
    #[cfg(not(target_os = "cuda"))]
    atomic::fence(if sequentially_consistent { atomic::Ordering::SeqCst } else { atomic::Ordering::AcqRel });
    #[cfg(target_os = "cuda")]
    // SAFETY: a fence has no operands.
    unsafe {
        if sequentially_consistent {
            asm!("fence.sc.gpu;", options(nostack))
        } else {
            asm!("fence.acq_rel.gpu;", options(nostack))
        }
    }
}

/// Call this in every turn of a loop that waits for another thread. It gives up once one has panicked.
#[inline(always)]
pub fn keep_waiting(_turn: u32) {
    // Looking takes as long as the turn itself.
    #[cfg(target_os = "cuda")]
    if _turn % 64 == 63 {
        crate::gpu::leave_if_failed();
    }
    #[cfg(not(target_os = "cuda"))]
    crate::tasks::leave_if_failed();
}

/// A number with atomic operations. Those that change it return the value before.
///
/// Every method needs an address that is valid, aligned, and accessed only atomically meanwhile.
#[allow(clippy::missing_safety_doc)]
pub trait Primitive: Copy {
    unsafe fn load(at: *mut Self) -> Self;
    unsafe fn store(at: *mut Self, value: Self);
    unsafe fn swap(at: *mut Self, value: Self) -> Self;
    /// Compares bits.
    unsafe fn compare_exchange(at: *mut Self, current: Self, new: Self) -> Result<Self, Self>;
    unsafe fn fetch_add(at: *mut Self, value: Self) -> Self;
    unsafe fn fetch_min(at: *mut Self, value: Self) -> Self;
    unsafe fn fetch_max(at: *mut Self, value: Self) -> Self;
}

/// An integer with atomic bit operations, under the same conditions as [`Primitive`].
#[allow(clippy::missing_safety_doc)]
pub trait Bitwise: Primitive {
    unsafe fn fetch_and(at: *mut Self, value: Self) -> Self;
    unsafe fn fetch_or(at: *mut Self, value: Self) -> Self;
    unsafe fn fetch_xor(at: *mut Self, value: Self) -> Self;
}

#[inline(always)]
unsafe fn update<T: Primitive>(at: *mut T, change: impl Fn(T) -> T) -> T {
    // SAFETY: the caller's promise.
    unsafe {
        let mut seen = T::load(at);
        while let Err(other) = T::compare_exchange(at, seen, change(seen)) {
            seen = other;
        }
        seen
    }
}

/// A method that is one `atom` instruction on the GPU, and `$host` elsewhere.
macro_rules! modify {
    ($name:ident, $register:ident, $instruction:expr, |$at:ident, $value:ident| $host:expr) => {
        #[inline(always)]
        unsafe fn $name($at: *mut Self, $value: Self) -> Self {
            // SAFETY: the caller's promise.
            unsafe {
                #[cfg(target_os = "cuda")]
                {
                    let before;
                    asm!(concat!("atom.relaxed.gpu.", $instruction, " {}, [{}], {};"), out($register) before, in(reg64) $at, in($register) $value, options(nostack));
                    before
                }
                #[cfg(not(target_os = "cuda"))]
                $host
            }
        }
    };
}

/// The operations that do not care what the bits mean.
macro_rules! by_bits {
    ($register:ident, $bits:literal, $word:ty, $atomic:ident, $to:expr, $from:expr) => {
        #[inline(always)]
        unsafe fn load(at: *mut Self) -> Self {
            // SAFETY: the caller's promise.
            unsafe {
                #[cfg(target_os = "cuda")]
                {
                    let value;
                    asm!(concat!("ld.relaxed.gpu.b", $bits, " {}, [{}];"), out($register) value, in(reg64) at, options(nostack));
                    value
                }
                #[cfg(not(target_os = "cuda"))]
                $from($atomic::from_ptr(at.cast()).load(Relaxed))
            }
        }

        #[inline(always)]
        unsafe fn store(at: *mut Self, value: Self) {
            // SAFETY: the caller's promise.
            unsafe {
                #[cfg(target_os = "cuda")]
                asm!(concat!("st.relaxed.gpu.b", $bits, " [{}], {};"), in(reg64) at, in($register) value, options(nostack));
                #[cfg(not(target_os = "cuda"))]
                $atomic::from_ptr(at.cast()).store($to(value), Relaxed);
            }
        }

        #[inline(always)]
        unsafe fn compare_exchange(at: *mut Self, current: Self, new: Self) -> Result<Self, Self> {
            let (current, new): ($word, $word) = ($to(current), $to(new));
            let before: $word;
            // SAFETY: the caller's promise.
            unsafe {
                #[cfg(target_os = "cuda")]
                asm!(
                    concat!("atom.relaxed.gpu.cas.b", $bits, " {}, [{}], {}, {};"),
                    out($register) before, in(reg64) at, in($register) current, in($register) new, options(nostack),
                );
                #[cfg(not(target_os = "cuda"))]
                {
                    let outcome = $atomic::from_ptr(at.cast()).compare_exchange(current, new, Relaxed, Relaxed);
                    before = outcome.unwrap_or_else(|other| other);
                }
            }
            if before == current { Ok($from(before)) } else { Err($from(before)) }
        }

        modify!(swap, $register, concat!("exch.b", $bits), |at, value| $from($atomic::from_ptr(at.cast()).swap($to(value), Relaxed)));
    };
}

macro_rules! integers {
    ($($type:ident: $register:ident, $bits:literal, $sign:literal, $word:ty, $atomic:ident;)*) => {$(
        impl Primitive for $type {
            by_bits!($register, $bits, $word, $atomic, (|value: Self| value as $word), (|bits: $word| bits as Self));
            modify!(fetch_add, $register, concat!("add.u", $bits), |at, value| $atomic::from_ptr(at.cast()).fetch_add(value as $word, Relaxed) as Self);
            modify!(fetch_min, $register, concat!("min.", $sign, $bits), |at, value| update(at, |seen| seen.min(value)));
            modify!(fetch_max, $register, concat!("max.", $sign, $bits), |at, value| update(at, |seen| seen.max(value)));
        }

        impl Bitwise for $type {
            modify!(fetch_and, $register, concat!("and.b", $bits), |at, value| update(at, |seen| seen & value));
            modify!(fetch_or, $register, concat!("or.b", $bits), |at, value| update(at, |seen| seen | value));
            modify!(fetch_xor, $register, concat!("xor.b", $bits), |at, value| update(at, |seen| seen ^ value));
        }
    )*};
}

macro_rules! floats {
    ($($type:ident: $register:ident, $bits:literal, $word:ty, $atomic:ident;)*) => {$(
        impl Primitive for $type {
            by_bits!($register, $bits, $word, $atomic, Self::to_bits, Self::from_bits);
            modify!(fetch_add, $register, concat!("add.f", $bits), |at, value| update(at, |seen| seen + value));

            #[inline(always)]
            unsafe fn fetch_min(at: *mut Self, value: Self) -> Self {
                // SAFETY: the caller's promise.
                unsafe { update(at, |seen| seen.min(value)) }
            }

            #[inline(always)]
            unsafe fn fetch_max(at: *mut Self, value: Self) -> Self {
                // SAFETY: the caller's promise.
                unsafe { update(at, |seen| seen.max(value)) }
            }
        }
    )*};
}

integers! {
    u32: reg32, "32", "u", u32, AtomicU32;
    i32: reg32, "32", "s", u32, AtomicU32;
    u64: reg64, "64", "u", u64, AtomicU64;
    i64: reg64, "64", "s", u64, AtomicU64;
}

floats! {
    f32: reg32, "32", u32, AtomicU32;
    f64: reg64, "64", u64, AtomicU64;
}
