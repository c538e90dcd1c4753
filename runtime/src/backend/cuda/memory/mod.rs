//! The driver's allocators, made to honour any alignment and to free in stream order.
//!
//! Every method needs the context to be bound.

use super::{
    driver::{Handle, call, is},
    mark::CudaMark,
    queue::Target,
    sys,
};
use crate::{
    Error, Result,
    backend::{Mark, Origin, cpu::heap},
    memory::DevicePtr,
};
use parking_lot::Mutex;
use std::{
    alloc::Layout,
    collections::{HashMap, HashSet},
    ptr,
};

/// Every allocation of the driver is aligned to this. A stricter one is cut from a larger block.
const DRIVER_ALIGNMENT: usize = 256;

pub(super) struct Memory {
    device: sys::CUdevice,
    total_bytes: usize,
    /// Our own pool, so that keeping its memory affects no other user of the GPU. `None` without support.
    pool: Option<Handle<sys::CUmemoryPool>>,
    /// The GPUs that the pool has been offered to.
    peers: Mutex<HashSet<sys::CUdevice>>,
    /// Whether the host may touch managed memory while any kernel runs.
    concurrent_managed: bool,
    /// The driver's address for each block that was moved up to be aligned.
    realigned: Mutex<HashMap<u64, u64>>,
    /// Blocks that the driver can only free at once, waiting for their last use to end.
    retiring: Mutex<Vec<Retiring>>,
}

struct Retiring {
    after: CudaMark,
    origin: Origin,
    block: DevicePtr<u8>,
    layout: Layout,
}

impl Memory {
    pub fn new(device: sys::CUdevice, pools: bool, concurrent_managed: bool) -> Result<Self> {
        let (mut pool, mut keep_all) = (ptr::null_mut(), u64::MAX);
        if pools {
            let properties = sys::CUmemPoolProps {
                allocation_type: sys::CU_MEM_ALLOCATION_TYPE_PINNED,
                handle_types: 0,
                location: location(device),
                rest: [0; 9],
            };
            // SAFETY: the first call only writes `pool`, and the attribute is a 64-bit count.
            unsafe {
                call!(cuMemPoolCreate(&mut pool, &properties))?;
                call!(cuMemPoolSetAttribute(
                    pool,
                    sys::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                    (&raw mut keep_all).cast()
                ))?;
            }
        }
        let pool = pools.then_some(Handle(pool));
        let (peers, realigned, retiring) = Default::default();
        Ok(Self {
            device,
            total_bytes: free_and_total()?.1,
            pool,
            peers,
            concurrent_managed,
            realigned,
            retiring,
        })
    }

    /// Lets another GPU reach our pool, if the two are linked. Otherwise the driver copies by way of the host, so
    /// a refusal is no error.
    pub fn open_to(&self, peer: &Self) {
        let is_new = peer.device != self.device && self.peers.lock().insert(peer.device);
        let Some(pool) = self.pool.filter(|_| is_new) else { return };
        let (location, mut is_linked) = (location(peer.device), 0);
        let access = sys::CUmemAccessDesc { location, flags: sys::CU_MEM_ACCESS_FLAGS_PROT_READWRITE };
        // SAFETY: both devices exist, and the pool is live.
        unsafe {
            if call!(cuDeviceCanAccessPeer(&mut is_linked, peer.device, self.device)).is_ok()
                && is_linked != 0
            {
                sys::cuMemPoolSetAccess(pool.0, &access, 1);
            }
        }
    }

    /// What the driver has free, and what our pool holds unused.
    pub fn free_bytes(&self) -> Option<usize> {
        let pooled = |attribute| {
            let mut bytes = 0_u64;
            // SAFETY: these attributes are 64-bit counts.
            let read = self.pool.map(|pool| unsafe {
                call!(cuMemPoolGetAttribute(pool.0, attribute, (&raw mut bytes).cast()))
            });
            read.transpose().ok().map(|_| bytes as usize)
        };
        let reserved = pooled(sys::CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT)?;
        Some(
            free_and_total().ok()?.0
                + reserved.saturating_sub(pooled(sys::CU_MEMPOOL_ATTR_USED_MEM_CURRENT)?),
        )
    }

    pub fn allocate(&self, target: Target, origin: Origin, layout: Layout) -> Result<DevicePtr<u8>> {
        if origin != Origin::StreamOrdered || self.pool.is_none() {
            self.collect()?;
        }
        if origin == Origin::Heap {
            return heap::allocate(layout);
        }
        let slack = layout.align().saturating_sub(DRIVER_ALIGNMENT);
        let mut address = self.request(target, origin, layout.size() + slack)?;
        if address.is_none() {
            self.release()?;
            address = self.request(target, origin, layout.size() + slack)?;
        }
        let free = || if origin == Origin::Pinned { heap::available() } else { self.free_bytes() };
        let address = address.ok_or_else(|| Error::OutOfMemory { requested: layout.size(), free: free() })?;
        let aligned = address.next_multiple_of(layout.align() as u64);
        if aligned != address {
            self.realigned.lock().insert(aligned, address);
        }
        Ok(DevicePtr::from_raw(ptr::with_exposed_provenance_mut(aligned as usize))
            .expect("the driver gave a block"))
    }

