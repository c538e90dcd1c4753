//! The records that the language provides: scalars, arrays and tuples.

use super::{
    GpuLayout, Scalar, Split,
    leaf::{Cursor, Visitor},
    shape::{Member, Shape},
};
use core::{marker::PhantomData, num::*};
use gpu_layout_runtime::{mapping::Offset, unrolled};

macro_rules! scalars {
    ($($type:ty),*) => {$(
        $crate::__scalar_layout!($type:);

        impl $crate::Sealed for $type {}

        impl Scalar for $type {}
    )*};
}
#[cfg(feature = "half")]
pub(super) use scalars;

scalars!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64, bool, char);
scalars!(NonZeroU8, NonZeroU16, NonZeroU32, NonZeroU64, NonZeroU128, NonZeroUsize);
scalars!(NonZeroI8, NonZeroI16, NonZeroI32, NonZeroI64, NonZeroI128, NonZeroIsize);

/// Implements the trait for a type that starts with `$len` elements of `$element`, and holds nothing else.
macro_rules! array_layout {
    ([$($generics:tt)*] $type:ty = [$element:ty; $len:expr]) => {
        // SAFETY: the leaves are those of the elements, which lie one after another.
        unsafe impl<$($generics)*> GpuLayout for $type {
            type Fields<V: Split> = [V::Of<$element>; $len];

            const SHAPE: &'static Shape = &Shape::array::<Self>(<$element>::SHAPE, $len);

            #[inline(always)]
            unsafe fn visit(visitor: &mut impl Visitor, at: Cursor) {
                // SAFETY: the caller's promise.
                unsafe { visit_elements::<$element, { $len }>(visitor, at) }
            }

            #[inline(always)]
            unsafe fn split<V: Split>(parent: &V) -> Self::Fields<V> {
                // SAFETY: the caller's promise; the elements are disjoint.
                core::array::from_fn(|index| unsafe { parent.field(element::<$element>(index)) })
            }
        }
    };
}
#[cfg(feature = "glam")]
pub(super) use array_layout;

array_layout!([T: GpuLayout, const N: usize] [T; N] = [T; N]);

#[inline(always)]
pub(super) const fn element<T: GpuLayout>(index: usize) -> Offset {
    Offset {
        packed: index * const { T::SHAPE.packed },
        native: index * const { T::SHAPE.size },
        value: index * size_of::<T>(),
        ..Offset::ZERO
    }
}

/// Where an element of an array of `N` starts. It panics if the index is out of bounds.
#[inline(always)]
#[track_caller]
pub(crate) fn checked_element<T: GpuLayout, const N: usize>(index: usize) -> Offset {
    if index >= N {
        gpu_layout_runtime::target::out_of_bounds(1, [index, 0, 0], [N, 1, 1]);
    }
    element::<T>(index)
}

/// The elements of an array are visited one by one, unless it has more of them than this, or more scalars than twice
/// this. The compiler's time grows faster than their number.
const MOST_WRITTEN_OUT: usize = 64;

#[inline(always)]
pub(super) unsafe fn visit_elements<T: GpuLayout, const N: usize>(visitor: &mut impl Visitor, at: Cursor) {
    // SAFETY: the caller's promise.
    unsafe {
        if const { N > MOST_WRITTEN_OUT || N * T::SHAPE.words() > 2 * MOST_WRITTEN_OUT } {
            visitor.large_array::<T, N>(at);
        } else if const { N <= 8 } {
            unrolled!(index in batch N => T::visit(visitor, at.plus(element::<T>(index))));
        } else {
            visit_many::<T, N>(visitor, at);
        }
    }
}

/// A function of its own, since the compiler spends time on each of the 64 turns even where they are not taken.
#[inline(always)]
unsafe fn visit_many<T: GpuLayout, const N: usize>(visitor: &mut impl Visitor, at: Cursor) {
    // SAFETY: the caller's promise.
    unsafe {
        unrolled!(index < N => T::visit(visitor, at.plus(element::<T>(index))));
    }
}

// SAFETY: it has no bytes.
unsafe impl<T: ?Sized + Send + Sync + 'static> GpuLayout for PhantomData<T> {
    type Fields<V: Split> = ();

    const SHAPE: &'static Shape = &Shape::record::<Self>(&[]);

    #[inline(always)]
    unsafe fn visit(_: &mut impl Visitor, _: Cursor) {}

    unsafe fn split<V: Split>(_: &V) {}
}

/// Gives the offset of each field of a struct in turn.
pub struct Offsets {
    /// Whether the struct is coded, so that its fields are stored in their order and not at their own offsets.
    in_order: bool,
    packed: usize,
    native: usize,
}

impl Offsets {
    pub const fn new(is_coded: bool) -> Self {
        Self { in_order: is_coded, packed: 0, native: 0 }
    }

    /// Takes the field's [`Shape::footprint`], and its offset in the Rust value.
    #[inline(always)]
    pub const fn next(&mut self, [packed, size, align]: [usize; 3], value: usize) -> Offset {
        let native = if self.in_order { (self.native + (align - 1)) & !(align - 1) } else { value };
        let offset = Offset { packed: self.packed, native, value, ..Offset::ZERO };
        (self.packed, self.native) = (self.packed + packed, native + size);
        offset
    }

    /// Takes a field that is in a group, with its [`Shape::place_in_group`].
    #[inline(always)]
    pub const fn next_in_group(
        &mut self,
        [_, size, align]: [usize; 3],
        value: usize,
        place: Offset,
    ) -> Offset {
        Offset { native: self.next([0, size, align], value).native, value, ..place }
    }
}

macro_rules! tuples {
    ($(($($name:ident $index:tt)*))*) => {$(
        // SAFETY: the leaves are those of the elements, at the offsets that the compiler gives.
        #[allow(unused, clippy::unused_unit)]
        unsafe impl<$($name: GpuLayout),*> GpuLayout for ($($name,)*) {
            type Fields<V: Split> = ($(V::Of<$name>,)*);

            const SHAPE: &'static Shape = &Shape::record::<Self>(&[
                $(Member { name: stringify!($index), offset: core::mem::offset_of!(Self, $index), group: 0, shape: $name::SHAPE }),*
            ]);

            #[inline(always)]
            unsafe fn visit(visitor: &mut impl Visitor, at: Cursor) {
                let mut offsets = const { Offsets::new(Self::SHAPE.coded) };
                // SAFETY: the caller's promise.
                unsafe { $($name::visit(visitor, at.plus(offsets.next(const { $name::SHAPE.footprint() }, core::mem::offset_of!(Self, $index))));)* }
            }

            #[inline(always)]
            unsafe fn split<V: Split>(parent: &V) -> Self::Fields<V> {
                let mut offsets = const { Offsets::new(Self::SHAPE.coded) };
                // SAFETY: the caller's promise; the elements are disjoint.
                unsafe { ($(parent.field(offsets.next(const { $name::SHAPE.footprint() }, core::mem::offset_of!(Self, $index))),)*) }
            }
        }
    )*};
}

tuples!(());
crate::for_tuples!(tuples);
