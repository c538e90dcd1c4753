//! Functions of `f32` and `f64` for kernels, which give the same bits on both devices.
//!
//! Methods such as `x.sin()` work in kernels too, but on the host they are the platform's, so the two devices agree
//! only to rounding. The exact operations (`sqrt`, `mul_add`, rounding) are methods of [`Real`]. A function's "Error" is its
//! largest distance from the true value, in units in the last place.
//!
//! ```
//! use gpu_layout::math;
//!
//! let (sine, cosine) = math::sin_cos(0.5_f64);
//! assert!((math::atan2(sine, cosine) - 0.5).abs() < 1e-15);
//! assert!((math::ln(math::exp(2.0_f32)) - 2.0).abs() < 1e-6);
//! assert_eq!((math::powi(2.0_f32, -2), math::fmod(-7.0_f32, 3.0)), (0.25, -1.0));
//! ```

pub mod fast;
mod float;
pub(crate) mod real;
mod series;

pub(crate) use float::Float;
pub use series::{cos, exp, sin, sin_cos, tan};

use gpu_layout_runtime::target::{self, approximate};
use real::Real;

/// Returns the square root, correctly rounded. It calls [`Real::sqrt`].
#[inline(always)]
pub fn sqrt<R: Real>(x: R) -> R {
    x.sqrt()
}

/// Returns `1 / sqrt(x)`. Error: 2.
#[inline(always)]
pub fn rsqrt<R: Real>(x: R) -> R {
    x.sqrt().recip()
}

/// Returns `x` to a whole power, by squaring, which a constant `n` reduces to its multiplications. Error: `|n|`, unless
/// `x` to the power `|n|` overflows or is subnormal.
#[inline(always)]
pub fn powi<R: Real>(mut x: R, n: i32) -> R {
    let (mut power, mut bits) = (R::ONE, n.unsigned_abs());
    while bits != 0 {
        power = if bits & 1 == 1 { power * x } else { power };
        (x, bits) = (x * x, bits >> 1);
    }
    if n < 0 { power.recip() } else { power }
}

/// Returns `1 / x`, correctly rounded, for a magnitude from 1e-37 to 1e37 in `f32`, or 1e-290 to 1e290 in `f64`. Beyond
/// that the result is unspecified. Unlike `x.recip()` it has no branch on a GPU, so several of them overlap.
#[inline(always)]
pub fn recip_normal<R: Real>(x: R) -> R {
    by_precision(x, target::float::f32::recip_normal, target::float::f64::recip_normal)
}

/// Returns `accurate`, unless the type is `f32` and the kernel has the option `fast_math`.
#[inline(always)]
fn or_fast<R: Real>(accurate: R, fast: impl FnOnce() -> Option<f32>) -> R {
    match fast() {
        Some(value) if size_of::<R>() == 4 && approximate::is_wanted() => R::from_f64(value.into()),
        _ => accurate,
    }
}

/// Converts an `f32` that generic code holds.
#[inline(always)]
fn single<R: Real>(x: R) -> f32 {
    x.to_f64() as f32
}

/// Applies whichever function suits the type of `x`.
#[inline(always)]
fn by_precision<R: Real>(x: R, for_f32: impl Fn(f32) -> f32, for_f64: impl Fn(f64) -> f64) -> R {
    R::from_f64(if size_of::<R>() == 4 { for_f32(single(x)).into() } else { for_f64(x.to_f64()) })
}

/// Returns `(a + b) + (c + d)`, to end a loop that kept four sums side by side. On the CPU it leads the compiler to hold
/// them in one vector, and so to do the whole loop four at a time. They are computed even if the result is unused.
///
/// ```
/// use gpu_layout::{math, unroll};
///
/// let mut sums = [0.0_f32; 4];
/// for terms in [[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]] {
///     unroll::<4>(|k| sums[k] += terms[k]);
/// }
/// assert_eq!(math::sum_of_four(sums), 36.0);
/// ```
#[inline(always)]
pub fn sum_of_four<R: Real>(sums: [R; 4]) -> R {
    let sums = target::keep_together(sums);
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}

macro_rules! from_libm {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),*) = $single:ident, $double:ident $(, or $fast:expr)?;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name<R: Real>($($argument: R),*) -> R {
            if size_of::<R>() == 4 {
                let value = R::from_f64(libm::$single($(single($argument)),*).into());
                $(let value = or_fast(value, || $fast);)?
                value
            } else {
                R::from_f64(libm::$double($($argument.to_f64()),*))
            }
        }
    )*};
}

from_libm! {
    /// Returns the natural logarithm. Error: 1.
    ln(x) = logf, log, or approximate::ln(single(x));
    /// Returns `x` to the power `y`. Error: 1.
    #[doc(alias = "powf")]
    pow(x, y) = powf, pow, or approximate::exp(single(y) * approximate::ln(single(x))?);
    /// Returns the arcsine. Error: 1.
    asin(x) = asinf, asin;
    /// Returns the arccosine. Error: 1.
    acos(x) = acosf, acos;
    /// Returns the arctangent. Error: 1.
    atan(x) = atanf, atan;
    /// Returns the angle of the point `(x, y)`. Error: 2.
    atan2(y, x) = atan2f, atan2;
    /// Returns the hyperbolic tangent. Error: 3.
    tanh(x) = tanhf, tanh;
    /// Returns the error function. Error: 1.
    erf(x) = erff, erf;
    /// Returns `1 - erf(x)`, without the cancellation. Error: 4.
    erfc(x) = erfcf, erfc;
    /// Returns the exact remainder of `x / y`, with the sign of `x`, as `%` gives. [`Real::rem_euclid`] is never negative.
    fmod(x, y) = fmodf, fmod;
}
