//! The host's handle to records on a device, for reading.

use super::span::{Moved, Span};
use crate::{
    Coordinates, Device, FieldList, GpuLayout, PitchedPtr, Result, Scalar, Selection, Split, View, ViewMut,
    memory::DevicePtr, view::Window,
};
use gpu_layout_runtime::mapping::{Offset, Region};
use std::{fmt, marker::PhantomData, ops::RangeBounds};

/// The blocks that cover some records with one thread each, for a kernel launched by other means.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let values: GpuVec<f32> = GpuVec::filled(&Device::best()?, 1000, 0.0)?;
/// let shape = values.as_slice().launch_shape(None);
/// assert_eq!((shape.blocks, shape.threads), (4, 256));
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LaunchShape {
    /// The number of blocks.
    pub blocks: usize,
    /// The number of threads in each block.
    pub threads: usize,
}

/// Part of a container: a range, a rectangle, a field, or all of it. Kernels take it wherever they read.
///
/// The methods that bring records to the host wait for the device, and report a kernel's panic.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let pairs: GpuVec<(u8, f32)> = GpuVec::from_slice(&Device::best()?, &[(1, 0.5), (2, 1.5), (3, 2.5)])?;
/// let tail = pairs.slice(1..)?;
/// assert_eq!((tail.len(), tail.get(0)?), (2, (2, 1.5)));
/// let (ids, weights) = tail.fields();
/// assert_eq!((ids.to_vec()?, weights.to_vec()?), (vec![2, 3], vec![1.5, 2.5]));
/// # Ok::<(), gpu_layout::Error>(())
/// ```
pub struct GpuSlice<'a, T, I = usize> {
    pub(crate) span: Span<'a>,
    records: PhantomData<fn(T) -> (T, I)>,
}

impl<'a, T, I> GpuSlice<'a, T, I> {
    /// The span must hold initialised records of type `T`, in no more dimensions than `I` has, and nothing may
    /// write them for `'a`.
    pub(crate) const unsafe fn new(span: Span<'a>) -> Self {
        Self { span, records: PhantomData }
    }
}

impl<'a, T: GpuLayout, I: Coordinates> GpuSlice<'a, T, I> {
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
        I::narrow(self.span.window.region.extent)
    }

    /// Returns the device that holds the records.
    pub fn device(&self) -> &'a Device {
        self.span.buffer.device()
    }

    /// Returns the resource that their container allocates from.
    pub fn allocator(&self) -> crate::memory::PolymorphicAllocator<T> {
        crate::memory::Allocator::new(self.span.buffer.resource().clone())
    }

    /// Returns a slice of each field.
    pub fn fields(&self) -> T::Fields<Self> {
        // SAFETY: this is a slice of `T` that only reads.
        unsafe { T::split(self) }
    }

    /// Returns a tuple of slices of the chosen fields.
    pub fn select<S: FieldList<Record = T>>(&self, fields: Selection<S>) -> S::Views<Self> {
        // SAFETY: this is a slice of `T` that only reads.
        unsafe { fields.0.views(self) }
    }

    /// Returns the box of records that starts at `origin`.
    ///
    /// ```
    /// use gpu_layout::prelude::*;
    ///
    /// let grid = GpuArray2::from_slice(&Device::best()?, [3, 2], &[1, 2, 3, 4, 5, 6])?;
    /// let right = grid.as_slice().window([1, 0], [2, 2])?;
    /// assert_eq!(right.to_vec()?, [2, 3, 5, 6]);
    /// assert!(right.flatten().is_none()); // Its rows are not adjacent.
    /// # Ok::<(), gpu_layout::Error>(())
    /// ```
    pub fn window(&self, origin: I, extent: I) -> Result<Self> {
        let part = self.span.window.part(origin.widen(0), extent.widen(1));
        self.narrowed(part, format_args!("a window of {extent:?} at {origin:?}"))
    }

    /// Returns the records as a 1-D slice, row by row, with no copy, or `None` if there are gaps between the rows.
    ///
    /// [`window`](Self::window) has an example.
    pub fn flatten(&self) -> Option<GpuSlice<'a, T>> {
        let (Window { mapping, region, .. }, len) = (self.span.window, self.len());
        let line = Span { window: Window::new(mapping, Region::line(len)), ..self.span };
        // SAFETY: records that span no more than their number are adjacent.
        (len == 0 || region.span() == len).then(|| unsafe { GpuSlice::new(line) })
    }

    /// Downloads one record.
    pub fn get(&self, index: I) -> Result<T> {
        let part = self.span.window.part(index.widen(0), [1; 3]);
        Ok(self.narrowed::<I>(part, format_args!("index {index:?}"))?.to_vec()?[0])
    }

    /// Downloads the records, row by row.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        // SAFETY: the slice's invariant.
        unsafe { self.span.to_vec() }
    }

    /// Downloads into as many records on the host: a slice, a `Vec`, or a view of a [`HostVec`](crate::HostVec).
    pub fn download<'h>(&self, host: impl Into<ViewMut<'h, T>>) -> Result<()> {
        // SAFETY: both hold `T`, and the view is exclusive.
        unsafe { self.span.download_values(host.into(), Moved::all::<T>(), T::clone_from) }
    }

    /// Downloads the chosen fields, and leaves the others as they are.
    ///
    /// ```
    /// use gpu_layout::prelude::*;
    ///
    /// let pairs: GpuVec<(u8, f32)> = GpuVec::from_slice(&Device::best()?, &[(1, 0.5), (2, 1.5)])?;
    /// let mut host = [(9, 0.0); 2];
    /// pairs.as_slice().download_fields(&mut host, select!((u8, f32) { 1 }))?;
    /// assert_eq!(host, [(9, 0.5), (9, 1.5)]);
    /// # Ok::<(), gpu_layout::Error>(())
    /// ```
    pub fn download_fields<'h, S: FieldList<Record = T>>(
        &self,
        host: impl Into<ViewMut<'h, T>>,
        fields: Selection<S>,
    ) -> Result<()> {
        let assign = |record: &mut T, new: &T| fields.set(record, fields.get(new));
        // SAFETY: both hold `T`, and the view is exclusive.
        unsafe { self.span.download_values(host.into(), Moved::some(fields), assign) }
    }

    /// Waits for the kernels that write the records, and views them in place.
    ///
    /// [`GpuVec::new_in`](crate::GpuVec::new_in) has an example.
    ///
    /// # Errors
    ///
    /// On a GPU, unless the memory is [`Pinned`](crate::memory::Pinned) or [`Managed`](crate::memory::Managed).
    pub fn host_view(&self) -> Result<View<'a, T, I>> {
        self.span.access(false).wait_on_host()?;
        // SAFETY: the host can reach the records, earlier writes are done, and the borrow rules out new ones.
        Ok(unsafe { View::new(self.span.window) })
    }

    /// Returns the number of the column that holds the byte at `address`, and the record's index, as
    /// [`View::locate`] gives them.
    ///
    /// [`View::locate`] has an example.
    #[doc(alias = "check_device_pointer")]
    pub fn locate(&self, address: DevicePtr<u8>) -> Option<(usize, I)> {
        self.span.window.locate::<T>(address.as_raw()).map(|(column, position)| (column, I::narrow(position)))
    }

    fn narrowed<J>(&self, part: Option<Window>, what: fmt::Arguments) -> Result<GpuSlice<'a, T, J>> {
        // SAFETY: callers pass a part of this slice with the dimensions of `J`.
        self.span.narrowed(part, &what).map(|span| unsafe { GpuSlice::new(span) })
    }
}

