//! The GPU's hardware approximations. They are several times quicker, and give other bits than the CPU, which
//! uses the accurate functions. Subnormal numbers count as zero.
//!
//! ```
//! use gpu_layout::math::fast;
//!
//! assert!((fast::rsqrt(4.0) - 0.5).abs() < 1e-6);
//! assert!((fast::sin(0.5) - 0.5_f32.sin()).abs() < 1e-6);
//! ```

use super::Real;
use gpu_layout_runtime::target::{approximate, float};

/// Returns `1 / x`, for a finite `x` that is not zero. Error: 2 units in the last place.
#[inline(always)]
pub fn recip<R: Real>(x: R) -> R {
    super::by_precision(x, float::f32::recip_fast, float::f64::recip_fast)
}

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(x: f32) -> f32 {
            match approximate::$name(x) {
                Some(value) => value,
                None => super::$name(x),
            }
        }
    )*};
}

functions! {
    /// Returns `1 / sqrt(x)`. Relative error: 3e-7.
    rsqrt;
    /// Returns the square root. Relative error: 3e-7.
    sqrt;
    /// Returns e to the power `x`. Relative error: 3e-7 times `1 + |x|`.
    exp;
    /// Returns the natural logarithm. Error: 4e-7, absolute near 1 and relative elsewhere.
    ln;
    /// Returns the sine. Absolute error: 1e-6 between -π and π, and more beyond.
    sin;
    /// Returns the cosine. Absolute error: 1e-6 between -π and π, and more beyond.
    cos;
}
