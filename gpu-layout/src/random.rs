//! Random numbers for kernels, with no state to store.
//!
//! [`Random`] has an example.

use crate::{Real, math};

/// The counter-based generator Philox4x32-10, by Salmon, Moraes, Dror and Shaw.
///
/// Its numbers are a function of the three arguments of [`new`](Self::new) and of how many were drawn, so they
/// do not depend on the device, nor on which thread draws them.
///
/// ```
/// use gpu_layout::{prelude::*, random::Random};
///
/// #[kernel]
/// fn jiggle(x: &mut f32, #[index] i: usize, seed: u64, step: u64) {
///     *x += Random::new(seed, i as u64, step).normal::<f32>();
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let mut xs: GpuVec<f32> = GpuVec::filled(&Device::cpu(), 4, 0.0)?;
/// jiggle(&mut xs, 42, 0)?;
/// assert_eq!(xs.get(3)?, Random::new(42, 3, 0).normal::<f32>()); // The host can draw the same number.
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[doc(alias("philox", "curand"))]
pub struct Random {
    key: [u32; 2],
    counter: [u32; 4],
    unused: [u32; 4],
    remaining: u32,
}

/// Returns one block of Philox4x32-10.
#[inline(always)]
#[doc(hidden)]
pub fn philox(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..10 {
        let (first, second) = (u64::from(counter[0]) * 0xd251_1f53, u64::from(counter[2]) * 0xcd9e_8d57);
        counter = [
            (second >> 32) as u32 ^ counter[1] ^ key[0],
            second as u32,
            (first >> 32) as u32 ^ counter[3] ^ key[1],
            first as u32,
        ];
        key = [key[0].wrapping_add(0x9e37_79b9), key[1].wrapping_add(0xbb67_ae85)];
    }
    counter
}

impl Random {
    /// Starts the sequence of one `item`, such as a particle, at one `step`. Both count modulo 2^48, and a sequence
    /// repeats after 2^34 words.
    #[inline(always)]
    pub const fn new(seed: u64, item: u64, step: u64) -> Self {
        let high = (item >> 32) as u32 & 0xffff | ((step >> 32) as u32) << 16;
        Self {
            key: [seed as u32, (seed >> 32) as u32],
            counter: [0, item as u32, step as u32, high],
            unused: [0; 4],
            remaining: 0,
        }
    }

    /// Returns 32 random bits.
    #[inline(always)]
    pub fn next_u32(&mut self) -> u32 {
        if self.remaining == 0 {
            (self.unused, self.remaining) = (philox(self.counter, self.key), 4);
            self.counter[0] = self.counter[0].wrapping_add(1);
        }
        let [next, a, b, c] = self.unused;
        (self.unused, self.remaining) = ([a, b, c, 0], self.remaining - 1);
        next
    }

    /// Returns 64 random bits.
    #[inline(always)]
    pub fn next_u64(&mut self) -> u64 {
        u64::from(self.next_u32()) | u64::from(self.next_u32()) << 32
    }

    /// Returns a uniform value from 0 up to, but not including, 1.
    #[inline(always)]
    pub fn uniform<R: Real>(&mut self) -> R {
        if size_of::<R>() == 4 {
            R::from_i32((self.next_u32() >> 8) as i32) * R::__power_of_two(-24)
        } else {
            R::from_f64((self.next_u64() >> 11) as f64) * R::__power_of_two(-53)
        }
    }

    /// Returns two independent values of the standard normal distribution, for the price of one.
    #[inline(always)]
    pub fn normal_pair<R: Real>(&mut self) -> (R, R) {
        let radius = (R::from_i32(-2) * math::ln(R::ONE - self.uniform())).sqrt();
        let (sine, cosine) = math::sin_cos(R::from_f64(core::f64::consts::TAU) * self.uniform());
        (radius * cosine, radius * sine)
    }

    /// Returns a value of the standard normal distribution.
    #[inline(always)]
    pub fn normal<R: Real>(&mut self) -> R {
        self.normal_pair().0
    }
}
