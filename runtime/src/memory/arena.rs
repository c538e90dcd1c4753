//! An adaptor that hands out one block from front to back.

use super::{DevicePtr, MemoryKind, MemoryResource, StreamOrdered};
use crate::{Device, Error, Result, Stream};
use parking_lot::Mutex;
use std::alloc::Layout;

/// One block of fixed size on one device, handed out from front to back. It starts again from the front when
/// everything has been freed, which suits the scratch space of a time step.
///
/// ```
/// use gpu_layout::{memory::{Arena, StreamOrdered}, prelude::*};
/// use std::sync::Arc;
///
/// let device = Device::best()?;
/// let arena = Arc::new(Arena::new(&device, StreamOrdered, 6000)?);
/// let scratch = || GpuVec::<u32>::with_capacity_in(&device, 1000, arena.clone());
/// let first = scratch()?;
/// assert!(scratch().is_err()); // Two do not fit.
/// drop(first);
/// assert!(scratch().is_ok());
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[derive(Debug)]
pub struct Arena<R: MemoryResource = StreamOrdered> {
    upstream: R,
    block: DevicePtr<u8>,
    layout: Layout,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    used: usize,
    live: usize,
    /// Every use from before the arena last started again precedes the end of this stream.
    owner: Stream,
    /// The other streams that have freed something since the arena last started again.
    freed_on: Vec<Stream>,
}

impl State {
    fn gather_on(&mut self, stream: &Stream) -> Result<()> {
        self.freed_on.iter().chain([&self.owner]).try_for_each(|other| stream.follow(other))?;
        self.freed_on.clear();
        self.owner = stream.clone();
        Ok(())
    }
}

impl<R: MemoryResource> Arena<R> {
    /// Makes an arena that holds `bytes` from `upstream` until it is dropped.
    pub fn new(device: &Device, upstream: R, bytes: usize) -> Result<Self> {
        let layout = Layout::from_size_align(bytes, 256).map_err(|_| Error::too_many_bytes(bytes, 1))?;
        let owner = device.stream();
        let block = upstream.allocate(layout, &owner)?;
        Ok(Self {
            upstream,
            block,
            layout,
            state: Mutex::new(State { used: 0, live: 0, owner, freed_on: Vec::new() }),
        })
    }
}

// SAFETY: live blocks are disjoint, aligned parts of one block from `upstream`. Memory is reused only once
// all are freed, and only by a stream that has been made to follow those that freed them.
unsafe impl<R: MemoryResource> MemoryResource for Arena<R> {
    fn allocate(&self, layout: Layout, stream: &Stream) -> Result<DevicePtr<u8>> {
        let mut state = self.state.lock();
        state.owner.device().expect_same(&stream.device(), format_args!("an arena and its user"))?;
        if layout.size() == 0 {
            return Ok(DevicePtr::dangling(layout));
        }
        if state.live == 0 {
            state.gather_on(stream)?;
            state.used = 0;
        }
        let (base, capacity) = (self.block.addr(), self.layout.size());
        let start =
            (base + state.used).checked_next_multiple_of(layout.align()).map(|address| address - base);
        let Some(start) = start.filter(|&start| start <= capacity && layout.size() <= capacity - start)
        else {
            return Err(Error::OutOfMemory { requested: layout.size(), free: Some(capacity - state.used) });
        };
        stream.follow(&state.owner)?;
        state.used = start + layout.size();
        state.live += 1;
        Ok(self.block.offset(start))
    }

    unsafe fn deallocate(&self, _: DevicePtr<u8>, layout: Layout, stream: &Stream) {
        if layout.size() != 0 {
            let mut state = self.state.lock();
            state.live -= 1;
            if state.owner != *stream && !state.freed_on.contains(stream) {
                state.freed_on.push(stream.clone());
            }
        }
    }

    fn kind(&self) -> MemoryKind {
        self.upstream.kind()
    }

    fn release(&self, stream: &Stream) {
        self.upstream.release(stream);
    }
}

impl<R: MemoryResource> Drop for Arena<R> {
    fn drop(&mut self) {
        let state = self.state.get_mut();
        let stream = state.owner.clone();
        // A block that was never freed may still be in use, so then the memory is leaked with it.
        if state.live == 0 && state.gather_on(&stream).is_ok() {
            // SAFETY: the block came from `upstream` with this layout, and all its uses precede the stream's end.
            unsafe { self.upstream.deallocate(self.block, self.layout, &stream) }
        }
    }
}