    /// A block from the driver, or `None` if it has no room.
    fn request(&self, target: Target, origin: Origin, bytes: usize) -> Result<Option<u64>> {
        let (mut address, mut host) = (0, ptr::null_mut());
        // SAFETY: each call only writes the address.
        let outcome = unsafe {
            match (origin, self.pool) {
                // The driver's pool can grant such sizes, at wild addresses, if several threads ask at once.
                (Origin::StreamOrdered | Origin::Driver, _) if bytes > self.total_bytes => return Ok(None),
                (Origin::StreamOrdered, Some(pool)) => {
                    call!(cuMemAllocFromPoolAsync(&mut address, bytes, pool.0, target.stream.0))
                }
                // Locking more than there is would wake the out-of-memory killer before it failed.
                (Origin::Pinned, _) if heap::available().is_some_and(|free| bytes > free) => return Ok(None),
                (Origin::Pinned, _) => {
                    call!(cuMemHostAlloc(
                        &mut host,
                        bytes,
                        sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP
                    ))
                }
                (Origin::Managed, _) if !self.concurrent_managed => {
                    return Err(Error::Invalid(
                        "this system cannot share managed memory with a busy GPU; use `Pinned`".into(),
                    ));
                }
                // The driver would promise more than the card has, and then thrash.
                (Origin::Managed, _) if bytes > free_and_total()?.0 => return Ok(None),
                (Origin::Managed, _) => {
                    call!(cuMemAllocManaged(&mut address, bytes, sys::CU_MEM_ATTACH_GLOBAL))
                }
                _ => call!(cuMemAlloc_v2(&mut address, bytes)),
            }
        };
        match outcome {
            Ok(()) => Ok(Some(address | host.expose_provenance() as u64)),
            // An absurd size is reported as an invalid value.
            Err(error)
                if is(&error, sys::CUDA_ERROR_OUT_OF_MEMORY) || is(&error, sys::CUDA_ERROR_INVALID_VALUE) =>
            {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    /// # Safety
    ///
    /// The block must come from `allocate` with these arguments, and be unused after the work now in `target`.
    pub unsafe fn deallocate(
        &self,
        target: Target,
        origin: Origin,
        block: DevicePtr<u8>,
        layout: Layout,
    ) -> Result<()> {
        if origin == Origin::StreamOrdered && self.pool.is_some() {
            // SAFETY: the caller's promise.
            return unsafe { call!(cuMemFreeAsync(self.original(block, layout), target.stream.0)) };
        }
        let after = target.mark(false)?;
        self.retiring.lock().push(Retiring { after, origin, block, layout });
        Ok(())
    }

    fn original(&self, block: DevicePtr<u8>, layout: Layout) -> u64 {
        let address = block.addr() as u64;
        let moved = (layout.align() > DRIVER_ALIGNMENT).then(|| self.realigned.lock().remove(&address));
        moved.flatten().unwrap_or(address)
    }

    /// Frees the retiring blocks whose last use has ended.
    pub fn collect(&self) -> Result<()> {
        let done: Vec<_> =
            self.retiring.lock().extract_if(.., |block| block.after.is_done() == Ok(true)).collect();
        for Retiring { origin, block, layout, .. } in done {
            // SAFETY: the block was handed to `deallocate`, and the work before that is done.
            unsafe {
                match origin {
                    Origin::Heap => heap::deallocate(block, layout),
                    Origin::Pinned => call!(cuMemFreeHost(ptr::with_exposed_provenance_mut(
                        self.original(block, layout) as usize
                    )))?,
                    _ => call!(cuMemFree_v2(self.original(block, layout)))?,
                }
            }
        }
        Ok(())
    }

    /// Waits for all pending frees, and gives what is unused back to the system.
    pub fn release(&self) -> Result<()> {
        // SAFETY: the call has no arguments.
        unsafe { call!(cuCtxSynchronize())? };
        self.collect()?;
        // SAFETY: the pool is live, and trimming leaves its blocks in use alone.
        self.pool.map_or(Ok(()), |pool| unsafe { call!(cuMemPoolTrimTo(pool.0, 0)) })
    }
}

fn location(device: sys::CUdevice) -> sys::CUmemLocation {
    sys::CUmemLocation { kind: sys::CU_MEM_LOCATION_TYPE_DEVICE, id: device }
}

/// The bytes that the driver has free, and that the card has.
fn free_and_total() -> Result<(usize, usize)> {
    let (mut free, mut total) = (0, 0);
    // SAFETY: the call only writes its arguments.
    unsafe { call!(cuMemGetInfo_v2(&mut free, &mut total)) }.map(|()| (free, total))
}

#[cfg(test)]
mod tests;
