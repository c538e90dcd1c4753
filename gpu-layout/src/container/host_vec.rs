//! A vector in columns in the host's ordinary memory.

use crate::{
    Description, GpuLayout, Scalar, Soa, Split, View, ViewMut,
    layout::{CACHE_LINE, Format, Placement},
    record::access,
    view::Window,
};
use gpu_layout_runtime::mapping::{Column, Mapping, Offset, Region};
use std::{
    fmt,
    marker::PhantomData,
    mem::MaybeUninit,
    ops::{Deref, DerefMut},
};

#[derive(Clone, Copy)]
#[repr(align(128))]
struct CacheLine(#[allow(dead_code)] MaybeUninit<[u8; CACHE_LINE]>);

/// A struct of arrays on the host, with the views that kernels have. Its columns are plain slices.
///
/// ```
/// use gpu_layout::HostVec;
///
/// let mut pairs: HostVec<(u8, f32)> = [(1, 0.5), (2, 1.5)].into_iter().collect();
/// pairs.columns_mut().1.reverse();
/// assert_eq!(*pairs.columns().0, [1, 2]);
/// assert_eq!(pairs.view().at(0), (1, 1.5));
/// ```
#[derive(Clone)]
pub struct HostVec<T> {
    lines: Vec<CacheLine>,
    len: usize,
    capacity: usize,
    records: PhantomData<fn(T) -> T>,
}

impl<T: GpuLayout> HostVec<T> {
    /// Makes an empty vector.
    pub const fn new() -> Self {
        Self { lines: Vec::new(), len: 0, capacity: 0, records: PhantomData }
    }

    /// Makes an empty vector with room for at least `capacity` records.
    ///
    /// # Panics
    ///
    /// If the size overflows, as do all methods that grow.
    pub fn with_capacity(capacity: usize) -> Self {
        let Placement { capacity, memory, .. } =
            Format::of::<T, Soa>().place(capacity).expect("capacity overflow");
        Self {
            lines: vec![CacheLine(MaybeUninit::uninit()); memory.size() / CACHE_LINE],
            capacity,
            ..Self::new()
        }
    }

    /// Returns the number of records.
    pub const fn len(&self) -> usize {
        self.len
    }

    /// Returns whether there are no records.
    pub const fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Returns how many records there is room for.
    pub const fn capacity(&self) -> usize {
        self.capacity
    }

    /// Makes room for `additional` more records.
    pub fn reserve(&mut self, additional: usize) {
        if additional > self.capacity - self.len {
            let mut larger = Self::with_capacity(self.len.saturating_add(additional).max(2 * self.capacity));
            let (from, to) = (self.view().window.mapping, larger.view_mut().window.mapping);
            for column in Column::joining_groups(&crate::description::columns(&[(Offset::ZERO, T::SHAPE)])) {
                // SAFETY: the column's values are adjacent, and both vectors have room for these.
                unsafe {
                    to.address(column, 0)
                        .copy_from_nonoverlapping(from.address(column, 0), self.len * column.width.packed)
                };
            }
            *self = Self { len: self.len, ..larger };
        }
    }

    /// Appends a record.
    pub fn push(&mut self, record: T) {
        self.reserve(1);
        // SAFETY: there is room. The record counts only once it is there, since a conversion in it may panic.
        unsafe { access::store(&self.view_mut().window.mapping, self.len, record) };
        self.len += 1;
    }

    /// Removes the last record.
    pub fn pop(&mut self) -> Option<T> {
        self.view().last().inspect(|_| self.len -= 1)
    }

    /// Drops the records from `len` on, if there are any.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Drops all the records, and keeps the capacity.
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Truncates, or appends copies of `record`.
    pub fn resize(&mut self, len: usize, record: T) {
        self.truncate(len);
        self.extend(std::iter::repeat_n(record, len - self.len));
    }

    fn window(&self, lines: *const CacheLine) -> Window {
        let mapping = Mapping::columns(lines.cast_mut().cast(), self.capacity);
        Window { capacity: self.capacity, ..Window::new(mapping, Region::line(self.len)) }
    }

    /// Returns the records, to read or to upload.
    pub fn view(&self) -> View<'_, T> {
        // SAFETY: the first `len` records have been pushed, and `self` is borrowed.
        unsafe { View::new(self.window(self.lines.as_ptr())) }
    }

    /// Returns the records, to write or to download into.
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        let lines = self.lines.as_mut_ptr();
        // SAFETY: as in `view`, and the borrow is exclusive.
        unsafe { ViewMut::new(self.window(lines)) }
    }

    /// Returns the columns of each field. A scalar field's column dereferences to a slice.
    pub fn columns(&self) -> T::Fields<Columns<'_, T>> {
        Columns(self.view()).fields()
    }

    /// Returns the columns of each field, to write. A scalar field's column dereferences to a mutable slice.
    pub fn columns_mut(&mut self) -> T::Fields<ColumnsMut<'_, T>> {
        ColumnsMut(self.view_mut()).fields()
    }

    /// Returns each column's name, offset and width.
    pub fn describe(&self) -> Description {
        Description::new::<T>(&self.view().window.mapping)
    }
}

impl<T: GpuLayout> Default for HostVec<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: GpuLayout> Extend<T> for HostVec<T> {
    fn extend<Iter: IntoIterator<Item = T>>(&mut self, records: Iter) {
        let records = records.into_iter();
        self.reserve(records.size_hint().0);
        records.for_each(|record| self.push(record));
    }
}

impl<T: GpuLayout> FromIterator<T> for HostVec<T> {
    fn from_iter<Iter: IntoIterator<Item = T>>(records: Iter) -> Self {
        let mut vector = Self::new();
        vector.extend(records);
        vector
    }
}

impl<T: GpuLayout + fmt::Debug> fmt::Debug for HostVec<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.view()).finish()
    }
}

/// The columns of one field of a [`HostVec`]. For a scalar it dereferences to a slice.
///
/// [`HostVec`] has an example.
pub struct Columns<'a, T>(View<'a, T>);

/// The columns of one field of a [`HostVec`], to write. For a scalar it dereferences to a mutable slice.
///
/// [`HostVec`] has an example.
pub struct ColumnsMut<'a, T>(ViewMut<'a, T>);

macro_rules! columns {
    ($($name:ident)*) => {$(
        impl<T: GpuLayout> $name<'_, T> {
            /// Returns the columns of each field within this one.
            pub fn fields(self) -> T::Fields<Self> {
                // SAFETY: these are the columns of `T`, and are consumed.
                unsafe { T::split(&self) }
            }
        }

        impl<T> crate::Sealed for $name<'_, T> {}

        impl<'a, T> Split for $name<'a, T> {
            type Of<F> = $name<'a, F>;

            unsafe fn field<F>(&self, offset: Offset) -> Self::Of<F> {
                // SAFETY: the caller's promise.
                $name(unsafe { self.0.field(offset) })
            }
        }

        impl<T: Scalar> Deref for $name<'_, T> {
            type Target = [T];

            fn deref(&self) -> &[T] {
                // SAFETY: nothing writes while `self` is borrowed.
                unsafe { View::<T>::new(self.0.window) }.as_slice().expect("a host vector is in plain columns")
            }
        }

        impl<T: GpuLayout + fmt::Debug> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

columns!(Columns ColumnsMut);

impl<T: Scalar> DerefMut for ColumnsMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        self.0.reborrow().into_slice().expect("a host vector is in plain columns")
    }
}
