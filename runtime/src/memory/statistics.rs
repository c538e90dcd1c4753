//! An adaptor that counts.

use super::{DevicePtr, MemoryKind, MemoryResource, StreamOrdered};
use crate::{Result, Stream};
use parking_lot::Mutex;
use std::{alloc::Layout, collections::BTreeMap};

/// Counts the allocations from another resource, and remembers the blocks that have not been freed.
///
/// ```
/// use gpu_layout::{memory::{Statistics, StreamOrdered}, prelude::*};
/// use std::sync::Arc;
///
/// let counted = Arc::new(Statistics::new(StreamOrdered));
/// let numbers: GpuVec<u32> = GpuVec::with_capacity_in(&Device::best()?, 1024, counted.clone())?;
/// drop(numbers);
/// assert_eq!(counted.usage().bytes, 0);
/// assert!(counted.usage().peak_bytes >= 4096); // A container may add padding.
/// assert!(counted.live_blocks().is_empty());
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Statistics<R = StreamOrdered> {
    upstream: R,
    state: Mutex<(Usage, BTreeMap<DevicePtr<u8>, usize>)>,
}

/// The counts of a [`Statistics`], which has an example. Blocks of no bytes are not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// The bytes in use now.
    pub bytes: usize,
    /// The most bytes that were ever in use at once.
    pub peak_bytes: usize,
    /// How many blocks were ever allocated.
    pub allocations: usize,
}

impl<R: MemoryResource> Statistics<R> {
    /// Counts the use of `upstream`.
    pub fn new(upstream: R) -> Self {
        Self { upstream, state: Mutex::default() }
    }

    /// Returns the counts so far.
    pub fn usage(&self) -> Usage {
        self.state.lock().0
    }

    /// Returns the address and size of each block in use. Once all containers are dropped, these are the leaks.
    #[doc(alias = "leaks")]
    pub fn live_blocks(&self) -> Vec<(DevicePtr<u8>, usize)> {
        self.state.lock().1.iter().map(|(&block, &bytes)| (block, bytes)).collect()
    }
}

// SAFETY: the blocks are those of `upstream`, unchanged.
unsafe impl<R: MemoryResource> MemoryResource for Statistics<R> {
    fn allocate(&self, layout: Layout, stream: &Stream) -> Result<DevicePtr<u8>> {
        let block = self.upstream.allocate(layout, stream)?;
        if layout.size() != 0 {
            let (usage, live) = &mut *self.state.lock();
            live.insert(block, layout.size());
            usage.bytes += layout.size();
            usage.peak_bytes = usage.peak_bytes.max(usage.bytes);
            usage.allocations += 1;
        }
        Ok(block)
    }

    unsafe fn deallocate(&self, block: DevicePtr<u8>, layout: Layout, stream: &Stream) {
        if layout.size() != 0 {
            let (usage, live) = &mut *self.state.lock();
            usage.bytes -= live.remove(&block).unwrap_or(0);
        }
        // SAFETY: the caller's promise.
        unsafe { self.upstream.deallocate(block, layout, stream) }
    }

    fn kind(&self) -> MemoryKind {
        self.upstream.kind()
    }

    fn release(&self, stream: &Stream) {
        self.upstream.release(stream);
    }
}
