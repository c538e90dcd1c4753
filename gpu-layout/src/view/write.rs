//! Exclusive access to records.

use super::{Coordinates, View, Window};
use crate::{FieldList, GpuLayout, Scalar, Selection, record::access};
use core::{fmt, marker::PhantomData, ops::RangeBounds};
use gpu_layout_runtime::mapping::{Mapping, Region};

/// Reads and writes records that nothing else can use meanwhile.
///
/// The host gets one where it can reach the memory. A kernel gets one as a `#[column]` parameter: the caller
/// passes a 2-D array as wide as the launch, and each invocation owns one column of it.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// #[kernel]
/// fn powers(base: &f32, #[column] mut out: ViewMut<f32>) {
///     let mut power = 1.0;
///     for k in 0..out.len() {
///         out.set(k, power);
///         power *= base;
///     }
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let bases: GpuVec<f32> = GpuVec::from_slice(&Device::cpu(), &[2.0, 3.0])?;
/// let mut table = GpuArray2::filled(bases.device(), [2, 3], 0.0_f32)?;
/// powers(&bases, &mut table)?;
/// assert_eq!(table.as_slice().column(1)?.to_vec()?, [1.0, 3.0, 9.0]);
/// # Ok(()) }
/// ```
pub struct ViewMut<'a, T, I = usize> {
    pub(crate) window: Window,
    pub(super) records: crate::Borrowing<'a, (T, I)>,
}

impl<T, I> ViewMut<'_, T, I> {
    /// The window must hold records of type `T`, in no more dimensions than `I` has, which this processor can reach and
    /// nothing else reads or writes for the view's lifetime.
    #[inline(always)]
    pub(crate) const unsafe fn new(window: Window) -> Self {
        Self { window, records: PhantomData }
    }
}

impl<'a, T: GpuLayout, I: Coordinates> ViewMut<'a, T, I> {
    /// Views structs in ordinary memory, which are given row by row. `None` unless they fill the extent.
    #[inline(always)]
    pub fn from_slice(records: &'a mut [T], extent: I) -> Option<Self> {
        View::from_slice(records, extent)?;
        let mapping = Mapping::values(records.as_mut_ptr());
        // SAFETY: the window is the exclusively borrowed slice.
        Some(unsafe { Self::new(Window::new(mapping, Region::dense(extent.widen(1)))) })
    }

    /// Returns a read-only [`View`] of these records, which has the other methods for reading.
    #[inline(always)]
    pub fn as_view(&self) -> View<'_, T, I> {
        // SAFETY: nothing writes while `self` is borrowed.
        unsafe { View::new(self.window) }
    }

    /// Borrows the view for a shorter time, so that it can still be used after a method that takes `self`.
    #[inline(always)]
    pub fn reborrow(&mut self) -> ViewMut<'_, T, I> {
        // SAFETY: `self` is unusable while the result lives.
        unsafe { ViewMut::new(self.window) }
    }

    /// Returns a copy of the record at `index`, or `None` out of bounds.
    #[inline(always)]
    pub fn get(&self, index: I) -> Option<T> {
        self.as_view().get(index)
    }

    /// Returns a copy of the record at `index`.
    ///
    /// # Panics
    ///
    /// If the index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn at(&self, index: I) -> T {
        self.as_view().at(index)
    }

    /// Overwrites a record.
    ///
    /// # Panics
    ///
    /// If the index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn set(&mut self, index: I, record: T) {
        self.window.check(index);
        // SAFETY: the index is in bounds.
        unsafe { self.set_unchecked(index, record) }
    }

    /// Overwrites a record, with no bounds check.
    ///
    /// # Safety
    ///
    /// The index must be in bounds.
    #[inline(always)]
    pub unsafe fn set_unchecked(&mut self, index: I, record: T) {
        self.window.look_ahead::<T, I>(index);
        let (mapping, index) = self.window.place(index.widen(0));
        // SAFETY: the caller's promise, and the view's invariant.
        unsafe { access::store(&mapping, index, record) }
    }

    /// Changes a record in place. Only the columns that `change` uses are moved.
    ///
    /// ```
    /// use gpu_layout::prelude::*;
    ///
    /// let mut pairs = [(1_u8, 0.5_f32), (2, 1.5)];
    /// let mut view = ViewMut::from(&mut pairs);
    /// view.update(0, |pair| pair.1 *= 4.0);
    /// view.set_fields(1, select!((u8, f32) { 0 }), (9,));
    /// assert_eq!(pairs, [(1, 2.0), (9, 1.5)]);
    /// ```
    ///
    /// # Panics
    ///
    /// If the index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn update<R>(&mut self, index: I, change: impl FnOnce(&mut T) -> R) -> R {
        self.window.look_ahead::<T, I>(index);
        self.record_mut(index).update(change)
    }

    /// Overwrites the chosen fields of a record. The values may come from [`Selection::get`] on a record of
    /// this type or of any other.
    ///
    /// [`update`](Self::update) has an example.
    ///
    /// # Panics
    ///
    /// If the index is out of bounds.
    #[inline(always)]
    #[track_caller]
    #[doc(alias("set_o", "set<prp...>"))]
    pub fn set_fields<S: FieldList<Record = T>>(
        &mut self,
        index: I,
        fields: Selection<S>,
        values: S::Values,
    ) {
        self.update(index, |record| fields.set(record, values));
    }

    /// Returns a view of each field. They are disjoint, so all can be written at once.
    #[inline(always)]
    #[doc(alias = "get<p>")]
    pub fn fields(self) -> T::Fields<Self> {
        // SAFETY: this view of `T` is consumed.
        unsafe { T::split(&self) }
    }

    /// Returns a tuple of views of the chosen fields.
    #[inline(always)]
    pub fn select<S: FieldList<Record = T>>(self, fields: Selection<S>) -> S::Views<Self> {
        // SAFETY: this view of `T` is consumed, and a selection's fields are disjoint.
        unsafe { fields.0.views(&self) }
    }

    /// Returns the box of records that starts at `origin`.
    ///
    /// # Panics
    ///
    /// If that part does not lie inside the view.
    #[inline(always)]
    #[track_caller]
    #[must_use]
    pub fn window(self, origin: I, extent: I) -> Self {
        // SAFETY: it is a part of this view, which is consumed.
        unsafe { Self::new(self.as_view().window(origin, extent).window) }
    }
}

