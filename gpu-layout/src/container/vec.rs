//! The growable vector.

use super::{
    GpuSlice, GpuSliceMut, Records,
    span::{Moved, Span},
    storage::Storage,
};
use crate::{
    Description, Device, GpuLayout, Layout, Result, Soa, View,
    layout::Format,
    memory::{MemoryResource, StreamOrdered},
};
use std::{fmt, marker::PhantomData, ops::RangeBounds, sync::Arc};

/// A vector of records on a device, in one allocation, laid out as `L` says.
///
/// A method that may touch the device returns a `Result`, and on an error the vector is as it was. Methods that bring
/// records to the host wait for the device. An upload blocks only while all four pinned staging buffers are in use. Dropping
/// it frees in stream order, and does not wait.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let device = Device::best()?;
/// let mut pairs: GpuVec<(u8, f64)> = GpuVec::from_slice(&device, &[(1, 0.5), (2, 1.5)])?;
/// pairs.push((3, 2.5))?;
/// pairs.fields_mut().0.fill(9)?;
/// let tiled: GpuVec<_, Aosoa<32>> = pairs.to_layout()?;
/// assert_eq!(tiled.slice(1..)?.to_vec()?, [(9, 1.5), (9, 2.5)]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
pub struct GpuVec<T, L = Soa> {
    storage: Storage,
    records: PhantomData<fn(T) -> (T, L)>,
}

impl<T: GpuLayout, L: Layout> GpuVec<T, L> {
    const FORMAT: &'static Format = Format::of::<T, L>();

    /// The storage must have been made with this type's format.
    fn around(storage: Storage) -> Self {
        Self { storage, records: PhantomData }
    }

    /// Makes an empty vector.
    pub fn new(device: &Device) -> Self {
        Self::with_capacity(device, 0).expect("no memory is needed")
    }

    /// Makes an empty vector that allocates from a resource or an allocator.
    ///
    /// ```
    /// use gpu_layout::{memory::Pinned, prelude::*};
    ///
    /// let mut values: GpuVec<u32> = GpuVec::new_in(&Device::best()?, Pinned)?;
    /// values.extend([1, 2, 3])?;
    /// assert_eq!(values.as_slice().host_view()?.at(2), 3); // The host reads pinned memory in place.
    /// # Ok::<(), gpu_layout::Error>(())
    /// ```
    pub fn new_in(device: &Device, allocator: impl MemoryResource) -> Result<Self> {
        Self::with_capacity_in(device, 0, allocator)
    }

    /// Makes an empty vector with room for at least `capacity` records.
    pub fn with_capacity(device: &Device, capacity: usize) -> Result<Self> {
        Self::with_capacity_in(device, capacity, StreamOrdered)
    }

    /// Makes an empty vector with room for at least `capacity` records, whose memory comes from `allocator`.
    pub fn with_capacity_in(
        device: &Device,
        capacity: usize,
        allocator: impl MemoryResource,
    ) -> Result<Self> {
        Storage::new(Self::FORMAT, device, capacity, Arc::new(allocator)).map(Self::around)
    }

    /// Makes an empty vector with room for at least `capacity` records, on the device of `other` and from its allocator.
    pub fn with_capacity_beside(other: impl Records, capacity: usize) -> Result<Self> {
        Storage::beside(Self::FORMAT, other.into_slice().span.buffer, capacity).map(Self::around)
    }

    /// Makes a vector by uploading a slice.
    pub fn from_slice(device: &Device, records: &[T]) -> Result<Self> {
        let mut vector = Self::with_capacity(device, records.len())?;
        vector.extend_from_slice(records).map(|()| vector)
    }

    /// Makes a vector of `len` copies of a record.
    pub fn filled(device: &Device, len: usize, record: T) -> Result<Self> {
        let mut vector = Self::with_capacity(device, len)?;
        vector.resize(len, record).map(|()| vector)
    }

    /// Makes a copy in another layout, made on the device, from the same allocator.
    pub fn to_layout<M: Layout>(&self) -> Result<GpuVec<T, M>> {
        self.as_slice().to_layout()
    }

