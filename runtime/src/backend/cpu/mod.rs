//! The CPU back end: work is done before its call returns.

pub(crate) mod heap;
mod hook;
mod job;
pub mod tasks;
pub(crate) mod threads;

use super::{Backend, Mark, Origin, Place, Queue, Replay, same_kind};
use crate::{
    KernelPanic, Result,
    launch::{CpuWork, GpuWork, Launch},
    memory::{DevicePtr, MemoryKind},
    recording::Step,
    transfer::{Transfer, host},
};
use parking_lot::Mutex;
use std::{
    alloc::Layout,
    sync::Arc,
    time::{Duration, Instant},
};
use threads::Threads;

/// Teams take turns on the threads, so any number would do. This one admits the grids that GPUs do.
const RESIDENT_TEAMS: usize = 2048;

#[derive(Default)]
pub(crate) struct Cpu {
    threads: Threads,
}

impl Cpu {
    pub fn with_threads(count: usize) -> Result<Self> {
        Ok(Self { threads: Threads::new(count)? })
    }
}

impl Backend for Cpu {
    fn place(&self) -> Place {
        Place::Cpu
    }

    fn name(&self) -> String {
        let threads = self.threads.count();
        format!("CPU ({threads} thread{})", if threads == 1 { "" } else { "s" })
    }

    fn free_memory(&self) -> Option<usize> {
        heap::available()
    }

    fn lockstep_threads(&self) -> usize {
        1
    }

    fn kernels_reach(&self, _: MemoryKind) -> bool {
        true
    }

    fn host_reaches(&self, _: MemoryKind) -> bool {
        true
    }

    fn resident_blocks(&self, _: &GpuWork) -> Result<usize> {
        Ok(RESIDENT_TEAMS)
    }

    fn queue(self: Arc<Self>) -> Result<Box<dyn Queue>> {
        Ok(Box::new(CpuQueue { cpu: self, panic: Mutex::new(None) }))
    }
}

struct CpuQueue {
    cpu: Arc<Cpu>,
    /// Kept until someone waits, so that programs behave as they will on a GPU.
    panic: Mutex<Option<KernelPanic>>,
}

impl Queue for CpuQueue {
    fn allocate(&self, _: Origin, layout: Layout) -> Result<DevicePtr<u8>> {
        heap::allocate(layout)
    }

    unsafe fn deallocate(&self, _: Origin, block: DevicePtr<u8>, layout: Layout) {
        // SAFETY: the block is from `allocate`, and no work outlives its call.
        unsafe { heap::deallocate(block, layout) }
    }

    fn release(&self) {}

    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        launch.gpu.image.expect_stack_within(launch.gpu.variant, threads::stack_for_kernels())?;
        if self.panic.lock().is_some() {
            return Ok(());
        }
        let (CpuWork { run, tasks, grain }, words) = (launch.cpu, &launch.words[..]);
        // SAFETY: the words suit the kernel, and each task is run once.
        let outcome =
            self.cpu.threads.enter(|| tasks::guarded(tasks, grain, &|range| unsafe { run(words, range) }));
        if let Err(panic) = outcome {
            self.panic.lock().get_or_insert(KernelPanic { kernel: launch.gpu.image.name.into(), ..panic });
        }
        Ok(())
    }

    unsafe fn copy(&self, transfer: &Transfer) -> Result<()> {
        let transfer = if self.panic.lock().is_some() { &transfer.after_panic() } else { transfer };
        // SAFETY: all of this device's memory is the host's.
        self.cpu.threads.enter(|| unsafe { host::run(transfer) });
        Ok(())
    }

    unsafe fn upload(&self, transfer: &Transfer) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.copy(transfer) }
    }

    unsafe fn download(&self, transfer: &Transfer) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.copy(transfer) }
    }

    unsafe fn send(&self, source: *const u8, _: &dyn Queue, target: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { target.copy_from_nonoverlapping(source, bytes) };
        Ok(())
    }

    fn prepare(&self, steps: Vec<Step>) -> Result<Box<dyn Replay>> {
        Ok(Box::new(steps))
    }

    fn mark(&self, _: bool) -> Result<Arc<dyn Mark>> {
        Ok(Arc::new(Instant::now()))
    }

    fn wait_for(&self, mark: &dyn Mark) -> Result<()> {
        mark.wait()
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn has_panic(&self) -> bool {
        self.panic.lock().is_some()
    }

    fn take_panic(&self) -> Result<Option<KernelPanic>> {
        Ok(self.panic.lock().take())
    }
}

impl Mark for Instant {
    fn is_done(&self) -> Result<bool> {
        Ok(true)
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn since(&self, earlier: &dyn Mark) -> Result<Duration> {
        Ok(self.saturating_duration_since(*same_kind(earlier)?))
    }
}

impl Replay for Vec<Step> {
    unsafe fn run(&mut self, queue: &dyn Queue) -> Result<()> {
        self.iter_mut().try_for_each(|step| match step {
            // SAFETY: the caller's promise.
            Step::Launch(launch) => unsafe { queue.launch(launch) },
            // SAFETY: the caller's promise.
            Step::Copy(step) => unsafe { queue.copy(&step.0) },
        })
    }
}
