//! The seam between the CPU and CUDA. Nothing above it knows which one it has.

pub(crate) mod cpu;
pub(crate) mod cuda;

use crate::{
    Error, KernelPanic, Result,
    launch::{GpuWork, Launch},
    memory::{DevicePtr, MemoryKind},
    profile::Resources,
    recording::Step,
    transfer::Transfer,
};
use std::{alloc::Layout, any::Any, sync::Arc, time::Duration};

/// Which processor a back end drives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    Cpu,
    Gpu(usize),
}

/// The ways in which a device can get memory from the system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Driver,
    StreamOrdered,
    Pinned,
    Managed,
    Heap,
}

pub(crate) trait Backend: Send + Sync {
    fn place(&self) -> Place;
    fn name(&self) -> String;
    fn free_memory(&self) -> Option<usize>;
    /// How many threads the hardware runs in lockstep.
    fn lockstep_threads(&self) -> usize;
    /// Whether kernels can address memory of this kind.
    fn kernels_reach(&self, kind: MemoryKind) -> bool;
    /// Whether the host can address memory of this kind that was allocated for this device.
    fn host_reaches(&self, kind: MemoryKind) -> bool;
    fn resident_blocks(&self, work: &GpuWork) -> Result<usize>;
    /// Makes a kernel ready to launch, and returns what it takes of a GPU.
    fn resources(&self, _: &GpuWork) -> Result<Option<Resources>> {
        Ok(None)
    }
    fn queue(self: Arc<Self>) -> Result<Box<dyn Queue>>;
}

/// Runs work in order. The unsafe methods need their addresses to stay valid, and free of conflicting
/// accesses, until the work is done.
pub(crate) trait Queue: Any + Send + Sync {
    /// `layout` is not empty.
    fn allocate(&self, origin: Origin, layout: Layout) -> Result<DevicePtr<u8>>;
    /// Frees the block once the work queued so far is done, without waiting for that.
    unsafe fn deallocate(&self, origin: Origin, block: DevicePtr<u8>, layout: Layout);
    /// Returns unused memory to the system.
    fn release(&self);

    /// Does nothing while a panic is waiting to be taken.
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()>;
    /// Copies run even after a panic, so that no container is left uninitialised.
    unsafe fn copy(&self, transfer: &Transfer) -> Result<()>;
    /// The source is ordinary host memory, and is free again on return.
    unsafe fn upload(&self, transfer: &Transfer) -> Result<()>;
    /// The target is ordinary host memory, and is written by the return.
    unsafe fn download(&self, transfer: &Transfer) -> Result<()>;
    /// Copies bytes to the device of `other`, which is a queue of the same back end.
    unsafe fn send(&self, source: *const u8, other: &dyn Queue, target: *mut u8, bytes: usize) -> Result<()>;
    fn prepare(&self, steps: Vec<Step>) -> Result<Box<dyn Replay>>;

    fn mark(&self, timed: bool) -> Result<Arc<dyn Mark>>;
    fn wait_for(&self, mark: &dyn Mark) -> Result<()>;
    fn wait(&self) -> Result<()>;
    fn has_panic(&self) -> bool;
    fn take_panic(&self) -> Result<Option<KernelPanic>>;
    /// Not if the queue is only there to be waited for.
    fn can_panic(&self) -> bool {
        true
    }
}

/// A point in a queue.
pub(crate) trait Mark: Any + Send + Sync {
    fn is_done(&self) -> Result<bool>;
    fn wait(&self) -> Result<()>;
    /// Both marks are timed, and done.
    fn since(&self, earlier: &dyn Mark) -> Result<Duration>;
}

/// Recorded steps, ready to run on the queue that prepared them.
pub(crate) trait Replay: Send {
    unsafe fn run(&mut self, queue: &dyn Queue) -> Result<()>;
}

fn same_kind<M: Mark>(mark: &dyn Mark) -> Result<&M> {
    let different = || Error::DifferentDevices("one event is on the CPU and the other on a GPU".into());
    (mark as &dyn Any).downcast_ref().ok_or_else(different)
}