    /// Makes a copy on another device, from the default allocator.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        let mut copy = Self::with_capacity(device, self.storage.len)?;
        copy.extend_from(self).map(|()| copy)
    }

    /// Makes a copy. [`Clone`] does the same, and panics on an error.
    pub fn try_clone(&self) -> Result<Self> {
        self.to_layout()
    }

    /// Returns the number of records.
    pub const fn len(&self) -> usize {
        self.storage.len
    }

    /// Returns whether there are no records.
    pub const fn is_empty(&self) -> bool {
        self.storage.len == 0
    }

    /// Returns how many records there is room for.
    pub const fn capacity(&self) -> usize {
        self.storage.capacity
    }

    /// Returns each column's name, offset and width, and the bytes lost to padding.
    ///
    /// [`Description`] has an example.
    pub fn describe(&self) -> Description {
        Description::new::<T>(&self.storage.mapping)
    }

    /// Makes room for `additional` more records, at least doubling the capacity if there is memory for that.
    pub fn reserve(&mut self, additional: usize) -> Result<()> {
        self.storage.reserve(Self::FORMAT, additional)
    }

    /// Gives back the capacity that the layout does not need.
    pub fn shrink_to_fit(&mut self) -> Result<()> {
        if Self::FORMAT.place(self.storage.len)?.capacity < self.storage.capacity {
            *self = self.try_clone()?;
        }
        Ok(())
    }

    /// Drops the records from `len` on, if there are any.
    pub fn truncate(&mut self, len: usize) {
        self.storage.change_len(len.min(self.storage.len));
    }

    /// Drops all the records, and keeps the capacity.
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    /// Truncates, or appends copies of `record`.
    pub fn resize(&mut self, len: usize, record: T) -> Result<()> {
        self.truncate(len);
        // SAFETY: `grow` gives room for records of this type, and all of it is filled.
        self.grow(len - self.storage.len, &mut |room| unsafe { room.fill(record) })
    }

    /// Sets the length, for records that a kernel is about to overwrite. New records are valid, but have no
    /// particular value: where any bits will do and the memory allows, they are not written at all. `record` is used
    /// only if they must be.
    ///
    /// ```
    /// use gpu_layout::prelude::*;
    ///
    /// let device = Device::best()?;
    /// let source: GpuVec<u32> = GpuVec::from_slice(&device, &[1, 2, 3])?;
    /// let mut out: GpuVec<u32> = GpuVec::new(&device);
    /// out.resize_for_overwrite(source.len(), 0)?;
    /// out.as_mut_slice().copy_from(&source)?;
    /// assert_eq!(out.to_vec()?, [1, 2, 3]);
    /// # Ok::<(), gpu_layout::Error>(())
    /// ```
    pub fn resize_for_overwrite(&mut self, len: usize, record: T) -> Result<()> {
        if !T::SHAPE.takes_any_bits() {
            return self.resize(len, record);
        } else if self.storage.buffer.is_reached_by_host() {
            // SAFETY: any bits are a value. Zeros need no upload, which a recording would refuse.
            return self.resize(len, unsafe { std::mem::zeroed() });
        }
        self.truncate(len);
        // A GPU's memory always holds some bits.
        self.grow(len - self.storage.len, &mut |_| Ok(()))
    }

    /// Appends one record. Each call is an upload, so prefer [`extend_from_slice`](Self::extend_from_slice).
    pub fn push(&mut self, record: T) -> Result<()> {
        self.extend_from_slice(&[record])
    }

    /// Removes the last record, and downloads it.
    pub fn pop(&mut self) -> Result<Option<T>> {
        let last = self.storage.len.checked_sub(1).map(|index| self.get(index)).transpose()?;
        self.truncate(self.storage.len.saturating_sub(1));
        Ok(last)
    }

    /// Appends records from the host: a slice, a `Vec`, or a view of a [`HostVec`](crate::HostVec).
    pub fn extend_from_slice<'h>(&mut self, host: impl Into<View<'h, T>>) -> Result<()> {
        let host = host.into();
        // SAFETY: `grow` gives room for records of this type, and all of it is written.
        self.grow(host.len(), &mut |room| unsafe { room.upload_values(host, Moved::all::<T>()) })
    }

    /// Appends the records of an iterator.
    pub fn extend(&mut self, records: impl IntoIterator<Item = T>) -> Result<()> {
        self.extend_from_slice(&Vec::from_iter(records))
    }

    /// Appends records from any device, in any layout.
    pub fn extend_from(&mut self, source: impl Records<Item = T>) -> Result<()> {
        // SAFETY: the records have this type.
        unsafe { self.storage.extend_from(Self::FORMAT, source.into_slice().span) }
    }

    /// Appends `source[indices[i]]` for each `i`. [`GpuSliceMut::gather_clamped`] gives the rules for the indices.
    ///
    /// ```
    /// use gpu_layout::prelude::*;
    ///
    /// let device = Device::best()?;
    /// let letters: GpuVec<char> = GpuVec::from_slice(&device, &['a', 'b', 'c'])?;
    /// let indices: GpuVec<u32> = GpuVec::from_slice(&device, &[2, 0])?;
    /// let mut picked: GpuVec<char> = GpuVec::with_capacity_beside(&letters, 2)?;
    /// picked.extend_gathered(&letters, &indices)?;
    /// assert_eq!(picked.to_vec()?, ['c', 'a']);
    /// # Ok::<(), gpu_layout::Error>(())
    /// ```
    pub fn extend_gathered(
        &mut self,
        source: impl Records<Item = T, Index = usize>,
        indices: impl Records<Item = u32, Index = usize>,
    ) -> Result<()> {
        let (source, indices) = (source.into_slice().span, indices.into_slice());
        // SAFETY: `grow` gives room for records of this type. A gather reads none of it, and writes all.
        self.grow(indices.len(), &mut |room| unsafe { room.gather(source, indices, T::SHAPE) })
    }

    /// Lengthens the vector by `count`, if `initialise` succeeds in filling the new part.
    pub(crate) fn grow(
        &mut self,
        count: usize,
        initialise: &mut dyn FnMut(Span) -> Result<()>,
    ) -> Result<()> {
        self.storage.grow(Self::FORMAT, count, initialise)
    }

    /// Sets the length without touching the records.
    ///
    /// # Safety
    ///
    /// `len` must not exceed the capacity, and the records before it must have been initialised.
    pub unsafe fn set_len(&mut self, len: usize) {
        self.storage.change_len(len);
    }

    /// Exchanges two records, by way of the host.
    pub fn swap(&mut self, a: usize, b: usize) -> Result<()> {
        let (first, second) = (self.get(a)?, self.get(b)?);
        self.set(a, second).and_then(|()| self.set(b, first))
    }

    /// Returns all the records, to read.
    pub fn as_slice(&self) -> GpuSlice<'_, T> {
        // SAFETY: these records are initialised, and `self` is borrowed.
        unsafe { GpuSlice::new(self.storage.span()) }
    }

    /// Returns a range of the records, to read.
    pub fn slice(&self, range: impl RangeBounds<usize> + fmt::Debug) -> Result<GpuSlice<'_, T>> {
        self.as_slice().slice(range)
    }

    /// Returns a range of the records, to write.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize> + fmt::Debug) -> Result<GpuSliceMut<'_, T>> {
        self.as_mut_slice().slice(range)
    }

    container_methods!(usize);
}

