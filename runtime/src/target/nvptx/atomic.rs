//! Atomic operations, written in PTX since `core`'s lose their ordering on this target.

use crate::atomic::{Bitwise, Primitive, update};
use core::arch::asm;

/// Orders this thread's earlier accesses before its later ones, for the whole device.
#[inline(always)]
pub fn fence(sequentially_consistent: bool) {
    // SAFETY: a fence has no operands.
    unsafe {
        if sequentially_consistent {
            asm!("fence.sc.gpu;", options(nostack))
        } else {
            asm!("fence.acq_rel.gpu;", options(nostack))
        }
    }
}

/// Does nothing: the build adds the check to each loop that could be waiting, which it finds by the text of the
/// instructions below.
#[inline(always)]
pub fn leave_if_failed() {}

/// Does nothing: a warp that waits leaves its multiprocessor to the others.
#[inline(always)]
pub fn pause() {}

/// A relaxed load that the build does not take for a sign of waiting, since its type is spelt `u64` and not `b64`.
///
/// # Safety
///
/// The word must be valid and aligned, and accessed only atomically.
#[inline(always)]
pub unsafe fn poll(at: *mut u64) -> u64 {
    let value;
    // SAFETY: the caller's promise.
    unsafe { asm!("ld.relaxed.gpu.u64 {}, [{}];", out(reg64) value, in(reg64) at, options(nostack)) };
    value
}

/// Ends this thread if any has panicked.
#[inline(always)]
pub fn pause_polling() {
    super::panic::leave_if_failed();
}

/// Adds to `N` neighbouring numbers, from 2 to 4. From compute capability 9.0 on, that is one instruction.
///
/// # Safety
///
/// They must be in global memory, and accessed only atomically. Their size, rounded up to a power of two, must be
/// their alignment, and a fourth number after three must be padding.
#[inline(always)]
pub unsafe fn add_floats<const N: usize>(at: *mut f32, values: [f32; N]) {
    macro_rules! add {
        ($vector:literal, $operands:literal, $($operand:literal at $offset:literal: $index:literal),*) => {
            asm!(
                concat!(gpu_layout_abi::from_sm_90!(), "red.relaxed.gpu.global.add.", $vector, ".f32 [{0}], {{", $operands, "}};"),
                $(concat!("red.relaxed.gpu.global.add.f32 [{0}+", $offset, "], {", $operand, "};", gpu_layout_abi::before_sm_90!()),)*
                in(reg64) at, $(in(reg32) values[$index % N],)* options(nostack),
            )
        };
    }
    // SAFETY: the caller's promise.
    unsafe {
        match N {
            2 => add!("v2", "{1}, {2}", 1 at 0: 0, 2 at 4: 1),
            3 => add!("v4", "{1}, {2}, {3}, 0f00000000", 1 at 0: 0, 2 at 4: 1, 3 at 8: 2),
            _ => add!("v4", "{1}, {2}, {3}, {4}", 1 at 0: 0, 2 at 4: 1, 3 at 8: 2, 4 at 12: 3),
        }
    }
}

/// A method that is one `atom` instruction.
macro_rules! modify {
    ($name:ident, $register:ident, $instruction:expr) => {
        #[inline(always)]
        unsafe fn $name(at: *mut Self, value: Self) -> Self {
            let before;
            // SAFETY: the caller's promise.
            unsafe {
                asm!(
                    concat!("atom.relaxed.gpu.", $instruction, " {}, [{}], {};"),
                    out($register) before, in(reg64) at, in($register) value, options(nostack),
                );
            }
            before
        }
    };
}

/// The operations that do not care what the bits mean.
macro_rules! by_bits {
    ($register:ident, $bits:literal, $word:ty, $to:expr, $from:expr) => {
        #[inline(always)]
        unsafe fn load(at: *mut Self) -> Self {
            let value;
            // SAFETY: the caller's promise.
            unsafe {
                asm!(concat!("ld.relaxed.gpu.b", $bits, " {}, [{}];"), out($register) value, in(reg64) at, options(nostack));
            }
            value
        }

        #[inline(always)]
        unsafe fn store(at: *mut Self, value: Self) {
            // SAFETY: the caller's promise.
            unsafe {
                asm!(concat!("st.relaxed.gpu.b", $bits, " [{}], {};"), in(reg64) at, in($register) value, options(nostack));
            }
        }

        #[inline(always)]
        unsafe fn compare_exchange(at: *mut Self, current: Self, new: Self) -> Result<Self, Self> {
            let (current, new): ($word, $word) = ($to(current), $to(new));
            let before: $word;
            // SAFETY: the caller's promise.
            unsafe {
                asm!(
                    concat!("atom.relaxed.gpu.cas.b", $bits, " {}, [{}], {}, {};"),
                    out($register) before, in(reg64) at, in($register) current, in($register) new, options(nostack),
                );
            }
            if before == current { Ok($from(before)) } else { Err($from(before)) }
        }

        modify!(swap, $register, concat!("exch.b", $bits));
    };
}

macro_rules! integers {
    ($($type:ident: $register:ident, $bits:literal, $sign:literal, $word:ty;)*) => {$(
        impl Primitive for $type {
            by_bits!($register, $bits, $word, (|value: Self| value as $word), (|bits: $word| bits as Self));
            modify!(fetch_add, $register, concat!("add.u", $bits));
            modify!(fetch_min, $register, concat!("min.", $sign, $bits));
            modify!(fetch_max, $register, concat!("max.", $sign, $bits));
        }

        impl Bitwise for $type {
            modify!(fetch_and, $register, concat!("and.b", $bits));
            modify!(fetch_or, $register, concat!("or.b", $bits));
            modify!(fetch_xor, $register, concat!("xor.b", $bits));
        }
    )*};
}

/// The minimum or the maximum of floats, for which there is no instruction. As integers, positive floats are in their
/// own order, and negative ones in the opposite order if they are taken as unsigned.
macro_rules! extreme {
    ($name:ident, $pick:ident, $beats:tt, $signed:ty, $unsigned:ty, $opposite:ident) => {
        #[inline(always)]
        unsafe fn $name(at: *mut Self, value: Self) -> Self {
            // SAFETY: the caller's promise, which holds for the same bits as an integer.
            unsafe {
                // Most values change nothing, and a load is much cheaper than an atomic operation.
                let seen = Self::load(at);
                if seen.is_nan() {
                    update(at, |seen| seen.$pick(value))
                } else if !(value $beats seen) {
                    seen
                } else if value.is_sign_positive() {
                    Self::from_bits(<$signed>::$name(at.cast(), value.to_bits() as $signed) as $unsigned)
                } else {
                    Self::from_bits(<$unsigned>::$opposite(at.cast(), value.to_bits()))
                }
            }
        }
    };
}

macro_rules! floats {
    ($($type:ident: $register:ident, $bits:literal, $word:ty, $signed:ty;)*) => {$(
        impl Primitive for $type {
            by_bits!($register, $bits, $word, Self::to_bits, Self::from_bits);
            modify!(fetch_add, $register, concat!("add.f", $bits));
            extreme!(fetch_min, min, <, $signed, $word, fetch_max);
            extreme!(fetch_max, max, >, $signed, $word, fetch_min);
        }
    )*};
}

integers! {
    u32: reg32, "32", "u", u32;
    i32: reg32, "32", "s", u32;
    u64: reg64, "64", "u", u64;
    i64: reg64, "64", "s", u64;
}

floats! {
    f32: reg32, "32", u32, i32;
    f64: reg64, "64", u64, i64;
}
