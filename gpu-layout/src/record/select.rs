//! Some of a record's fields, chosen by name.

use super::{GpuLayout, Split, shape::Shape};
use core::{fmt, marker::PhantomData};
use gpu_layout_runtime::mapping::Offset;

/// Chooses fields of a record by name, at any depth, as a [`Selection`].
///
/// ```
/// use gpu_layout::prelude::*;
///
/// #[derive(Clone, Copy, GpuLayout)]
/// struct Body { pos: [f32; 3], spin: (f32, f32), mass: f32 }
///
/// let chosen = select!(Body { pos[2], spin.1, mass });
/// let body = Body { pos: [1.0, 2.0, 3.0], spin: (4.0, 5.0), mass: 6.0 };
/// assert_eq!(chosen.get(&body), (3.0, 5.0, 6.0));
/// ```
///
/// # Panics
///
/// If a field is chosen twice, or together with one that contains it.
#[macro_export]
macro_rules! select {
    ($record:ty { $($head:tt $([$index:expr])* $(.$member:tt $([$inner:expr])*)*),+ $(,)? }) => {
        $crate::Selection::new(($(
            $crate::Field::<$record, $record>::ROOT.fields().$head $(.fields()[$index])* $(.fields().$member $(.fields()[$inner])*)*,
        )+))
    };
}

/// The place of a field of type `F` within the record `T`. [`select!`] makes these.
pub struct Field<T, F> {
    offset: Offset,
    types: crate::Borrowing<'static, (T, F)>,
}

impl<T: GpuLayout> Field<T, T> {
    #[doc(hidden)]
    pub const ROOT: Self = Self { offset: Offset::ZERO, types: PhantomData };
}

impl<T: GpuLayout, F: GpuLayout> Field<T, F> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn fields(self) -> F::Fields<Self> {
        // SAFETY: this is the place of an `F`, and gives no access.
        unsafe { F::split(&self) }
    }
}

impl<T, F> crate::Sealed for Field<T, F> {}

impl<T, F> Split for Field<T, F> {
    type Of<G> = Field<T, G>;

    #[inline(always)]
    unsafe fn field<G>(&self, offset: Offset) -> Field<T, G> {
        Field { offset: self.offset.plus(offset), types: PhantomData }
    }
}

impl<T, F> Clone for Field<T, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, F> Copy for Field<T, F> {}

impl<T, F> fmt::Debug for Field<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at byte {}", core::any::type_name::<F>(), self.offset.value)
    }
}

/// A tuple of up to 12 [`Field`]s of one record. Sealed.
///
/// [`Selection`] has an example.
pub trait FieldList: Copy + crate::Sealed {
    /// The record that the fields belong to.
    type Record: GpuLayout;
    /// A tuple of their values.
    type Values: GpuLayout;
    /// A tuple of their views, split from the view `V`.
    type Views<V: Split>;

    #[doc(hidden)]
    fn places(self) -> impl AsRef<[(Offset, &'static Shape)]>;
    #[doc(hidden)]
    fn are_disjoint(self) -> bool;
    #[doc(hidden)]
    fn get(self, record: &Self::Record) -> Self::Values;
    #[doc(hidden)]
    fn set(self, record: &mut Self::Record, values: Self::Values);
    /// `parent` must be a view of the record, and if it can write, must not be used while the results live. The fields must
    /// be disjoint.
    #[doc(hidden)]
    unsafe fn views<V: Split>(self, parent: &V) -> Self::Views<V>;
}

macro_rules! field_lists {
    ($(($($name:ident $index:tt)*))*) => {$(
        impl<T, $($name),*> crate::Sealed for ($(Field<T, $name>,)*) {}

        impl<T: GpuLayout, $($name: GpuLayout),*> FieldList for ($(Field<T, $name>,)*) {
            type Record = T;
            type Values = ($($name,)*);
            type Views<V: Split> = ($(V::Of<$name>,)*);

            #[inline(always)]
            fn places(self) -> impl AsRef<[(Offset, &'static Shape)]> {
                [$((self.$index.offset, $name::SHAPE)),*]
            }

            #[inline(always)]
            fn are_disjoint(self) -> bool {
                let bytes = [$((self.$index.offset.value, self.$index.offset.value + size_of::<$name>())),*];
                let overlaps = |one: (usize, usize)| 0 $(+ u8::from(one.0.max(bytes[$index].0) < one.1.min(bytes[$index].1)))*;
                // A field with any bytes overlaps itself.
                true $(&& overlaps(bytes[$index]) <= 1)*
            }

            #[inline(always)]
            fn get(self, record: &T) -> Self::Values {
                // SAFETY: a `Field` is the place of a field of its type, which its maker was allowed to name.
                unsafe { ($(core::ptr::from_ref(record).byte_add(self.$index.offset.value).cast::<$name>().read(),)*) }
            }

            #[inline(always)]
            fn set(self, record: &mut T, values: Self::Values) {
                // SAFETY: as in `get`.
                unsafe { $(core::ptr::from_mut(record).byte_add(self.$index.offset.value).cast::<$name>().write(values.$index);)* }
            }

            #[inline(always)]
            unsafe fn views<V: Split>(self, parent: &V) -> Self::Views<V> {
                // SAFETY: the caller's promise.
                unsafe { ($(parent.field(self.$index.offset),)*) }
            }
        }
    )*};
}

crate::for_tuples!(field_lists);

/// Disjoint fields of a record, for views, copies and transfers of those alone. [`select!`] makes one.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let ends = select!((u8, u16, u32) { 0, 2 });
/// let mut record = (1, 2, 3);
/// ends.set(&mut record, (7, 9));
/// assert_eq!(record, (7, 2, 9));
///
/// let records: GpuVec<(u8, u16, u32)> = GpuVec::from_slice(&Device::best()?, &[record])?;
/// let (first, last) = records.as_slice().select(ends);
/// assert_eq!((first.get(0)?, last.get(0)?), (7, 9));
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Selection<S>(pub(crate) S);

impl<S: FieldList> Selection<S> {
    #[doc(hidden)]
    #[inline(always)]
    #[track_caller]
    pub fn new(fields: S) -> Self {
        assert!(fields.are_disjoint(), "the selected fields overlap");
        Self(fields)
    }

    /// Returns the chosen fields of a record, as a tuple.
    #[inline(always)]
    pub fn get(self, record: &S::Record) -> S::Values {
        self.0.get(record)
    }

    /// Overwrites the chosen fields of a record.
    #[inline(always)]
    pub fn set(self, record: &mut S::Record, values: S::Values) {
        self.0.set(record, values);
    }
}
