//! Typed allocation from a resource.

use super::{DevicePtr, DriverMemory, Global, MemoryResource, StreamOrdered, resource::forward_to};
use crate::{
    Error, Result, Stream,
    mapping::{Column, Mapping, Offset, Region},
    transfer::{Side, Transfer},
};
use std::{alloc::Layout, fmt, marker::PhantomData, sync::Arc};

/// Allocates arrays of `T` from a resource. Two are equal when either can free what the other allocated.
///
/// An allocator is itself a resource, so every container takes one. To share a resource that has state,
/// give the allocator an `Arc` of it.
///
/// ```
/// use gpu_layout::{Device, memory::{Allocator, Limit, StreamOrdered}};
///
/// let stream = Device::best()?.stream();
/// let allocator = Allocator::<f32, _>::new(Limit::new(StreamOrdered, 1000));
/// let array = allocator.allocate(100, &stream)?;
/// assert_eq!(allocator.resource().remaining(), 600);
/// // SAFETY: the array came from this allocator with this count, and nothing uses it.
/// unsafe { allocator.deallocate(array, 100, &stream) };
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[doc(alias("mr::allocator", "operator==", "operator!="))]
pub struct Allocator<T, R = StreamOrdered> {
    resource: R,
    element: PhantomData<fn() -> T>,
}

/// An [`Allocator`] over the resource that containers use unless told otherwise.
#[doc(alias = "device_allocator")]
pub type DeviceAllocator<T> = Allocator<T, StreamOrdered>;

/// An [`Allocator`] of uninitialised memory straight from the driver.
#[doc(alias = "device_malloc_allocator")]
pub type MallocAllocator<T> = Allocator<T, DriverMemory>;

/// An [`Allocator`] that takes no space, and uses the one global instance of `R`.
#[doc(alias = "mr::stateless_resource_allocator")]
pub type StatelessAllocator<T, R> = Allocator<T, Global<R>>;

/// An [`Allocator`] over a resource that is chosen at run time.
#[doc(alias = "mr::polymorphic_allocator")]
pub type PolymorphicAllocator<T> = Allocator<T, Arc<dyn MemoryResource>>;

impl<T, R: MemoryResource> Allocator<T, R> {
    /// Makes an allocator over `resource`.
    pub const fn new(resource: R) -> Self {
        Self { resource, element: PhantomData }
    }

    /// Returns the resource that it allocates from.
    pub const fn resource(&self) -> &R {
        &self.resource
    }

    /// Returns an equal allocator for another type.
    pub fn rebind<U>(self) -> Allocator<U, R> {
        Allocator::new(self.resource)
    }

    /// Returns the most elements that one array can have.
    pub const fn max_size(&self) -> usize {
        if size_of::<T>() == 0 { usize::MAX } else { isize::MAX as usize / size_of::<T>() }
    }

    /// Allocates `count` uninitialised elements, in stream order: see [`MemoryResource::allocate`].
    pub fn allocate(&self, count: usize, stream: &Stream) -> Result<DevicePtr<T>> {
        let layout = Layout::array::<T>(count).map_err(|_| Error::too_many_bytes(count, size_of::<T>()))?;
        Ok(self.resource.allocate(layout, stream)?.cast())
    }

    /// Frees an array in stream order.
    ///
    /// # Safety
    ///
    /// The array must come from an equal allocator, with this `count`, and meet the conditions of [`MemoryResource::deallocate`].
    pub unsafe fn deallocate(&self, array: DevicePtr<T>, count: usize, stream: &Stream) {
        // SAFETY: the caller's promise; this layout was valid when the array was allocated.
        unsafe {
            self.resource.deallocate(array.cast(), Layout::array::<T>(count).unwrap_unchecked(), stream)
        }
    }
}

// SAFETY: every call goes to the resource that it holds.
unsafe impl<T: 'static, R: MemoryResource> MemoryResource for Allocator<T, R> {
    forward_to!(|this| this.resource);
}

impl<T, R: Clone> Clone for Allocator<T, R> {
    fn clone(&self) -> Self {
        Self { resource: self.resource.clone(), element: PhantomData }
    }
}

impl<T, R: Copy> Copy for Allocator<T, R> {}

impl<T, R: MemoryResource + Default> Default for Allocator<T, R> {
    fn default() -> Self {
        Self::new(R::default())
    }
}

impl<T, R: MemoryResource, Other: MemoryResource> PartialEq<Other> for Allocator<T, R> {
    fn eq(&self, other: &Other) -> bool {
        self.resource.id() == other.id()
    }
}

impl<T: 'static, R: MemoryResource> Eq for Allocator<T, R> {}

impl<T, R: MemoryResource> fmt::Debug for Allocator<T, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Allocator({:?})", self.resource.id())
    }
}

/// Allocates straight from the driver, and sets every element to its default. It is used like an [`Allocator`], which has an
/// example.
#[doc(alias = "device_new_allocator")]
#[derive(Clone, Copy, Debug, Default)]
pub struct NewAllocator<T>(MallocAllocator<T>);

impl<T: Copy + Default> NewAllocator<T> {
    /// Allocates an array of `count` default values, in stream order: see [`MemoryResource::allocate`].
    pub fn allocate(&self, count: usize, stream: &Stream) -> Result<DevicePtr<T>> {
        let (mut value, size) = (T::default(), size_of::<T>());
        let array = self.0.allocate(count, stream)?;
        let side = |base: *mut T, count| Side::new(Mapping::structs(base.cast(), size), Region::line(count));
        let column = Column { start: Offset::ZERO, width: Offset::bytes(size), align: align_of::<T>() };
        let (source, target) = (side(&raw mut value, 1), side(array.as_raw(), count));
        let transfer = Transfer {
            source,
            target,
            count,
            columns: [column].into(),
            record_bytes: Some(size),
            constant: None,
        };
        // SAFETY: the array is new on this stream, so nothing else uses it; on failure nothing ever will.
        unsafe { transfer.fill(None, stream, &[]).inspect_err(|_| self.deallocate(array, count, stream))? };
        Ok(array)
    }

    /// Frees an array in stream order.
    ///
    /// # Safety
    ///
    /// The array must come from an equal allocator, with this `count`, and meet the conditions of [`MemoryResource::deallocate`].
    pub unsafe fn deallocate(&self, array: DevicePtr<T>, count: usize, stream: &Stream) {
        // SAFETY: the caller's promise.
        unsafe { self.0.deallocate(array, count, stream) }
    }
}

// SAFETY: every call goes to the resource that it holds.
unsafe impl<T: 'static> MemoryResource for NewAllocator<T> {
    forward_to!(|this| this.0.resource);
}

impl<T, Other: MemoryResource> PartialEq<Other> for NewAllocator<T> {
    fn eq(&self, other: &Other) -> bool {
        self.0 == *other
    }
}

impl<T: 'static> Eq for NewAllocator<T> {}
