//! Floating-point numbers in kernels.

use crate::{Scalar, accumulate::Number};
use core::{
    fmt::{Debug, Display},
    iter::Sum,
    ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign},
};

macro_rules! real {
    (
        exact { $($(#[$exact_doc:meta])* $exact:ident($($exact_argument:ident),*);)* }
        core { $($(#[$core_doc:meta])* $core:ident($($core_argument:ident),*) -> $result:ty;)* }
    ) => {
        /// `f32` or `f64`: the bound for kernels that are generic over precision. Sealed.
        ///
        /// Its methods are exact, or rounded once, so both devices give the same bits. Other functions are in [`math`](crate::math).
        ///
        /// ```
        /// use gpu_layout::Real;
        ///
        /// fn wrap<R: Real>(x: R) -> R {
        ///     x.rem_euclid(R::from_f64(2.0))
        /// }
        ///
        /// assert_eq!((wrap(-0.5_f32), wrap(4.5_f64)), (1.5, 0.5));
        /// ```
        pub trait Real:
            Scalar + Number + Default + Debug + Display + PartialOrd + Sum + Neg<Output = Self>
            + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
            + AddAssign + SubAssign + MulAssign + DivAssign + crate::math::Float
        {
            /// 0.
            const ZERO: Self;
            /// 1.
            const ONE: Self;
            /// The distance from 1 to the next number.
            const EPSILON: Self;

            /// Converts `value` to the nearest number of this type.
            fn from_f64(value: f64) -> Self;
            /// Converts the number to an `f64`, exactly.
            fn to_f64(self) -> f64;
            /// Converts `value` to the nearest number of this type.
            fn from_i32(value: i32) -> Self;
            /// Rounds towards zero, and saturates, as `as` does.
            fn to_i32(self) -> i32;

            /// Returns the remainder that is not negative, which wraps a coordinate into a period. For a tiny negative
            /// number it rounds up to the period itself.
            #[must_use]
            #[inline]
            fn rem_euclid(self, period: Self) -> Self {
                let remainder = crate::math::fmod(self, period);
                if remainder < Self::ZERO { remainder + period.abs() } else { remainder }
            }

            $($(#[$exact_doc])* #[must_use] fn $exact(self $(, $exact_argument: Self)*) -> Self;)*
            $($(#[$core_doc])* #[must_use] fn $core(self $(, $core_argument: Self)*) -> $result;)*
        }

        real!(@ f32 { $($exact($($exact_argument),*))* } { $($core($($core_argument),*) $result;)* });
        real!(@ f64 { $($exact($($exact_argument),*))* } { $($core($($core_argument),*) $result;)* });
    };
    (@ $type:ident { $($exact:ident($($exact_argument:ident),*))* } { $($core:ident($($core_argument:ident),*) $result:ty;)* }) => {
        impl Real for $type {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const EPSILON: Self = $type::EPSILON;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn from_i32(value: i32) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_i32(self) -> i32 {
                self as i32
            }

            $(
                #[inline(always)]
                fn $exact(self $(, $exact_argument: Self)*) -> Self {
                    $type::$exact(self $(, $exact_argument)*)
                }
            )*

            $(
                #[inline(always)]
                fn $core(self $(, $core_argument: Self)*) -> $result {
                    $type::$core(self $(, $core_argument)*)
                }
            )*
        }
    };
}

real! {
    exact {
        /// Returns the square root.
        sqrt();
        /// Returns `self * factor + term`, rounded once. The compiler never fuses the two by itself.
        mul_add(factor, term);
        /// Rounds down.
        floor();
        /// Rounds up.
        ceil();
        /// Rounds towards zero.
        trunc();
        /// Rounds to the nearest integer, and halves away from zero.
        round();
        /// Rounds to the nearest integer, and halves to the even one. Quicker than `round`.
        round_ties_even();
        /// Returns `self - self.trunc()`.
        fract();
    }
    core {
        /// Returns the magnitude.
        abs() -> Self;
        /// Returns `1 / self`.
        recip() -> Self;
        /// Returns the smaller value, ignoring a NaN.
        min(other) -> Self;
        /// Returns the larger value, ignoring a NaN.
        max(other) -> Self;
        /// Returns a number with the magnitude of `self` and the sign of `sign`.
        copysign(sign) -> Self;
        /// Returns whether it is neither infinite nor NaN.
        is_finite() -> bool;
        /// Returns whether it is NaN.
        is_nan() -> bool;
    }
}
