//! What every kind of view has.

use super::{AtomicView, Coordinates, UnsafeView, View, ViewMut};
use crate::{GpuLayout, Split, record::builtin::checked_element};
use core::{fmt, marker::PhantomData};
use gpu_layout_runtime::mapping::Offset;

macro_rules! views {
    ($($view:ident $(with $setting:ident)?),*) => {$(
        impl<T: GpuLayout, I: Coordinates> $view<'_, T, I> {
            /// Returns the number of records.
            #[inline(always)]
            #[doc(alias = "size")]
            pub const fn len(&self) -> usize {
                self.window.region.count()
            }

            /// Returns whether there are no records.
            #[inline(always)]
            pub const fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Returns the number of records along each axis.
            #[inline(always)]
            pub fn extent(&self) -> I {
                I::narrow(self.window.region.extent)
            }
        }

        impl<'a, T: GpuLayout, I, const N: usize> $view<'a, [T; N], I> {
            /// Returns a view of one element of every record's array. Unlike an index into `fields()`, it costs no more
            /// when the index is known only at run time.
            ///
            /// # Panics
            ///
            /// If the index is out of bounds.
            #[inline(always)]
            #[track_caller]
            pub fn element(self, index: usize) -> $view<'a, T, I> {
                // SAFETY: the arrays have this element, and the view of them is consumed.
                unsafe { self.field(checked_element::<T, N>(index)) }
            }
        }

        impl<T, I> crate::Sealed for $view<'_, T, I> {}

        impl<'a, T, I> Split for $view<'a, T, I> {
            type Of<F> = $view<'a, F, I>;

            #[inline(always)]
            unsafe fn field<F>(&self, offset: Offset) -> Self::Of<F> {
                $view { window: self.window.field(offset), records: PhantomData $(, $setting: self.$setting)? }
            }
        }
    )*};
}

views!(View, ViewMut, UnsafeView, AtomicView with ordering);

macro_rules! copyable {
    ($($view:ident),*) => {$(
        impl<T, I> Clone for $view<'_, T, I> {
            #[inline(always)]
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T, I> Copy for $view<'_, T, I> {}
    )*};
}

copyable!(View, UnsafeView, AtomicView);

/// Others may be writing these records, so only the extent is shown.
macro_rules! opaque {
    ($($view:ident),*) => {$(
        impl<T: GpuLayout, I: Coordinates> fmt::Debug for $view<'_, T, I> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{} of {:?}", stringify!($view), self.extent())
            }
        }
    )*};
}

opaque!(UnsafeView, AtomicView);
