//! The exponential and the circular functions. They are written here because `libm`'s branch too much to
//! vectorise, and its reduction of large angles needs a stack frame.

use super::{Real, float::TWO_OVER_PI, or_fast, single};
use core::f64::consts::{FRAC_2_PI, FRAC_PI_2, LOG2_E};
use gpu_layout_runtime::{target::approximate, unrolled};

const INVERSE_FACTORIALS: [f64; 19] = {
    let (mut table, mut factorial, mut n) = ([1.0; 19], 1.0, 1);
    while n < table.len() {
        factorial *= n as f64;
        table[n] = 1.0 / factorial;
        n += 1;
    }
    table
};

/// The sum of `x^k / (first + k * step)!` up to the term for `last!`, by Horner's rule.
#[inline(always)]
fn series<R: Real>(x: R, first: usize, step: usize, last: usize) -> R {
    let mut sum = R::from_f64(INVERSE_FACTORIALS[last]);
    for k in (0..(last - first) / step).rev() {
        sum = sum.mul_add(x, R::from_f64(INVERSE_FACTORIALS[first + k * step]));
    }
    sum
}

/// The multiple of a unit that is nearest to `x`, and what is left. The unit is the sum of `terms`.
#[inline(always)]
fn reduce<R: Real, const N: usize>(x: R, inverse: f64, terms: [R; N]) -> (i32, R) {
    let shifted = x.mul_add(R::from_f64(inverse), R::__ROUNDER);
    let (multiple, mut rest) = (shifted - R::__ROUNDER, x);
    unrolled!(index in batch N => rest = multiple.mul_add(-terms[index % N], rest));
    (R::__low_bits(shifted), rest)
}

/// Returns e to the power `x`. Error: 1.
#[inline(always)]
pub fn exp<R: Real>(x: R) -> R {
    or_fast(accurate_exp(x), || approximate::exp(single(x)))
}

#[inline(always)]
fn accurate_exp<R: Real>(x: R) -> R {
    // Comparisons let a NaN through, which `min` and `max` would not.
    let x = if x > R::__EXP_RANGE { R::__EXP_RANGE } else { x };
    let x = if x < -R::__EXP_RANGE { -R::__EXP_RANGE } else { x };
    let (exponent, rest) = reduce(x, LOG2_E, R::__LN_2);
    // Two factors, so that a subnormal or infinite result needs no special case.
    series(rest, 0, 1, R::__EXP_DEGREE)
        * R::__power_of_two(exponent >> 1)
        * R::__power_of_two(exponent.wrapping_sub(exponent >> 1))
}

/// Returns the sine and the cosine, for any angle. Error: 2.
#[inline(always)]
pub fn sin_cos<R: Real>(x: R) -> (R, R) {
    let (quadrant, rest) = if x.abs() < R::__SMALL_ANGLE || !x.is_finite() {
        reduce(x, FRAC_2_PI, R::__HALF_PI)
    } else {
        let (quadrant, rest) = reduce_large(x.to_f64());
        (quadrant, R::from_f64(rest))
    };
    let square = -rest * rest;
    let sine =
        if x == R::ZERO { x } else { (series(square, 3, 2, R::__SIN_DEGREE) * square).mul_add(rest, rest) };
    let cosine = series(square, 0, 2, R::__SIN_DEGREE + 1);
    let (sine, cosine) = if quadrant & 1 == 0 { (sine, cosine) } else { (cosine, -sine) };
    let (sine, cosine) = if quadrant & 2 == 0 { (sine, cosine) } else { (-sine, -cosine) };
    (or_fast(sine, || approximate::sin(single(x))), or_fast(cosine, || approximate::cos(single(x))))
}

/// Returns the sine, for any angle. Error: 2.
#[inline(always)]
pub fn sin<R: Real>(x: R) -> R {
    sin_cos(x).0
}

/// Returns the cosine, for any angle. Error: 2.
#[inline(always)]
pub fn cos<R: Real>(x: R) -> R {
    sin_cos(x).1
}

/// Returns the tangent, for any angle. Error: 4.
#[inline(always)]
pub fn tan<R: Real>(x: R) -> R {
    let (sine, cosine) = sin_cos(x);
    sine / cosine
}

/// Reduces a large finite angle by multiplying its mantissa with the 192 bits of 2/π that matter: those
/// further left give whole turns, and those further right are too small.
#[inline]
fn reduce_large(x: f64) -> (i32, f64) {
    let bits = x.abs().to_bits();
    let mantissa = u128::from(bits & ((1 << 52) - 1) | 1 << 52);
    // With x = mantissa * 2^e, the window starts at the bit of weight 2^(1 - e).
    let start = (bits >> 52) as usize + 62 - 1075;
    let word = |index: usize| u128::from(TWO_OVER_PI[(start / 64 + index).min(TWO_OVER_PI.len() - 1)]);
    let window =
        |index: usize| u128::from(((word(index) << 64 | word(index + 1)) >> (64 - start % 64)) as u64);
    // Quarter turns modulo 4, with 126 bits of fraction.
    let turns = ((mantissa * window(0)) << 64)
        .wrapping_add(mantissa * window(1))
        .wrapping_add((mantissa * window(2)) >> 64);
    let (quadrant, fraction) = ((turns.wrapping_add(1 << 125) >> 126) as i32, (turns << 2) as i128);
    let zeros = fraction.unsigned_abs().leading_zeros().min(127);
    let top = ((fraction.unsigned_abs() << zeros) >> 64) as u64;
    let (high, low) = ((top & !0x7ff) as f64, (top & 0x7ff) as f64);
    let rest = high.mul_add(FRAC_PI_2, low.mul_add(FRAC_PI_2, high * <f64 as super::Float>::__HALF_PI[1]));
    let rest = rest * <f64 as super::Float>::__power_of_two(-64 - zeros as i32);
    (if x < 0.0 { -quadrant } else { quadrant }, if (fraction < 0) != (x < 0.0) { -rest } else { rest })
}
