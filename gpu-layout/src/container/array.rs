//! Arrays of two and three dimensions, with padded rows.

use super::{GpuSlice, GpuSliceMut, span::Span, vec::container_methods};
use crate::{
    Coordinates, Device, Error, GpuLayout, Result, Soa,
    layout::{CACHE_LINE, Format},
    memory::{MemoryResource, StreamOrdered},
    view::Window,
};
use gpu_layout_runtime::{buffer::Buffer, mapping::Region};
use std::{fmt, marker::PhantomData, sync::Arc};

/// An array of records on a device: one pitched plane for each column, in which every row starts on a
/// 128-byte line. Extents and indices are `[x, y]` or `[x, y, z]`, and `x` runs along a row.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let mut grid = GpuArray2::filled(&Device::best()?, [3, 2], 0)?;
/// grid.as_mut_slice().column(1)?.upload(&[7, 8])?;
/// assert_eq!(grid.to_vec()?, [0, 7, 0, 0, 8, 0]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[doc(alias("matrix", "cube", "cudaMallocPitch"))]
pub struct GpuArray<T, I> {
    buffer: Buffer,
    window: Window,
    records: PhantomData<fn(T) -> (T, I)>,
}

/// A [`GpuArray`] of `[width, height]`.
pub type GpuArray2<T> = GpuArray<T, [usize; 2]>;

/// A [`GpuArray`] of `[width, height, depth]`.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let cube = GpuArray3::from_slice(&Device::best()?, [2, 1, 2], &[1_u32, 2, 3, 4])?;
/// assert_eq!(cube.get([0, 0, 1])?, 3);
/// assert_eq!(cube.as_slice().plane(1)?.row(0)?.to_vec()?, [3, 4]);
/// assert_eq!(cube.pitch(), 32); // Rows are padded to 128 bytes.
/// # Ok::<(), gpu_layout::Error>(())
/// ```
pub type GpuArray3<T> = GpuArray<T, [usize; 3]>;

impl<T: GpuLayout, I: Coordinates> GpuArray<T, I> {
    /// Makes an array of copies of a record.
    pub fn filled(device: &Device, extent: I, record: T) -> Result<Self> {
        Self::filled_in(device, extent, record, StreamOrdered)
    }

    /// Makes an array of copies of a record, whose memory comes from `allocator`.
    pub fn filled_in(device: &Device, extent: I, record: T, allocator: impl MemoryResource) -> Result<Self> {
        Self::build(device, extent, Arc::new(allocator), |mut all| all.fill(record))
    }

    /// Uploads records that are given row by row.
    pub fn from_slice(device: &Device, extent: I, records: &[T]) -> Result<Self> {
        Self::build(device, extent, Arc::new(StreamOrdered), |mut all| all.upload(records))
    }

    /// Makes a copy on another device, from the default allocator.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        Self::build(device, self.extent(), Arc::new(StreamOrdered), |mut all| all.copy_from(self))
    }

    /// Makes a copy, from the same allocator. [`Clone`] does the same, and panics on an error.
    pub fn try_clone(&self) -> Result<Self> {
        Self::build(self.device(), self.extent(), self.buffer.resource().clone(), |mut all| {
            all.copy_from(self)
        })
    }

    /// `initialise` must write every record, and read none.
    pub(crate) fn build(
        device: &Device,
        extent: I,
        resource: Arc<dyn MemoryResource>,
        initialise: impl FnOnce(GpuSliceMut<T, I>) -> Result<()>,
    ) -> Result<Self> {
        let [width, height, depth] = extent.widen(1);
        let pitches = || {
            let row = width.checked_next_multiple_of(CACHE_LINE / T::SHAPE.narrowest)?;
            let plane = row.checked_mul(height)?;
            Some(([row, plane], plane.checked_mul(depth)?))
        };
        let too_large = || Error::TooLarge {
            what: format!("the size of an array of {extent:?}"),
            limit: isize::MAX as usize,
        };
        let (pitch, records) = pitches().ok_or_else(too_large)?;
        let (buffer, mapping, _) = Format::of::<T, Soa>().allocate(device, records, resource)?;
        let window = Window::new(mapping, Region { extent: extent.widen(1), pitch });
        let mut array = Self { buffer, window, records: PhantomData };
        initialise(array.as_mut_slice()).map(|()| array)
    }

    /// Returns the number of records along each axis.
    pub fn extent(&self) -> I {
        self.as_slice().extent()
    }

    /// Returns the number of records.
    pub const fn len(&self) -> usize {
        self.window.region.count()
    }

    /// Returns whether there are no records.
    pub const fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the distance between rows, in records.
    pub const fn pitch(&self) -> usize {
        self.window.region.pitch[0]
    }

    /// Returns all the records, to read. Rows, columns, planes and rectangles are parts of this.
    pub fn as_slice(&self) -> GpuSlice<'_, T, I> {
        // SAFETY: `build` initialised the records, and `self` is borrowed.
        unsafe { GpuSlice::new(Span { buffer: &self.buffer, window: self.window }) }
    }

    container_methods!(I);
}

impl<T: GpuLayout, I: Coordinates> Clone for GpuArray<T, I> {
    fn clone(&self) -> Self {
        self.try_clone().unwrap_or_else(|error| panic!("cannot clone a GpuArray: {error}"))
    }
}

impl<T: GpuLayout, I: Coordinates> fmt::Debug for GpuArray<T, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GpuArray of {:?}", self.as_slice())
    }
}
