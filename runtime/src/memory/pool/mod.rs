//! An adaptor that keeps freed memory, and merges it.

mod free_list;

use super::{DevicePtr, DriverMemory, MemoryKind, MemoryResource};
use crate::{Error, Result, Stream, backend::Place};
use free_list::{FreeList, GRANULE};
use parking_lot::Mutex;
use std::{alloc::Layout, fmt};

/// A pool grows by half of what it holds, within these bounds, or by the request if that is larger.
const GROWTH: (usize, usize) = (1 << 20, 256 << 20);

/// Serves blocks from large chunks of another resource: best fit, in steps of 256 bytes, merging free
/// neighbours.
///
/// A stream gets back what it freed without any waiting. It takes what other streams freed, after their
/// work, only when the pool would otherwise have to grow. When the upstream resource is exhausted, the pool
/// returns its unused chunks and asks once more.
///
/// ```
/// use gpu_layout::{memory::{DriverMemory, Pool}, prelude::*};
/// use std::sync::Arc;
///
/// let (device, pool) = (Device::best()?, Arc::new(Pool::new(DriverMemory)));
/// for _ in 0..10 {
///     let _scratch: GpuVec<u32> = GpuVec::with_capacity_in(&device, 100_000, pool.clone())?;
/// }
/// assert_eq!(pool.reserved_bytes(), 1 << 20); // One chunk has served all ten.
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[doc(alias("pool_memory_resource", "unsynchronized_pool_resource"))]
#[derive(Default)]
pub struct Pool<R: MemoryResource = DriverMemory> {
    upstream: R,
    lists: Mutex<Vec<(Place, FreeList)>>,
}

impl<R: MemoryResource> Pool<R> {
    /// Makes an empty pool over `upstream`.
    pub const fn new(upstream: R) -> Self {
        Self { upstream, lists: Mutex::new(Vec::new()) }
    }

    /// Returns the bytes that the pool holds from upstream, in use or not.
    pub fn reserved_bytes(&self) -> usize {
        self.lists.lock().iter().map(|(_, list)| list.reserved()).sum()
    }

    fn with_list<T>(&self, stream: &Stream, action: impl FnOnce(&mut FreeList) -> T) -> T {
        let mut lists = self.lists.lock();
        let index = lists.iter().position(|(place, _)| *place == stream.place()).unwrap_or_else(|| {
            lists.push((stream.place(), FreeList::default()));
            lists.len() - 1
        });
        action(&mut lists[index].1)
    }

    fn grow(&self, list: &mut FreeList, needed: Layout, stream: &Stream) -> Result<()> {
        let generous = (list.reserved() / 2).clamp(GROWTH.0, GROWTH.1).next_multiple_of(GRANULE);
        let mut layout =
            Layout::from_size_align(needed.size().max(generous), needed.align()).unwrap_or(needed);
        let chunk = self.upstream.allocate(layout, stream).or_else(|error| {
            if !matches!(error, Error::OutOfMemory { .. }) {
                return Err(error);
            }
            self.return_unused(list, stream)?;
            layout = needed;
            self.upstream.allocate(layout, stream)
        })?;
        list.add_chunk(chunk, layout, stream);
        Ok(())
    }

    fn return_unused(&self, list: &mut FreeList, stream: &Stream) -> Result<()> {
        list.gather_on(stream)?;
        for (chunk, layout) in list.take_unused_chunks() {
            // SAFETY: the chunk came from `upstream` with this layout, and its uses precede the stream's end.
            unsafe { self.upstream.deallocate(chunk, layout, stream) }
        }
        Ok(())
    }
}

// SAFETY: live blocks are disjoint, aligned parts of chunks from `upstream`. A free block is handed only to
// the stream that it was freed on, or to one that has been made to follow that stream.
unsafe impl<R: MemoryResource> MemoryResource for Pool<R> {
    fn allocate(&self, layout: Layout, stream: &Stream) -> Result<DevicePtr<u8>> {
        if layout.size() == 0 {
            return Ok(DevicePtr::dangling(layout));
        }
        let rounded =
            Layout::from_size_align(layout.size().next_multiple_of(GRANULE), layout.align().max(GRANULE));
        let rounded = rounded.map_err(|_| Error::OutOfMemory { requested: layout.size(), free: None })?;
        self.with_list(stream, |list| {
            if let Some(block) = list.take(rounded, stream) {
                return Ok(block);
            }
            list.gather_on(stream)?;
            if let Some(block) = list.take(rounded, stream) {
                return Ok(block);
            }
            self.grow(list, rounded, stream).map_err(|error| match error {
                Error::OutOfMemory { free, .. } => Error::OutOfMemory { requested: layout.size(), free },
                other => other,
            })?;
            Ok(list.take(rounded, stream).expect("the new chunk fits the request"))
        })
    }

    unsafe fn deallocate(&self, block: DevicePtr<u8>, layout: Layout, stream: &Stream) {
        if layout.size() != 0 {
            self.with_list(stream, |list| {
                list.give(block.addr(), layout.size().next_multiple_of(GRANULE), stream)
            });
        }
    }

    fn kind(&self) -> MemoryKind {
        self.upstream.kind()
    }

    fn release(&self, stream: &Stream) {
        // If the streams cannot be ordered, the chunks stay where they are.
        let _ = self.with_list(stream, |list| self.return_unused(list, stream));
        self.upstream.release(stream);
    }
}

impl<R: MemoryResource> Drop for Pool<R> {
    fn drop(&mut self) {
        // A chunk with a block that was never freed may still be in use, so it is leaked with that block.
        for (_, mut list) in std::mem::take(self.lists.get_mut()) {
            if let Some(stream) = list.any_stream() {
                let _ = self.return_unused(&mut list, &stream);
            }
        }
    }
}

impl<R: MemoryResource> fmt::Debug for Pool<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool").field("reserved_bytes", &self.reserved_bytes()).finish()
    }
}