impl<T: GpuLayout> GpuSlice<'_, T> {
    /// Returns a range of the records.
    pub fn slice(&self, range: impl RangeBounds<usize> + fmt::Debug) -> Result<Self> {
        let bounds = (range.start_bound().cloned(), range.end_bound().cloned());
        // SAFETY: it is a part of these records.
        self.span.range(bounds, &range).map(|span| unsafe { Self::new(span) })
    }

    /// Returns the blocks of `threads`, or of 256, that cover the records. Take a [`slice`](Self::slice) first for a
    /// prefix. Kernels made by [`kernel`](crate::kernel) need none of this.
    #[doc(alias("getGPUIterator", "getGPUIteratorTo"))]
    pub fn launch_shape(&self, threads: Option<std::num::NonZeroUsize>) -> LaunchShape {
        let threads = threads.map_or(256, usize::from);
        LaunchShape { blocks: self.len().div_ceil(threads), threads }
    }
}

impl<'a, T: GpuLayout> GpuSlice<'a, T, [usize; 2]> {
    /// Returns one row.
    pub fn row(&self, y: usize) -> Result<GpuSlice<'a, T>> {
        self.narrowed(self.span.window.row(y), format_args!("row {y}"))
    }

    /// Returns one column of the array, as an array of width 1.
    pub fn column(&self, x: usize) -> Result<Self> {
        self.window([x, 0], [1, self.extent()[1]])
    }
}

impl<'a, T: GpuLayout> GpuSlice<'a, T, [usize; 3]> {
    /// Returns one plane.
    pub fn plane(&self, z: usize) -> Result<GpuSlice<'a, T, [usize; 2]>> {
        self.narrowed(self.span.window.plane(z), format_args!("plane {z}"))
    }
}

impl<T: Scalar> GpuSlice<'_, T> {
    /// Returns the column's address, if it has one and its layout makes it a plain array. Work that uses the address
    /// is not ordered for you.
    ///
    /// ```
    /// use gpu_layout::prelude::*;
    ///
    /// let columns: GpuVec<(u8, f32)> = GpuVec::filled(&Device::best()?, 4, (0, 0.0))?;
    /// assert!(columns.fields().1.as_device_ptr().is_some());
    /// let structs: GpuVec<_, Aos> = columns.to_layout()?;
    /// assert!(structs.fields().1.as_device_ptr().is_none());
    /// # Ok::<(), gpu_layout::Error>(())
    /// ```
    #[doc(alias = "getPointer")]
    pub fn as_device_ptr(&self) -> Option<DevicePtr<T>> {
        DevicePtr::from_raw(self.span.window.scalars()?)
    }
}

impl<T: Scalar> GpuSlice<'_, T, [usize; 2]> {
    /// Returns the address of the first element on the device with the pitch of the rows, if the layout makes them plain
    /// arrays. Work that uses it is not ordered for you.
    pub fn as_pitched_ptr(&self) -> Option<PitchedPtr<T>> {
        self.span.window.pitched().map(PitchedPtr::from)
    }
}

impl<T, I> crate::Sealed for GpuSlice<'_, T, I> {}

impl<'a, T, I> Split for GpuSlice<'a, T, I> {
    type Of<F> = GpuSlice<'a, F, I>;

    unsafe fn field<F>(&self, offset: Offset) -> Self::Of<F> {
        // SAFETY: the caller's promise.
        unsafe { GpuSlice::new(self.span.field(offset)) }
    }
}

impl<T, I> Clone for GpuSlice<'_, T, I> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, I> Copy for GpuSlice<'_, T, I> {}

impl<T: GpuLayout, I: Coordinates> fmt::Debug for GpuSlice<'_, T, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} records of {} on {}", self.extent(), std::any::type_name::<T>(), self.device())
    }
}
