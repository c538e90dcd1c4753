//! Functions of `f32` and `f64` for kernels, which give the same bits on both devices.
//!
//! They are functions rather than methods, because on the host `x.sin()` would be the platform's. The exact
//! operations (`sqrt`, `mul_add`, rounding) are methods of [`Real`]. Each error is the largest distance from
//! the true value, in units in the last place.

pub mod fast;
mod float;
mod series;

pub(crate) use float::Float;
pub use series::{cos, exp, sin, sin_cos, tan};

use crate::Real;

/// The square root, correctly rounded. The same as [`Real::sqrt`].
#[inline(always)]
pub fn sqrt<R: Real>(x: R) -> R {
    x.sqrt()
}

/// `1 / sqrt(x)`. Error: 2.
#[inline(always)]
pub fn rsqrt<R: Real>(x: R) -> R {
    x.sqrt().recip()
}

macro_rules! from_libm {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),*) = $single:ident, $double:ident;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name<R: Real>($($argument: R),*) -> R {
            if size_of::<R>() == 4 {
                R::from_f64(libm::$single($($argument.to_f64() as f32),*).into())
            } else {
                R::from_f64(libm::$double($($argument.to_f64()),*))
            }
        }
    )*};
}

from_libm! {
    /// The natural logarithm. Error: 1.
    ln(x) = logf, log;
    /// `x` to the power `y`. Error: 1.
    pow(x, y) = powf, pow;
    /// The arcsine. Error: 1.
    asin(x) = asinf, asin;
    /// The arccosine. Error: 1.
    acos(x) = acosf, acos;
    /// The arctangent. Error: 1.
    atan(x) = atanf, atan;
    /// The angle of the point `(x, y)`. Error: 2.
    atan2(y, x) = atan2f, atan2;
    /// The hyperbolic tangent. Error: 3.
    tanh(x) = tanhf, tanh;
    /// The error function. Error: 1.
    erf(x) = erff, erf;
    /// `1 - erf(x)`, without the cancellation. Error: 4.
    erfc(x) = erfcf, erfc;
    /// The exact remainder of `x / y`, as `%` gives on the host. The GPU build refuses `%` on floats.
    fmod(x, y) = fmodf, fmod;
}
