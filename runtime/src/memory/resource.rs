//! The trait that every source of memory implements.

use super::DevicePtr;
use crate::{Result, Stream};
use std::{alloc::Layout, any::TypeId, ptr, sync::Arc};

/// Who can reach a resource's memory when the device is a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemoryKind {
    /// The GPU alone.
    Device,
    /// The host and the GPU. It is the host's memory, which the GPU reads and writes across the bus.
    Pinned,
    /// The host and the GPU. The driver moves its pages to whoever touches them.
    Managed,
    /// The host alone.
    Host,
}

/// The identity of a resource. It is equal for two resources exactly when either can free what the other allocated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ResourceId(TypeId, usize);

/// A source of memory that honours size, alignment and stream.
///
/// The [module](crate::memory) lists the resources that exist, and shows how a container takes one.
///
/// # Safety
///
/// A block from `allocate` must have the size and alignment asked for, be of the [`kind`](Self::kind) stated,
/// and belong to the stream's device. It must be free of every other use from the stream's present end until
/// it is deallocated or the resource is dropped; moving the resource must not affect it. The memory of a
/// deallocated block must not be reused before the work then queued on that stream is done.
#[doc(alias("mr::memory_resource", "mr::validator"))]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a memory resource",
    note = "pass one from `gpu_layout::memory`, an `Arc` of one, or an allocator"
)]
pub unsafe trait MemoryResource: Send + Sync + 'static {
    /// Allocates a block of uninitialised memory. Work queued on `stream` from now on may use it; any other stream, and
    /// the host, must first wait for this one. An empty layout is allowed.
    fn allocate(&self, layout: Layout, stream: &Stream) -> Result<DevicePtr<u8>>;

    /// Takes a block back, without waiting for the work that still uses it.
    ///
    /// # Safety
    ///
    /// The block must come from an equal resource, with this layout, for the same device. All its uses must
    /// come before the present end of `stream`, which need not be the one that it was allocated on.
    unsafe fn deallocate(&self, block: DevicePtr<u8>, layout: Layout, stream: &Stream);

    /// Returns who can reach the memory.
    fn kind(&self) -> MemoryKind;

    /// Gives back whatever is cached and unused on the stream's device. This may wait for the device.
    fn release(&self, stream: &Stream) {
        let _ = stream;
    }

    /// Returns the resource's identity. By default, all values of a type without fields are one resource, and any other value
    /// is its own.
    #[doc(alias = "is_equal")]
    fn id(&self) -> ResourceId {
        ResourceId(TypeId::of::<Self>(), if size_of_val(self) == 0 { 0 } else { ptr::from_ref(self).addr() })
    }
}

/// The methods of a resource that is only a handle to another.
macro_rules! forward_to {
    (|$this:ident| $resource:expr) => {
        fn allocate(
            &self,
            layout: std::alloc::Layout,
            stream: &$crate::Stream,
        ) -> $crate::Result<$crate::memory::DevicePtr<u8>> {
            let $this = self;
            $resource.allocate(layout, stream)
        }

        unsafe fn deallocate(
            &self,
            block: $crate::memory::DevicePtr<u8>,
            layout: std::alloc::Layout,
            stream: &$crate::Stream,
        ) {
            let $this = self;
            // SAFETY: the caller's promise.
            unsafe { $resource.deallocate(block, layout, stream) }
        }

        fn kind(&self) -> $crate::memory::MemoryKind {
            let $this = self;
            $resource.kind()
        }

        fn release(&self, stream: &$crate::Stream) {
            let $this = self;
            $resource.release(stream);
        }

        fn id(&self) -> $crate::memory::ResourceId {
            let $this = self;
            $resource.id()
        }
    };
}
pub(super) use forward_to;

// SAFETY: every call goes to one resource, which outlives the handle.
unsafe impl<R: MemoryResource + ?Sized> MemoryResource for Arc<R> {
    forward_to!(|this| (**this));
}

// SAFETY: every call goes to one resource, which outlives the handle.
unsafe impl<R: MemoryResource + ?Sized> MemoryResource for &'static R {
    forward_to!(|this| (**this));
}
