//! The numeric methods and casts of every primitive number, behind one kernel for each type.

use core::{cmp::Ordering, num::FpCategory};
use gpu_layout::prelude::*;

/// A result's bits, and a flag that says `None` or overflow.
pub type Outcome = (u128, bool);

/// A number type, with a list of expressions in two values `x` and `y` of that type.
pub trait Methods: Sized {
    /// The source text of each expression.
    const EXPRESSIONS: &[&str];

    /// The value in the low bits of a number.
    fn narrow(bits: u128) -> Self;

    /// Evaluates the expression at this position in the list.
    fn evaluate(expression: usize, x: Self, y: Self) -> Outcome;
}

/// Each invocation evaluates one expression, at two of the values. They come as bits, so that the suite need not
/// compile a container for each type.
#[kernel(for <i8>, <i16>, <i32>, <i64>, <i128>, <isize>, <u8>, <u16>, <u32>, <u64>, <u128>, <usize>, <f32>, <f64>)]
pub fn sweep<T: Methods>(out: &mut Outcome, &[expression, x, y]: &[usize; 3], values: View<u128>) {
    *out = T::evaluate(expression, T::narrow(values.at(x)), T::narrow(values.at(y)));
}

/// Each result is wrong if the negation is done in a wider register and not wrapped to 16 bits.
#[kernel]
pub fn negate_16_bits(out: &mut (f32, i16, bool), &x: &i16) {
    *out = (x.unsigned_abs() as f32, x.saturating_neg(), x.wrapping_neg() < 0);
}

/// A flag's result is wrong if its two conversions are folded into one. The loop leads NVIDIA's compiler to try that.
#[kernel]
pub fn convert_bits_of_flags(out: &mut [u64; 5], &[x, y]: &[u64; 2]) {
    out[0] = (((x < y) & (x > 1)) as u8 as f32).to_bits().into();
    out[1] = ((((x == y) ^ (y > 3)) as u8 as f32).to_bits() as f64).to_bits();
    out[2] = f32::from_bits((x > 2) as u32) as u64;
    out[3] = f64::from_bits((y > 2) as u64) as u64;
    out[4] = (0..x).fold(y, |mixed, turn| mixed.rotate_left(5) ^ turn);
}

/// The flag is wrong if a comparison is merged into the minimum that saturates the sum.
#[kernel]
pub fn compare_saturated(out: &mut (u8, bool, bool), &[x, y, z]: &[u8; 3], table: View<u8>) {
    let sum = x.saturating_add(y);
    *out = (sum, sum < u8::MAX, if x > z { table.at(z as usize) & 1 == 1 } else { sum == u8::MAX });
}

/// Turns a result into an [`Outcome`]. Signed integers are sign-extended, and all NaNs become one.
trait Widen {
    fn widen(self) -> Outcome;
}

macro_rules! widen {
    ($($($type:ty),+: |$value:ident| $outcome:expr;)*) => {$($(
        impl Widen for $type {
            #[inline]
            fn widen(self) -> Outcome {
                let $value = self;
                $outcome
            }
        }
    )+)*};
}

widen! {
    i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize, bool, Ordering, FpCategory: |n| (n as u128, false);
    f32, f64: |x| (if x.is_nan() { u128::MAX } else { x.to_bits().into() }, false);
}

impl<T: Widen> Widen for Option<T> {
    #[inline]
    fn widen(self) -> Outcome {
        self.map_or((0, true), T::widen)
    }
}

impl<T: Widen> Widen for (T, bool) {
    #[inline]
    fn widen(self) -> Outcome {
        (self.0.widen().0, self.1)
    }
}

/// Implements [`Methods`] with these expressions, and with the comparisons and casts that all numbers have.
macro_rules! numbers {
    ($type:ty, |$x:ident, $y:ident| $($expression:expr,)*) => {
        numbers! {
            @all $type, |$x, $y| $($expression,)*
            $x == $y, $x != $y, $x < $y, $x <= $y, $x > $y, $x >= $y, $x.partial_cmp(&$y), $x.midpoint($y),
            $x as i8, $x as i16, $x as i32, $x as i64, $x as i128, $x as isize, $x as f32,
            $x as u8, $x as u16, $x as u32, $x as u64, $x as u128, $x as usize, $x as f64,
        }
    };
    (@all $type:ty, |$x:ident, $y:ident| $($expression:expr,)*) => {
        impl Methods for $type {
            const EXPRESSIONS: &[&str] = &[$(stringify!($expression)),*];

            fn narrow(bits: u128) -> Self {
                Self::from_le_bytes(core::array::from_fn(|byte| (bits >> (8 * byte)) as u8))
            }

            fn evaluate(expression: usize, $x: Self, $y: Self) -> Outcome {
                let mut position = 0;
                $(
                    if expression == position {
                        return Widen::widen($expression);
                    }
                    position += 1;
                )*
                panic!("there are only {position} expressions")
            }
        }
    };
}

