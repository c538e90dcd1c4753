//! The traits that let a vector, an array, a range or a field be passed alike.

use super::{GpuArray, GpuSlice, GpuSliceMut, GpuVec, span::Span};
use crate::{Coordinates, GpuLayout, Layout};

/// Records on a device, to read: a reference to a container, or a [`GpuSlice`]. Sealed.
///
/// ```
/// use gpu_layout::{Records, prelude::*};
///
/// fn sum_on_host(values: impl Records<Item = u32>) -> gpu_layout::Result<u32> {
///     Ok(values.into_slice().to_vec()?.iter().sum())
/// }
///
/// let values: GpuVec<u32> = GpuVec::from_slice(&Device::best()?, &[1, 2, 4])?;
/// assert_eq!((sum_on_host(&values)?, sum_on_host(values.slice(1..)?)?), (7, 6));
/// # Ok::<(), gpu_layout::Error>(())
/// ```
pub trait Records: Sized + private::Borrowed {
    /// The type of the records.
    type Item: GpuLayout;
    /// `usize` for a vector, and `[usize; 2]` or `[usize; 3]` for an array.
    type Index: Coordinates;

    /// Returns a slice of all the records.
    fn into_slice<'a>(self) -> GpuSlice<'a, Self::Item, Self::Index>
    where
        Self: 'a,
    {
        // SAFETY: the span is of these records, and borrowed for as long as `Self` is.
        unsafe { GpuSlice::new(self.span()) }
    }
}

/// Records on a device, to write: a `&mut` to a container, or a [`GpuSliceMut`]. Sealed.
///
/// ```
/// use gpu_layout::{RecordsMut, prelude::*};
///
/// fn zero(values: impl RecordsMut<Item = u32>) -> gpu_layout::Result<()> {
///     values.into_slice_mut().fill(0)
/// }
///
/// let mut pairs: GpuVec<(u32, u32)> = GpuVec::from_slice(&Device::best()?, &[(1, 2)])?;
/// zero(pairs.fields_mut().1)?;
/// assert_eq!(pairs.get(0)?, (1, 0));
/// # Ok::<(), gpu_layout::Error>(())
/// ```
pub trait RecordsMut: Records + private::Exclusive {
    /// Returns a slice of all the records.
    fn into_slice_mut<'a>(self) -> GpuSliceMut<'a, Self::Item, Self::Index>
    where
        Self: 'a,
    {
        // SAFETY: the span is of these records, and borrowed exclusively for as long as `Self` is.
        unsafe { GpuSliceMut::new(self.span()) }
    }
}

mod private {
    pub trait Borrowed {
        fn span<'a>(self) -> super::Span<'a>
        where
            Self: 'a;
    }

    pub trait Exclusive {}
}

macro_rules! records {
    ($($([$write:ident])? <$($generics:ident: $bound:path),*> $type:ty, $index:ty, |$this:ident| $span:expr;)*) => {$(
        impl<T: GpuLayout, $($generics: $bound),*> private::Borrowed for $type {
            fn span<'a>(self) -> Span<'a>
            where
                Self: 'a,
            {
                let $this = self;
                $span
            }
        }

        impl<T: GpuLayout, $($generics: $bound),*> Records for $type {
            type Item = T;
            type Index = $index;
        }

        records!(@ $($write)? [$($generics: $bound),*] $type);
    )*};
    (@ write [$($generics:tt)*] $type:ty) => {
        impl<T: GpuLayout, $($generics)*> private::Exclusive for $type {}
        impl<T: GpuLayout, $($generics)*> RecordsMut for $type {}
    };
    (@ [$($generics:tt)*] $type:ty) => {};
}

records! {
    <L: Layout> &GpuVec<T, L>, usize, |vector| vector.as_slice().span;
    [write] <L: Layout> &mut GpuVec<T, L>, usize, |vector| GpuVec::as_slice(vector).span;
    <I: Coordinates> &GpuArray<T, I>, I, |array| array.as_slice().span;
    [write] <I: Coordinates> &mut GpuArray<T, I>, I, |array| GpuArray::as_slice(array).span;
    <I: Coordinates> GpuSlice<'_, T, I>, I, |slice| slice.span;
    <I: Coordinates> &GpuSlice<'_, T, I>, I, |slice| slice.span;
    [write] <I: Coordinates> GpuSliceMut<'_, T, I>, I, |slice| slice.span;
    <I: Coordinates> &GpuSliceMut<'_, T, I>, I, |slice| slice.span;
    [write] <I: Coordinates> &mut GpuSliceMut<'_, T, I>, I, |slice| slice.span;
}
