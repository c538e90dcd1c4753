//! A CUDA stream.

use super::{
    context::Context,
    copy,
    driver::{Handle, call, ready},
    graph::Graph,
    mark::CudaMark,
    status::Status,
};
use crate::{
    Error, KernelPanic, Result,
    backend::{Mark, Origin, Queue, Replay, same_kind},
    launch::{GpuWork, Launch},
    memory::DevicePtr,
    recording::Step,
    transfer::Transfer,
};
use cudarc::driver::sys;
use parking_lot::Mutex;
use std::{alloc::Layout, mem::ManuallyDrop, ptr, sync::Arc};

const MAX_GRID: [usize; 3] = [i32::MAX as usize, 65_535, 65_535];

/// The driver's objects behind a stream. They are reused, never destroyed, because freeing them would block.
pub(super) struct Line {
    stream: Handle<sys::CUstream>,
    status: Status,
}

/// Where to queue work: a stream, and the status word that its kernels watch.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub context: &'static Context,
    pub stream: Handle<sys::CUstream>,
    pub status: u64,
}

pub(super) struct CudaQueue {
    pub target: Target,
    line: ManuallyDrop<Line>,
    taking_panic: Mutex<()>,
}

impl CudaQueue {
    pub fn new(context: &'static Context) -> Result<Self> {
        context.bind()?;
        // SAFETY: idle streams are live.
        let drained = |line: &Line| ready(unsafe { call!(cuStreamQuery(line.stream.0)) }) == Ok(true);
        let idle = {
            let mut idle = context.idle_lines.lock();
            idle.iter().position(drained).map(|index| idle.swap_remove(index))
        };
        let line = match idle {
            Some(line) => line,
            None => {
                let mut stream = ptr::null_mut();
                // SAFETY: the context is bound.
                unsafe {
                    call!(cuStreamCreate(&mut stream, sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32))?
                };
                Line { stream: Handle(stream), status: Status::new(Handle(stream))? }
            }
        };
        let target = Target { context, stream: line.stream, status: line.status.address };
        let queue = Self { target, line: ManuallyDrop::new(line), taking_panic: Mutex::new(()) };
        // A panic that the last owner never took is not ours.
        queue.take_panic()?;
        Ok(queue)
    }

    fn bound(&self) -> Result<Target> {
        self.target.context.bind().map(|()| self.target)
    }
}

impl Target {
    pub fn mark(self, timed: bool) -> Result<CudaMark> {
        CudaMark::new(self.context, self.stream, timed)
    }

    /// # Safety
    ///
    /// The context must be bound. `words` must be the kernel's whole parameter, with valid addresses.
    pub unsafe fn launch(self, work: &GpuWork, words: &mut [u64]) -> Result<()> {
        let function = self.context.modules.function(self.context, work)?;
        if work.grid.contains(&0) {
            return Ok(());
        }
        if let Some((blocks, limit)) =
            work.grid.into_iter().zip(MAX_GRID).find(|(blocks, limit)| blocks > limit)
        {
            return Err(Error::TooLarge { what: format!("a launch of {blocks} blocks"), limit });
        }
        words[0] = self.status;
        let mut parameters = [words.as_mut_ptr().cast()];
        let ([x, y, z], [width, height]) = (work.grid.map(|n| n as u32), work.block.map(|n| n as u32));
        let (shared, stream, parameters) = (work.shared_bytes as u32, self.stream.0, parameters.as_mut_ptr());
        // SAFETY: the caller's promise; the driver copies the parameter before it returns.
        unsafe {
            if work.cooperative {
                call!(cuLaunchCooperativeKernel(
                    function, x, y, z, width, height, 1, shared, stream, parameters
                ))
            } else {
                call!(cuLaunchKernel(
                    function,
                    x,
                    y,
                    z,
                    width,
                    height,
                    1,
                    shared,
                    stream,
                    parameters,
                    ptr::null_mut()
                ))
            }
        }
    }
}

impl Queue for CudaQueue {
    fn allocate(&self, origin: Origin, layout: Layout) -> Result<DevicePtr<u8>> {
        self.target.context.memory.allocate(self.bound()?, origin, layout)
    }

    unsafe fn deallocate(&self, origin: Origin, block: DevicePtr<u8>, layout: Layout) {
        // SAFETY: the caller's promise. A failure means that the context is lost, and its memory with it.
        let _ = self
            .bound()
            .and_then(|target| unsafe { target.context.memory.deallocate(target, origin, block, layout) });
    }

    fn release(&self) {
        let _ = self.bound().and_then(|target| target.context.memory.release());
    }

    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.bound()?.launch(&launch.gpu, &mut launch.words) }
    }

    unsafe fn copy(&self, transfer: &Transfer) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { copy::run(self.bound()?, transfer) }
    }

    unsafe fn upload(&self, transfer: &Transfer) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.target.context.staging.upload(self.bound()?, transfer) }
    }

    unsafe fn download(&self, transfer: &Transfer) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.target.context.staging.download(self.bound()?, transfer) }
    }

    fn prepare(&self, steps: Vec<Step>) -> Result<Box<dyn Replay>> {
        Ok(Box::new(Graph::new(self.bound()?, steps)?))
    }

    fn mark(&self, timed: bool) -> Result<Arc<dyn Mark>> {
        Ok(Arc::new(self.target.mark(timed)?))
    }

    fn wait_for(&self, mark: &dyn Mark) -> Result<()> {
        match same_kind::<CudaMark>(mark) {
            // SAFETY: both handles are live. The event may belong to another GPU.
            Ok(mark) => unsafe { call!(cuStreamWaitEvent(self.bound()?.stream.0, mark.event.0, 0)) },
            Err(_) => mark.wait(),
        }
    }

    fn wait(&self) -> Result<()> {
        let target = self.bound()?;
        // SAFETY: the stream is live.
        unsafe { call!(cuStreamSynchronize(target.stream.0))? };
        target.context.memory.collect()
    }

    fn take_panic(&self) -> Result<Option<KernelPanic>> {
        let _one_at_a_time = self.taking_panic.lock();
        let status = &self.line.status;
        status.has_panic().then(|| status.take(self.bound()?.stream)).transpose()
    }
}

impl Drop for CudaQueue {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        self.target.context.idle_lines.lock().push(unsafe { ManuallyDrop::take(&mut self.line) });
    }
}