impl<T: GpuLayout> GpuSlice<'_, T> {
    /// Makes a vector of these records in any layout, made on the device, from their allocator.
    pub fn to_layout<L: Layout>(&self) -> Result<GpuVec<T, L>> {
        // SAFETY: the records have this type.
        unsafe { Storage::copy_of(GpuVec::<T, L>::FORMAT, self.span, self.len()) }.map(GpuVec::around)
    }
}

/// The methods that vectors and arrays share, all by way of `as_slice`.
macro_rules! container_methods {
    ($index:ty) => {
        /// Returns the device that holds the records.
        pub fn device(&self) -> &Device {
            self.as_slice().span.buffer.device()
        }

        /// Returns the resource that it allocates from.
        pub fn allocator(&self) -> $crate::memory::PolymorphicAllocator<T> {
            self.as_slice().allocator()
        }

        /// Returns all the records, to write.
        pub fn as_mut_slice(&mut self) -> GpuSliceMut<'_, T, $index> {
            // SAFETY: `self` is borrowed exclusively.
            unsafe { GpuSliceMut::new(self.as_slice().span) }
        }

        /// Returns a slice of each field, to read.
        pub fn fields(&self) -> T::Fields<GpuSlice<'_, T, $index>> {
            self.as_slice().fields()
        }

        /// Returns a slice of each field, to write. They are disjoint, so a kernel may write one while it gathers
        /// from another.
        pub fn fields_mut(&mut self) -> T::Fields<GpuSliceMut<'_, T, $index>> {
            self.as_mut_slice().fields()
        }

        /// Waits for the device, and downloads one record.
        pub fn get(&self, index: $index) -> Result<T> {
            self.as_slice().get(index)
        }

        /// Overwrites one record.
        pub fn set(&mut self, index: $index, record: T) -> Result<()> {
            self.as_mut_slice().set(index, record)
        }

        /// Overwrites every record.
        pub fn fill(&mut self, record: T) -> Result<()> {
            self.as_mut_slice().fill(record)
        }

        /// Waits for the device, and downloads the records in order.
        ///
        /// # Errors
        ///
        /// [`Error::Panic`](crate::Error::Panic) if a kernel has panicked since the last wait.
        pub fn to_vec(&self) -> Result<Vec<T>> {
            self.as_slice().to_vec()
        }
    };
}
pub(super) use container_methods;

impl<T: GpuLayout, L: Layout> Clone for GpuVec<T, L> {
    fn clone(&self) -> Self {
        self.try_clone().unwrap_or_else(|error| panic!("cannot clone a GpuVec: {error}"))
    }
}

impl<T: GpuLayout, L: Layout> fmt::Debug for GpuVec<T, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GpuVec of {:?}", self.as_slice())
    }
}
