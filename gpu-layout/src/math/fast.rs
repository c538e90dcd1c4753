//! The GPU's hardware approximations. They are several times quicker, and give other bits than the CPU, which
//! uses the accurate functions. Subnormal numbers count as zero.

use crate::Real;

#[cfg(target_os = "cuda")]
use gpu_layout_runtime::gpu::float::approximate;

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident $([$generic:ident])? ($x:ident: $type:ty) { gpu: $gpu:expr, cpu: $cpu:expr })*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name $(<$generic: Real>)? ($x: $type) -> $type {
            #[cfg(target_os = "cuda")]
            return $gpu;
            #[cfg(not(target_os = "cuda"))]
            $cpu
        }
    )*};
}

functions! {
    /// `1 / x`, for a finite `x` that is not zero. Error: 2 units in the last place.
    recip[R](x: R) {
        gpu: if size_of::<R>() == 4 {
            R::from_f64(approximate::recip(x.to_f64() as f32).into())
        } else {
            // The guess has 20 bits, and this step of Halley's kind triples them.
            let guess = R::from_f64(approximate::recip_f64(x.to_f64()));
            let error = (-x).mul_add(guess, R::ONE);
            error.mul_add(error, error).mul_add(guess, guess)
        },
        cpu: x.recip()
    }
    /// `1 / sqrt(x)`. Relative error: 3e-7.
    rsqrt(x: f32) { gpu: approximate::rsqrt(x), cpu: super::rsqrt(x) }
    /// The square root. Relative error: 3e-7.
    sqrt(x: f32) { gpu: approximate::sqrt(x), cpu: x.sqrt() }
    /// e to the power `x`. Relative error: 3e-7 times `1 + |x|`.
    exp(x: f32) { gpu: approximate::exp2(x * core::f32::consts::LOG2_E), cpu: super::exp(x) }
    /// The natural logarithm. Error: 4e-7, absolute near 1 and relative elsewhere.
    ln(x: f32) { gpu: approximate::log2(x) * core::f32::consts::LN_2, cpu: super::ln(x) }
    /// The sine. Absolute error: 1e-6 between -π and π, and more beyond.
    sin(x: f32) { gpu: approximate::sin(x), cpu: super::sin(x) }
    /// The cosine. Absolute error: 1e-6 between -π and π, and more beyond.
    cos(x: f32) { gpu: approximate::cos(x), cpu: super::cos(x) }
}
