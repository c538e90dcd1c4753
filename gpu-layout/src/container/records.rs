//! The traits that let a vector, an array, a range or a field be passed alike.

use super::{GpuArray, GpuSlice, GpuSliceMut, GpuVec, span::Span};
use crate::{Coordinates, Error, GpuLayout, Layout, Result};

/// Records on a device, to read: a reference to a container, or a [`GpuSlice`]. Sealed.
pub trait Records: Sized + private::Borrowed {
    /// The type of the records.
    type Item: GpuLayout;
    /// `usize` for a vector, and `[usize; 2]` or `[usize; 3]` for an array.
    type Index: Coordinates;

    /// All the records.
    fn into_slice<'a>(self) -> GpuSlice<'a, Self::Item, Self::Index>
    where
        Self: 'a,
    {
        // SAFETY: the span is of these records, and borrowed for as long as `Self` is.
        unsafe { GpuSlice::new(self.span()) }
    }
}

/// Records on a device, to write: a `&mut` to a container, or a [`GpuSliceMut`]. Sealed.
pub trait RecordsMut: Records + private::Exclusive {
    /// All the records.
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

/// A kernel argument whose length is read from device memory when the kernel runs, so that the host need not
/// wait to learn it. Zipped with others, it limits the whole launch.
///
/// ```
/// use gpu_layout::{Prefix, prelude::*};
///
/// #[kernel]
/// fn negate(x: &mut i32) {
///     *x = -*x;
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let device = Device::cpu();
/// let mut values: GpuVec<i32> = GpuVec::from_slice(&device, &[1, 2, 3])?;
/// let len: GpuVec<u64> = GpuVec::from_slice(&device, &[2])?;
/// negate(Prefix::new(&mut values, &len)?)?;
/// assert_eq!(values.to_vec()?, [-1, -2, 3]);
/// # Ok(()) }
/// ```
#[doc(alias = "internal_get_size_pointer")]
#[derive(Clone, Copy, Debug)]
pub struct Prefix<'a, A> {
    records: A,
    len: GpuSlice<'a, u64>,
}

impl<'a, A: Records<Index = usize>> Prefix<'a, A> {
    /// The first `len[0]` of `records`, or all of them if there are fewer. `len` must hold one number.
    pub fn new(records: A, len: impl Records<Item = u64, Index = usize> + 'a) -> Result<Self> {
        let len = len.into_slice();
        expect_one_length(len).map(|()| Self { records, len })
    }
}

pub(super) fn expect_one_length(len: GpuSlice<u64>) -> Result<()> {
    match len.len() {
        1 => Ok(()),
        count => Err(Error::LengthMismatch(format!("a length on the device is one number, not {count}"))),
    }
}

/// Records as a kernel takes them: with a length on the device, perhaps.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub(crate) span: Span<'a>,
    pub(crate) limit: Option<Span<'a>>,
}

pub trait Readable {
    type Record;
    type Rank;

    fn operand<'a>(self) -> Operand<'a>
    where
        Self: 'a;
}

#[diagnostic::on_unimplemented(
    message = "the kernel writes this argument, and `{Self}` can only be read",
    note = "pass it by `&mut`"
)]
pub trait Writable: Readable {}

impl<A: Records> Readable for A {
    type Record = A::Item;
    type Rank = A::Index;

    fn operand<'a>(self) -> Operand<'a>
    where
        Self: 'a,
    {
        Operand { span: self.span(), limit: None }
    }
}

impl<A: RecordsMut> Writable for A {}

impl<A: Records> Readable for Prefix<'_, A> {
    type Record = A::Item;
    type Rank = usize;

    fn operand<'a>(self) -> Operand<'a>
    where
        Self: 'a,
    {
        Operand { span: self.records.span(), limit: Some(self.len.span) }
    }
}

impl<A: RecordsMut> Writable for Prefix<'_, A> {}
