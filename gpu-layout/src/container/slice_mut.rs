//! The host's handle to records on a device, for writing.

use super::{
    GpuSlice, Records,
    span::{Moved, Span},
};
use crate::{Coordinates, Device, FieldList, GpuLayout, Result, Selection, Split, View, ViewMut};
use gpu_layout_runtime::mapping::Offset;
use std::{fmt, marker::PhantomData, ops::RangeBounds};

/// Part of a container, borrowed exclusively. Kernels take it, or a `&mut` to it, wherever they write.
///
/// Copies into it are queued on the stream. An upload returns once its data is in a pinned staging buffer. There are four,
/// so it blocks only while all four are waiting for the device.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let mut values: GpuVec<u32> = GpuVec::filled(&Device::best()?, 4, 0)?;
/// let (mut front, mut back) = values.as_mut_slice().split_at(2)?;
/// front.upload(&[1, 2])?;
/// back.copy_from(&front)?;
/// back.set(1, 9)?;
/// assert_eq!(values.to_vec()?, [1, 2, 1, 9]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
pub struct GpuSliceMut<'a, T, I = usize> {
    pub(crate) span: Span<'a>,
    records: PhantomData<fn(T) -> (T, I)>,
}

impl<'a, T, I> GpuSliceMut<'a, T, I> {
    /// The span must hold initialised records of type `T`, in no more dimensions than `I` has, and nothing else may read or
    /// write them for `'a`.
    pub(crate) const unsafe fn new(span: Span<'a>) -> Self {
        Self { span, records: PhantomData }
    }
}

impl<'a, T: GpuLayout, I: Coordinates> GpuSliceMut<'a, T, I> {
    /// Returns a read-only [`GpuSlice`] of these records, which has the methods for reading and downloading.
    pub fn as_slice(&self) -> GpuSlice<'_, T, I> {
        // SAFETY: nothing writes while `self` is borrowed.
        unsafe { GpuSlice::new(self.span) }
    }

    /// Borrows the slice for a shorter time, so that it can still be used after a method that takes `self`.
    pub fn reborrow(&mut self) -> GpuSliceMut<'_, T, I> {
        // SAFETY: `self` is unusable while the result lives.
        unsafe { GpuSliceMut::new(self.span) }
    }

    /// Returns the number of records.
    pub const fn len(&self) -> usize {
        self.span.window.region.count()
    }

    /// Returns whether there are no records.
    pub const fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the number of records along each axis.
    pub fn extent(&self) -> I {
        self.as_slice().extent()
    }

    /// Returns the device that holds the records.
    pub fn device(&self) -> &'a Device {
        self.span.buffer.device()
    }

    /// Returns a slice of each field. They are disjoint, so a kernel may write one while it gathers from another.
    pub fn fields(self) -> T::Fields<Self> {
        // SAFETY: this slice of `T` is consumed.
        unsafe { T::split(&self) }
    }

    /// Returns a tuple of slices of the chosen fields.
    pub fn select<S: FieldList<Record = T>>(self, fields: Selection<S>) -> S::Views<Self> {
        // SAFETY: this slice of `T` is consumed, and a selection's fields are disjoint.
        unsafe { fields.0.views(&self) }
    }

    /// Returns the box of records that starts at `origin`.
    pub fn window(self, origin: I, extent: I) -> Result<Self> {
        self.narrowed(|all| all.window(origin, extent))
    }

    /// Overwrites one record.
    pub fn set(&mut self, index: I, record: T) -> Result<()> {
        let one = self
            .span
            .narrowed(self.span.window.part(index.widen(0), [1; 3]), &format_args!("index {index:?}"))?;
        // SAFETY: it is one of our records.
        unsafe { one.fill(record) }
    }

    /// Overwrites every record.
    pub fn fill(&mut self, record: T) -> Result<()> {
        // SAFETY: the slice's invariant.
        unsafe { self.span.fill(record) }
    }

    /// Uploads as many records from the host, row by row: a slice, a `Vec`, or a view of a
    /// [`HostVec`](crate::HostVec).
    pub fn upload<'h>(&mut self, host: impl Into<View<'h, T>>) -> Result<()> {
        // SAFETY: both hold `T`.
        unsafe { self.span.upload_values(host.into(), Moved::all::<T>()) }
    }

    /// Uploads the chosen fields, and leaves the others as they are.
    ///
    /// ```
    /// use gpu_layout::prelude::*;
    ///
    /// let mut pairs: GpuVec<(u8, f32)> = GpuVec::filled(&Device::best()?, 2, (9, 0.0))?;
    /// pairs.as_mut_slice().upload_fields(&[(1, 0.5), (2, 1.5)], select!((u8, f32) { 1 }))?;
    /// assert_eq!(pairs.to_vec()?, [(9, 0.5), (9, 1.5)]);
    /// # Ok::<(), gpu_layout::Error>(())
    /// ```
    pub fn upload_fields<'h, S: FieldList<Record = T>>(
        &mut self,
        host: impl Into<View<'h, T>>,
        fields: Selection<S>,
    ) -> Result<()> {
        // SAFETY: both hold `T`.
        unsafe { self.span.upload_values(host.into(), Moved::some(fields)) }
    }

    /// Copies from records of the same shape, on any device and in any layout. A vector and an array need only
    /// agree in length. With pinned memory on one end, this is a transfer that overlaps with kernels. Only a copy
    /// from a GPU to the CPU waits.
    pub fn copy_from(&mut self, source: impl Records<Item = T>) -> Result<()> {
        // SAFETY: both hold `T`.
        unsafe { self.span.copy_from(source.into_slice().span, Moved::all::<T>()) }
    }

    /// Copies the chosen fields, and leaves the others as they are.
    ///
    /// [`upload_fields`](Self::upload_fields) shows how to choose them.
    pub fn copy_fields_from<S: FieldList<Record = T>>(
        &mut self,
        source: impl Records<Item = T>,
        fields: Selection<S>,
    ) -> Result<()> {
        // SAFETY: both hold `T`.
        unsafe { self.span.copy_from(source.into_slice().span, Moved::some(fields)) }
    }

    /// Waits for the kernels that use the records, and views them in place.
    ///
    /// # Errors
    ///
    /// On a GPU, unless the memory is [`Pinned`](crate::memory::Pinned) or [`Managed`](crate::memory::Managed).
    pub fn host_view_mut(self) -> Result<ViewMut<'a, T, I>> {
        self.span.access(true).wait_on_host()?;
        // SAFETY: the host can reach the records, earlier work on them is done, and this slice is consumed.
        Ok(unsafe { ViewMut::new(self.span.window) })
    }

    /// The part that `narrow` picks from a reading slice of the same records.
    fn narrowed<J>(
        self,
        narrow: impl FnOnce(GpuSlice<'a, T, I>) -> Result<GpuSlice<'a, T, J>>,
    ) -> Result<GpuSliceMut<'a, T, J>> {
        // SAFETY: this slice is consumed, and callers return a part of what they are given.
        unsafe { Ok(GpuSliceMut::new(narrow(GpuSlice::new(self.span))?.span)) }
    }
}

