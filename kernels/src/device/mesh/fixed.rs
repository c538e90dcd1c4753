//! The integers that a deposit adds, whose sums do not depend on their order.
//!
//! A term is scaled so that the user's scale is from 2²⁰ to 2²¹, and rounded. An `f64` also keeps the next 21 bits, as a second
//! integer. Each such integer of each component has a plane of its own.

use gpu_layout::prelude::*;

/// The bits of a scale above the unit, and those of the second integer below it.
pub const SCALE_BITS: i32 = 20;
const FINE: f64 = (1 << 21) as f64;

/// Below these magnitudes, [`small`] and [`large`] round correctly.
pub const SMALL: f64 = 0.999 * (1 << 22) as f64;
pub const LARGE: f64 = (1_u64 << 50) as f64;

/// The number of integers for each component.
#[inline(always)]
pub const fn parts<R>() -> usize {
    size_of::<R>() / 4
}

/// A bound on the integers of a term, from one on the term. NaN stays NaN.
#[inline(always)]
pub fn magnitude<R: Real>(bound: R) -> R {
    bound + R::from_f64(if parts::<R>() == 1 { 4.0 } else { FINE / 2.0 })
}

/// The integers of `weight * value`. They are those of [`large`].
#[inline(always)]
pub fn small<R: Real>(weight: R, value: R) -> [i32; 2] {
    if parts::<R>() == 2 {
        let [coarse, fine] = large(weight, value);
        return [coarse as i32, fine as i32];
    }
    // Adding this leaves the nearest integer in the low bits, quicker than a GPU's conversion.
    const ROUNDER: f32 = (3 << 22) as f32;
    let sum = weight.mul_add(value, R::from_f64(ROUNDER.into())).to_f64() as f32;
    [sum.to_bits().wrapping_sub(ROUNDER.to_bits()) as i32, 0]
}

/// The integers of `weight * value`.
#[inline(always)]
pub fn large<R: Real>(weight: R, value: R) -> [i64; 2] {
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    let (weight, value) = (weight.to_f64(), value.to_f64());
    let coarse = weight.mul_add(value, ROUNDER);
    let fine = weight.mul_add(value, ROUNDER - coarse).mul_add(FINE, ROUNDER);
    let integer = |sum: f64| sum.to_bits().wrapping_sub(ROUNDER.to_bits()) as i64;
    [integer(coarse), integer(fine)]
}

/// The number that sums of such integers stand for.
#[inline(always)]
pub fn value<R: Real>([coarse, fine]: [i64; 2]) -> R {
    R::from_f64(if parts::<R>() == 1 { coarse as f64 } else { coarse as f64 + fine as f64 / FINE })
}
