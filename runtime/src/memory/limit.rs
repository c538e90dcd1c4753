//! An adaptor that caps the bytes in use.

use super::{DevicePtr, MemoryKind, MemoryResource, StreamOrdered};
use crate::{Error, Result, Stream};
use std::{
    alloc::Layout,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

/// Refuses an allocation that would take the bytes in use past a limit.
///
/// ```
/// use gpu_layout::{Error, memory::{Limit, StreamOrdered}, prelude::*};
///
/// let too_large = GpuVec::<u32>::with_capacity_in(&Device::best()?, 1000, Limit::new(StreamOrdered, 1024));
/// assert!(matches!(too_large, Err(Error::OutOfMemory { free: Some(1024), .. })));
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[derive(Debug)]
pub struct Limit<R = StreamOrdered> {
    upstream: R,
    free: AtomicUsize,
}

impl<R: MemoryResource> Limit<R> {
    /// Allows `bytes` from `upstream` to be in use at once, on all devices together.
    pub const fn new(upstream: R, bytes: usize) -> Self {
        Self { upstream, free: AtomicUsize::new(bytes) }
    }

    /// Returns the bytes that can still be allocated.
    pub fn remaining(&self) -> usize {
        self.free.load(Relaxed)
    }
}

// SAFETY: the blocks are those of `upstream`, unchanged.
unsafe impl<R: MemoryResource> MemoryResource for Limit<R> {
    fn allocate(&self, layout: Layout, stream: &Stream) -> Result<DevicePtr<u8>> {
        let requested = layout.size();
        let reserved = self.free.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(requested));
        reserved.map_err(|free| Error::OutOfMemory { requested, free: Some(free) })?;
        self.upstream.allocate(layout, stream).inspect_err(|_| _ = self.free.fetch_add(requested, Relaxed))
    }

    unsafe fn deallocate(&self, block: DevicePtr<u8>, layout: Layout, stream: &Stream) {
        // SAFETY: the caller's promise.
        unsafe { self.upstream.deallocate(block, layout, stream) };
        self.free.fetch_add(layout.size(), Relaxed);
    }

    fn kind(&self) -> MemoryKind {
        self.upstream.kind()
    }

    fn release(&self, stream: &Stream) {
        self.upstream.release(stream);
    }
}
