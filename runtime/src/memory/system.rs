//! The resources that get memory from the driver or the operating system.

use super::{DevicePtr, MemoryKind, MemoryResource};
use crate::{Result, Stream, backend::Origin};
use std::alloc::Layout;

macro_rules! system_resources {
    ($($(#[$doc:meta])* $name:ident: $origin:ident, $kind:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name;

        // SAFETY: the back end aligns its blocks and frees them in stream order.
        unsafe impl MemoryResource for $name {
            fn allocate(&self, layout: Layout, stream: &Stream) -> Result<DevicePtr<u8>> {
                if layout.size() == 0 { Ok(DevicePtr::dangling(layout)) } else { stream.queue().allocate(Origin::$origin, layout) }
            }

            unsafe fn deallocate(&self, block: DevicePtr<u8>, layout: Layout, stream: &Stream) {
                if layout.size() != 0 {
                    // SAFETY: the caller's promise.
                    unsafe { stream.queue().deallocate(Origin::$origin, block, layout) }
                }
            }

            fn kind(&self) -> MemoryKind {
                MemoryKind::$kind
            }

            fn release(&self, stream: &Stream) {
                stream.queue().release();
            }
        }
    )*};
}

system_resources! {
    /// The default: the driver's stream-ordered pool, which keeps freed memory for reuse.
    ///
    /// The [module](crate::memory) has an example of choosing a resource.
    #[doc(alias = "cudaMallocAsync")]
    StreamOrdered: StreamOrdered, Device;

    /// The driver's plain allocation, which is slow and caches nothing.
    ///
    /// The [module](crate::memory) has an example of choosing a resource.
    #[doc(alias = "cudaMalloc")]
    DriverMemory: Driver, Device;

    /// Page-locked host memory. Kernels address it directly, and copies to and from it are asynchronous.
    ///
    /// The [module](crate::memory) has an example.
    #[doc(alias = "cudaHostAlloc")]
    Pinned: Pinned, Pinned;

    /// Memory that migrates between the host and the GPU. A block must fit in what the GPU has free.
    ///
    /// The [module](crate::memory) has an example of choosing a resource.
    #[doc(alias = "cudaMallocManaged")]
    Managed: Managed, Managed;

    /// The host's ordinary heap. A container on a GPU refuses it.
    ///
    /// The [module](crate::memory) has an example of choosing a resource.
    HostHeap: Heap, Host;
}
