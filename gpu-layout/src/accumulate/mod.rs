//! Sums and other totals over a launch, in an order that depends on the length alone.
//!
//! The records are cut into consecutive groups, 16,384 at most. Within a group, each of a warp's 32 threads takes every
//! 32nd record in turn. The threads, and then the groups, are combined in pairs of neighbours. So a total has
//! the same bits on every run, on both devices, with any number of threads.
//!
//! [`Accumulator`] has an example of a sum, and [`Operator`] one of a total of your own.

pub(crate) mod rounds;

use crate::GpuLayout;
use core::{cell::Cell, fmt, marker::PhantomData};

pub(crate) const LANES: usize = 32;
pub(crate) const MAX_GROUPS: usize = 16_384;

/// The records in each group, when `len` are cut into no more than `most` groups.
#[inline(always)]
pub(crate) const fn group_len(len: usize, most: usize) -> usize {
    if len == 0 { LANES } else { len.div_ceil(LANES * most) * LANES }
}

/// Combines neighbours, then neighbouring pairs, and so on. The slice must not be empty.
#[inline(always)]
pub(crate) fn pairwise<T: Copy>(values: &mut [T], combine: impl Fn(T, T) -> T) -> T {
    let mut len = values.len();
    while len > 1 {
        for index in 0..len / 2 {
            values[index] = combine(values[2 * index], values[2 * index + 1]);
        }
        if len % 2 == 1 {
            values[len / 2] = values[len - 1];
        }
        len = len.div_ceil(2);
    }
    values[0]
}

/// A way to combine two values, which should be associative and commutative.
///
/// ```
/// use gpu_layout::{accumulate::{Accumulator, Operator}, prelude::*};
///
/// pub struct Or;
///
/// impl Operator<u32> for Or {
///     const IDENTITY: u32 = 0;
///     fn combine(a: u32, b: u32) -> u32 { a | b }
/// }
///
/// #[kernel]
/// fn merge(flags: &u32, all: Accumulator<u32, Or>) {
///     all.add(*flags);
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let flags: GpuVec<u32> = GpuVec::from_slice(&Device::cpu(), &[0b001, 0b101])?;
/// let mut all = Total::new(flags.device())?;
/// merge(&flags, &mut all)?;
/// assert_eq!(all.get()?, 0b101);
/// # Ok(()) }
/// ```
pub trait Operator<T>: 'static {
    /// The value that changes no other.
    const IDENTITY: T;

    /// Combines two values into one.
    fn combine(a: T, b: T) -> T;
}

/// Addition. Integers wrap.
///
/// [`Number`] has an example.
#[derive(Clone, Copy, Debug)]
pub struct Add;

/// The smaller value. A NaN is ignored.
///
/// [`Number`] has an example.
#[derive(Clone, Copy, Debug)]
pub struct Least;

/// The larger value. A NaN is ignored.
///
/// [`Number`] has an example.
#[derive(Clone, Copy, Debug)]
pub struct Greatest;

/// An integer or a float, or an array or a [`Vector`](crate::Vector) of them, which is combined element by element. Sealed.
///
/// ```
/// use gpu_layout::accumulate::{Add, Greatest, Least, Operator};
///
/// assert_eq!(Add::combine([1, 5], [3, 2]), [4, 7]);
/// assert_eq!(Greatest::combine([1, 5], [3, 2]), [3, 5]);
/// assert_eq!(Least::combine(f32::NAN, 2.0), 2.0);
/// ```
pub trait Number: GpuLayout + private::Arithmetic {}

impl<T: GpuLayout + private::Arithmetic> Number for T {}

pub(crate) mod private {
    /// A bound of `Number` brings these names into scope, so they are ones that no user's trait will have.
    ///
    /// # Safety
    ///
    /// The type must hold only numbers and padding, so that any bits are a value of it.
    #[allow(missing_docs)]
    pub unsafe trait Arithmetic: Copy {
        const __NOTHING: Self;
        const __LOWEST: Self;
        const __HIGHEST: Self;
        fn __plus(a: Self, b: Self) -> Self;
        fn __least(a: Self, b: Self) -> Self;
        fn __greatest(a: Self, b: Self) -> Self;
    }

