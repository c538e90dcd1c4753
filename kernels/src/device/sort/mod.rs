//! A stable radix sort, one byte to a pass. `lanes` is the pass for a GPU, and `host::serial_sort` that for the CPU.

pub mod lanes;

use core::ops::BitXor;
use gpu_layout::{Scalar, accumulate::Number, prelude::*};

pub const DIGITS: usize = 256;

/// The unsigned integer that a key is moved as.
pub trait Bits: Scalar + Number + Default + PartialEq + Into<u64> + BitXor<Output = Self> {
    fn truncate(bits: u64) -> Self;
    fn is_negative(self) -> bool;
    fn byte(self, which: u32) -> usize;
}

macro_rules! bits {
    ($($type:ty)*) => {$(
        impl Bits for $type {
            #[inline(always)]
            fn truncate(bits: u64) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn is_negative(self) -> bool {
                self.cast_signed() < 0
            }

            #[inline(always)]
            fn byte(self, which: u32) -> usize {
                usize::from(self.wrapping_shr(8 * which) as u8)
            }
        }
    )*};
}

bits!(u8 u16 u32 u64);

/// The bits to flip so that keys compare as unsigned integers, when their top bit is clear and when it is set.
#[derive(Clone, Copy, GpuLayout)]
pub struct Order(pub u64, pub u64);

impl Order {
    #[inline(always)]
    pub fn rank<B: Bits>(self, key: B) -> B {
        key ^ B::truncate(if key.is_negative() { self.1 } else { self.0 })
    }

    pub const fn reversed(self) -> Self {
        Self(!self.0, !self.1)
    }

    /// The key that has this rank. Both masks have the same top bit, so either shows the key's.
    #[inline(always)]
    fn key<B: Bits>(self, rank: B) -> B {
        rank ^ B::truncate(if (rank ^ B::truncate(self.0)).is_negative() { self.1 } else { self.0 })
    }
}
