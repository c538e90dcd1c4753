//! Types that stand for an array of numbers.

use crate::{GpuLayout, Real, Scalar, Whole, accumulate::Number};

/// `D` numbers of type `R`: an array, a vector of `glam` or `nalgebra`, a `Complex`, or a struct of your own. A float is
/// a vector of one number.
///
/// A vector can be summed, and can be the position of a point in a cell list. A struct becomes one with
/// `#[gpu_layout(vector)]`, if its fields are numbers of one type, or if its only field is a vector. Sealed otherwise.
///
/// ```
/// use gpu_layout::{Vector, prelude::*};
///
/// #[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
/// #[gpu_layout(vector)]
/// pub struct V2 { x: f32, y: f32 }
///
/// #[kernel]
/// pub fn momentum(vel: &V2, total: Sum<V2>) {
///     total.add(*vel);
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let velocities: GpuVec<V2> = GpuVec::filled(&Device::cpu(), 3, V2 { x: 1.0, y: 2.0 })?;
/// let mut total = Total::new(velocities.device())?;
/// momentum(&velocities, &mut total)?;
/// assert_eq!(total.get()?.into_components(), [3.0, 6.0]);
/// # Ok(()) }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a vector of {D} numbers of type `{R}`",
    note = "a struct of your own needs `#[gpu_layout(vector)]` below its derive"
)]
pub trait Vector<R, const D: usize>: Number {
    /// Returns its numbers, in the order of its fields.
    fn into_components(self) -> [R; D];

    /// Makes one from its numbers.
    fn from_components(components: [R; D]) -> Self;
}

impl<R: Scalar + Number, const D: usize> Vector<R, D> for [R; D] {
    #[inline(always)]
    fn into_components(self) -> Self {
        self
    }

    #[inline(always)]
    fn from_components(components: Self) -> Self {
        components
    }
}

impl<R: Real> Vector<R, 1> for R {
    #[inline(always)]
    fn into_components(self) -> [R; 1] {
        [self]
    }

    #[inline(always)]
    fn from_components([only]: [R; 1]) -> Self {
        only
    }
}

/// Makes a type a `Number` and a `Vector` if `$inner` is one, given a conversion each way. The second must suit a constant.
#[doc(hidden)]
#[macro_export]
macro_rules! __vector {
    ([$($declared:tt)*] $type:ty, [$($bounds:tt)*] $inner:ty, |$outer:ident| $unwrap:expr, |$parts:pat_param| $wrap:expr) => {
        // SAFETY: every caller passes a type whose fields are those of `$inner`.
        #[doc(hidden)]
        #[automatically_derived]
        #[allow(private_bounds, clippy::all)]
        unsafe impl<$($declared)*> $crate::__private::Arithmetic for $type where $($bounds)* $inner: $crate::__private::Arithmetic {
            const __NOTHING: Self = { let $parts = <$inner as $crate::__private::Arithmetic>::__NOTHING; $wrap };
            const __LOWEST: Self = { let $parts = <$inner as $crate::__private::Arithmetic>::__LOWEST; $wrap };
            const __HIGHEST: Self = { let $parts = <$inner as $crate::__private::Arithmetic>::__HIGHEST; $wrap };

            $crate::__vector!(@combine __plus __least __greatest: $inner, |$outer| $unwrap, |$parts| $wrap);
        }

        #[automatically_derived]
        #[allow(private_bounds, clippy::all)]
        impl<$($declared)* __R, const __D: usize> $crate::Vector<__R, __D> for $type
        where
            $($bounds)* $inner: $crate::Vector<__R, __D>,
        {
            #[inline(always)]
            fn into_components(self) -> [__R; __D] {
                let $outer = self;
                <$inner as $crate::Vector<__R, __D>>::into_components($unwrap)
            }

            #[inline(always)]
            fn from_components(components: [__R; __D]) -> Self {
                let $parts = <$inner as $crate::Vector<__R, __D>>::from_components(components);
                $wrap
            }
        }
    };
    (@combine $($name:ident)*: $inner:ty, |$outer:ident| $unwrap:expr, |$parts:pat_param| $wrap:expr) => {$(
        #[inline(always)]
        fn $name(a: Self, b: Self) -> Self {
            let $parts = <$inner as $crate::__private::Arithmetic>::$name({ let $outer = a; $unwrap }, { let $outer = b; $unwrap });
            $wrap
        }
    )*};
}

crate::__vector!([T: GpuLayout,] Whole<T>, [] T, |whole| whole.0, |inner| Self(inner));