    macro_rules! numbers {
        ($($($type:ident)*: $plus:expr, $lowest:ident, $highest:ident;)*) => {$($(
            // SAFETY: it is a number.
            unsafe impl Arithmetic for $type {
                const __NOTHING: Self = 0 as Self;
                const __LOWEST: Self = Self::$lowest;
                const __HIGHEST: Self = Self::$highest;

                #[inline(always)]
                fn __plus(a: Self, b: Self) -> Self {
                    $plus(a, b)
                }

                #[inline(always)]
                fn __least(a: Self, b: Self) -> Self {
                    a.min(b)
                }

                #[inline(always)]
                fn __greatest(a: Self, b: Self) -> Self {
                    a.max(b)
                }
            }
        )*)*};
    }

    numbers! {
        u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize: Self::wrapping_add, MIN, MAX;
        f32 f64: core::ops::Add::add, NEG_INFINITY, INFINITY;
    }

    macro_rules! elementwise {
        ($($name:ident)*) => {$(
            #[inline(always)]
            fn $name(mut a: Self, b: Self) -> Self {
                for index in 0..N {
                    a[index] = T::$name(a[index], b[index]);
                }
                a
            }
        )*};
    }

    // SAFETY: it holds only its elements.
    unsafe impl<T: Arithmetic, const N: usize> Arithmetic for [T; N] {
        const __NOTHING: Self = [T::__NOTHING; N];
        const __LOWEST: Self = [T::__LOWEST; N];
        const __HIGHEST: Self = [T::__HIGHEST; N];
        elementwise!(__plus __least __greatest);
    }
}

macro_rules! operators {
    ($($name:ident: $identity:ident, $combine:ident;)*) => {$(
        impl<T: Number> Operator<T> for $name {
            const IDENTITY: T = T::$identity;

            #[inline(always)]
            fn combine(a: T, b: T) -> T {
                T::$combine(a, b)
            }
        }
    )*};
}

operators! {
    Add: __NOTHING, __plus;
    Least: __HIGHEST, __least;
    Greatest: __LOWEST, __greatest;
}

/// A kernel parameter that combines what all invocations give it. The caller passes `&mut` a
/// [`Total`](crate::Total), and each launch replaces its value.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// #[kernel]
/// fn dot(a: &f64, b: &f64, total: Sum<f64>) {
///     total.add(a * b);
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let device = Device::cpu();
/// let a: GpuVec<f64> = GpuVec::from_slice(&device, &[3.0, 4.0])?;
/// let mut total = Total::new(&device)?;
/// dot(&a, &a, &mut total)?;
/// assert_eq!(total.get()?, 25.0);
/// # Ok(()) }
/// ```
pub struct Accumulator<'a, T, Op> {
    partial: &'a Cell<T>,
    operator: PhantomData<Op>,
}

/// An [`Accumulator`] that adds.
pub type Sum<'a, T> = Accumulator<'a, T, Add>;

/// An [`Accumulator`] that keeps the smallest value.
pub type Min<'a, T> = Accumulator<'a, T, Least>;

/// An [`Accumulator`] that keeps the largest value.
///
/// [`Total`](crate::Total) has an example.
pub type Max<'a, T> = Accumulator<'a, T, Greatest>;

impl<'a, T: Copy, Op: Operator<T>> Accumulator<'a, T, Op> {
    #[inline(always)]
    pub(crate) fn new(partial: &'a mut T) -> Self {
        Self { partial: Cell::from_mut(partial), operator: PhantomData }
    }

    /// Combines `value` into the total.
    #[inline(always)]
    pub fn add(&self, value: T) {
        self.partial.set(Op::combine(self.partial.get(), value));
    }
}

impl<T, Op> fmt::Debug for Accumulator<'_, T, Op> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Accumulator")
    }
}