impl<T: GpuLayout> ViewMut<'_, T> {
    /// Returns a range of the records.
    ///
    /// # Panics
    ///
    /// If that part does not lie inside the view.
    #[inline(always)]
    #[track_caller]
    #[must_use]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        // SAFETY: it is a part of this view, which is consumed.
        unsafe { Self::new(self.as_view().slice(range).window) }
    }

    /// Returns the records before `middle`, and the rest.
    ///
    /// # Panics
    ///
    /// If `middle` is past the end.
    #[inline(always)]
    #[track_caller]
    pub fn split_at(self, middle: usize) -> (Self, Self) {
        let view = self.as_view();
        // SAFETY: they are disjoint parts of this view, which is consumed.
        unsafe { (Self::new(view.slice(..middle).window), Self::new(view.slice(middle..).window)) }
    }
}

impl<'a, T: GpuLayout> ViewMut<'a, T, [usize; 2]> {
    /// Returns one row.
    ///
    /// ```
    /// use gpu_layout::prelude::*;
    ///
    /// let mut cells = [0; 6];
    /// let mut view = ViewMut::from_slice(&mut cells, [3, 2]).unwrap();
    /// view.reborrow().row(1).set(0, 7);
    /// view.column(2).set(1, 9);
    /// assert_eq!(cells, [0, 0, 0, 7, 0, 9]);
    /// ```
    ///
    /// # Panics
    ///
    /// If the index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn row(self, y: usize) -> ViewMut<'a, T> {
        // SAFETY: it is a part of this view, which is consumed.
        unsafe { ViewMut::new(self.as_view().row(y).window) }
    }

    /// Returns one column of the array. [`row`](Self::row) has an example.
    ///
    /// # Panics
    ///
    /// If the index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn column(self, x: usize) -> ViewMut<'a, T> {
        // SAFETY: it is a part of this view, which is consumed.
        unsafe { ViewMut::new(self.as_view().column(x).window) }
    }
}

impl<'a, T: GpuLayout> ViewMut<'a, T, [usize; 3]> {
    /// Returns one plane.
    ///
    /// ```
    /// use gpu_layout::prelude::*;
    ///
    /// let mut cells = [0; 4];
    /// ViewMut::from_slice(&mut cells, [2, 1, 2]).unwrap().plane(1).set([0, 0], 7);
    /// assert_eq!(cells, [0, 0, 7, 0]);
    /// ```
    ///
    /// # Panics
    ///
    /// If the index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn plane(self, z: usize) -> ViewMut<'a, T, [usize; 2]> {
        // SAFETY: it is a part of this view, which is consumed.
        unsafe { ViewMut::new(self.as_view().plane(z).window) }
    }
}

impl<'a, T: Scalar> ViewMut<'a, T> {
    /// Returns the column as a plain slice, if its layout makes it one.
    #[inline(always)]
    #[doc(alias = "getPointer")]
    pub fn into_slice(self) -> Option<&'a mut [T]> {
        // SAFETY: the scalars are adjacent, aligned, and exclusively ours for `'a`.
        self.window.scalars().map(|first| unsafe { core::slice::from_raw_parts_mut(first, self.len()) })
    }
}

impl<'a, T: GpuLayout, S: AsMut<[T]> + ?Sized> From<&'a mut S> for ViewMut<'a, T> {
    #[inline(always)]
    fn from(records: &'a mut S) -> Self {
        let records = records.as_mut();
        Self::from_slice(records, records.len()).expect("a slice fills its own length")
    }
}

impl<T: GpuLayout + fmt::Debug, I: Coordinates> fmt::Debug for ViewMut<'_, T, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_view().fmt(f)
    }
}