/// Adds the methods that all integers have. A method that can panic runs only where it does not.
macro_rules! integers {
    ($type:ty, |$x:ident, $y:ident| $($expression:expr,)*) => {
        numbers! {
            $type, |$x, $y| $($expression,)*
            $x.wrapping_add($y), $x.checked_add($y), $x.saturating_add($y), $x.overflowing_add($y),
            $x.wrapping_sub($y), $x.checked_sub($y), $x.saturating_sub($y), $x.overflowing_sub($y),
            $x.wrapping_mul($y), $x.checked_mul($y), $x.saturating_mul($y), $x.overflowing_mul($y),
            $x.wrapping_neg(), $x.checked_neg(), $x.overflowing_neg(), $x.abs_diff($y),
            $x.checked_div($y), $x.checked_rem($y), $x.checked_div_euclid($y), $x.checked_rem_euclid($y),
            ($y != 0).then(|| $x.wrapping_div($y)), ($y != 0).then(|| $x.overflowing_div($y)),
            ($y != 0).then(|| $x.wrapping_rem($y)), ($y != 0).then(|| $x.overflowing_rem($y)),
            ($y != 0).then(|| $x.wrapping_div_euclid($y)), ($y != 0).then(|| $x.overflowing_div_euclid($y)),
            ($y != 0).then(|| $x.wrapping_rem_euclid($y)), ($y != 0).then(|| $x.overflowing_rem_euclid($y)),
            ($y != 0).then(|| $x.saturating_div($y)), $x / 7, $x % 10,
            $x.wrapping_pow($y as u32), $x.checked_pow($y as u32),
            $x.saturating_pow($y as u32), $x.overflowing_pow($y as u32),
            $x.checked_ilog($y), $x.checked_ilog2(), $x.checked_ilog10(),
            $x.wrapping_shl($y as u32), $x.checked_shl($y as u32),
            $x.overflowing_shl($y as u32), $x.unbounded_shl($y as u32),
            $x.wrapping_shr($y as u32), $x.checked_shr($y as u32),
            $x.overflowing_shr($y as u32), $x.unbounded_shr($y as u32),
            $x.rotate_left($y as u32), $x.rotate_right($y as u32), $x.swap_bytes(), $x.reverse_bits(),
            $x.count_ones(), $x.count_zeros(),
            $x.leading_zeros(), $x.leading_ones(), $x.trailing_zeros(), $x.trailing_ones(),
            !$x, $x & $y, $x | $y, $x ^ $y,
            $x.cmp(&$y), $x.min($y), $x.max($y), ($y <= 100).then(|| $x.clamp($y, 100)),
        }
    };
}

macro_rules! signed {
    ($($type:ty),*) => {$(
        integers! {
            $type, |x, y|
            x.wrapping_abs(), x.checked_abs(), x.saturating_abs(), x.overflowing_abs(), x.unsigned_abs(),
            x.saturating_neg(), x.signum(), x.is_positive(), x.is_negative(), x.checked_isqrt(),
            x.wrapping_add_unsigned(y as _), x.checked_add_unsigned(y as _),
            x.saturating_add_unsigned(y as _), x.overflowing_add_unsigned(y as _),
            x.wrapping_sub_unsigned(y as _), x.checked_sub_unsigned(y as _),
            x.saturating_sub_unsigned(y as _), x.overflowing_sub_unsigned(y as _),
            x.wrapping_neg() < y, x.wrapping_abs() < y, x.wrapping_neg() as f64, x.unsigned_abs() as f32,
        }
    )*};
}

macro_rules! unsigned {
    ($($type:ty),*) => {$(
        integers! {
            $type, |x, y|
            x.isqrt(), x.is_power_of_two(), x.checked_next_power_of_two(),
            x.is_multiple_of(y), x.checked_next_multiple_of(y), (y != 0).then(|| x.div_ceil(y)),
            x.wrapping_add_signed(y as _), x.checked_add_signed(y as _),
            x.saturating_add_signed(y as _), x.overflowing_add_signed(y as _),
            x.wrapping_sub_signed(y as _), x.checked_sub_signed(y as _),
            x.saturating_sub_signed(y as _), x.overflowing_sub_signed(y as _), x.checked_signed_diff(y),
            x.carrying_add(y, true), x.borrowing_sub(y, true), x.carrying_mul(y, x).1,
            x.wrapping_neg() < y, x.wrapping_neg() as f64,
        }
    )*};
}

/// Adding zero hides the sign of the `min` or `max` of two zeros, which may differ between devices.
macro_rules! floats {
    ($($type:ty),*) => {$(
        numbers! {
            $type, |x, y|
            -x, x + y, x - y, x * y, x / y, x * y + x, x.mul_add(y, x), x.recip(), x.sqrt(),
            x % y, x.rem_euclid(y), x.div_euclid(y),
            x.floor(), x.ceil(), x.round(), x.round_ties_even(), x.trunc(), x.fract(),
            x.abs(), x.signum(), x.copysign(y), x.next_up(), x.next_down(), x.to_degrees(), x.to_radians(),
            x.min(y) + 0.0, x.max(y) + 0.0, (y <= 1.0).then(|| x.clamp(y, 1.0)), x.total_cmp(&y),
            x.classify(), x.is_nan(), x.is_infinite(), x.is_finite(), x.is_normal(), x.is_subnormal(),
            x.is_sign_positive(), x.is_sign_negative(), x.to_bits(),
        }
    )*};
}

signed!(i8, i16, i32, i64, i128, isize);
unsigned!(u8, u16, u32, u64, u128, usize);
floats!(f32, f64);