impl<T: GpuLayout> GpuSliceMut<'_, T> {
    /// Returns a range of the records.
    pub fn slice(self, range: impl RangeBounds<usize> + fmt::Debug) -> Result<Self> {
        self.narrowed(|all| all.slice(range))
    }

    /// Returns a second handle to the same records. It lets one launch take a container twice, when only the device knows
    /// where its two parts meet: as a [`Prefix`](crate::Prefix), say, and as the room to [`Append`](crate::Append) to.
    ///
    /// # Safety
    ///
    /// No launch or copy may reach one record through both, unless it only reads it, and no view on the host may
    /// be in use while the other handle is.
    pub unsafe fn alias(&self) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::new(self.span) }
    }

    /// Returns the records before `middle`, and the rest. The two can be in use on different streams at once.
    pub fn split_at(self, middle: usize) -> Result<(Self, Self)> {
        // SAFETY: the copy and the original are narrowed to disjoint ranges.
        let copy = unsafe { self.alias() };
        Ok((copy.slice(..middle)?, self.slice(middle..)?))
    }
}

impl<'a, T: GpuLayout> GpuSliceMut<'a, T, [usize; 2]> {
    /// Returns one row.
    pub fn row(self, y: usize) -> Result<GpuSliceMut<'a, T>> {
        self.narrowed(|all| all.row(y))
    }

    /// Returns one column of the array, as an array of width 1.
    pub fn column(self, x: usize) -> Result<Self> {
        self.narrowed(|all| all.column(x))
    }
}

impl<'a, T: GpuLayout> GpuSliceMut<'a, T, [usize; 3]> {
    /// Returns one plane.
    pub fn plane(self, z: usize) -> Result<GpuSliceMut<'a, T, [usize; 2]>> {
        self.narrowed(|all| all.plane(z))
    }
}

impl<T, I> crate::Sealed for GpuSliceMut<'_, T, I> {}

impl<'a, T, I> Split for GpuSliceMut<'a, T, I> {
    type Of<F> = GpuSliceMut<'a, F, I>;

    unsafe fn field<F>(&self, offset: Offset) -> Self::Of<F> {
        // SAFETY: the caller's promise.
        unsafe { GpuSliceMut::new(self.span.field(offset)) }
    }
}

impl<T: GpuLayout, I: Coordinates> fmt::Debug for GpuSliceMut<'_, T, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().fmt(f)
    }
}
