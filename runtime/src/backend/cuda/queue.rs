//! A CUDA stream.

use super::{
    command::{Command, Sink},
    context::{Binding, Context},
    copy,
    driver::{Handle, call, ready},
    graph::Graph,
    mark::CudaMark,
    status::Status,
    sys,
};
use crate::{
    Error, KernelPanic, Result,
    backend::{Mark, Origin, Queue, Replay, same_kind},
    launch::Launch,
    memory::DevicePtr,
    recording::Step,
    transfer::Transfer,
};
use parking_lot::{Mutex, RwLock};
use std::{alloc::Layout, any::Any, ptr, sync::Arc};

/// A new stream asks this many of the dropped ones, oldest first, whether their work is done.
const SLOTS_TO_ASK: usize = 8;

/// The driver's objects behind a stream. They are reused, never destroyed, because freeing them would block.
pub(super) struct StreamSlot {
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
    slot: Option<StreamSlot>,
    taking_panic: Mutex<()>,
    /// Shared by whatever queues a change of the status, and held alone while a copy by index is queued. Such a copy of a
    /// wide record is several launches, and if they saw different statuses an enum could get another record's tag.
    pub status_changes: RwLock<()>,
    /// Keeps the target's stream alive, if it is another library's. The slot then lends only its status.
    owner: Option<Box<dyn Any + Send + Sync>>,
}

impl CudaQueue {
    pub fn new(context: &'static Context) -> Result<Self> {
        let _bound = context.bind()?;
        // SAFETY: idle streams are live.
        let drained = |slot: &StreamSlot| ready(unsafe { call!(cuStreamQuery(slot.stream.0)) }) == Ok(true);
        let idle = {
            let mut idle = context.idle_slots.lock();
            let asked = idle.len().min(SLOTS_TO_ASK);
            let found = idle[..asked].iter().position(drained);
            // Those that were asked go to the back, so that a few long kernels do not hide the rest.
            idle.rotate_left(found.map_or(asked, |index| index + 1));
            found.and_then(|_| idle.pop())
        };
        let slot = match idle {
            Some(slot) => slot,
            None => {
                let mut stream = ptr::null_mut();
                // SAFETY: the context is bound.
                unsafe { call!(cuStreamCreate(&mut stream, sys::CU_STREAM_NON_BLOCKING))? };
                StreamSlot { stream: Handle(stream), status: Status::new(Handle(stream))? }
            }
        };
        let target = Target { context, stream: slot.stream, status: slot.status.address };
        let queue = Self {
            target,
            slot: Some(slot),
            taking_panic: Mutex::new(()),
            status_changes: RwLock::new(()),
            owner: None,
        };
        // A panic that the last owner never took is not ours.
        if queue.take_panic()?.is_some() {
            queue.wait()?;
        }
        Ok(queue)
    }

    /// Sends the work of a new queue to a stream of the same context, which `owner` keeps alive.
    pub fn sharing(mut self, stream: Handle<sys::CUstream>, owner: Box<dyn Any + Send + Sync>) -> Self {
        (self.target.stream, self.owner) = (stream, Some(owner));
        self
    }

    /// Another library's stream, on which no kernel of ours may run.
    pub fn without_status(context: &'static Context, stream: Handle<sys::CUstream>) -> Self {
        Self {
            target: Target { context, stream, status: 0 },
            slot: None,
            taking_panic: Mutex::new(()),
            status_changes: RwLock::new(()),
            owner: None,
        }
    }

    pub fn of(queue: &dyn Queue) -> Option<&Self> {
        (queue as &dyn Any).downcast_ref()
    }

    pub fn bound(&self) -> Result<Bound> {
        let (binding, mut status) = (self.target.context.bind()?, sys::CU_STREAM_CAPTURE_STATUS_NONE);
        if self.owner.is_some() || self.slot.is_none() {
            // SAFETY: the stream is live.
            unsafe { call!(cuStreamIsCapturing(self.target.stream.0, &mut status))? };
        }
        if status != sys::CU_STREAM_CAPTURE_STATUS_NONE {
            // Their graph would keep addresses that we go on to free.
            return Err(Error::Invalid("another library is capturing the shared stream into a graph".into()));
        }
        Ok(Bound { target: self.target, _binding: binding })
    }
}

/// A target whose context is bound while this lives.
pub(super) struct Bound {
    pub target: Target,
    _binding: Binding,
}

impl Target {
    pub fn mark(self, timed: bool) -> Result<CudaMark> {
        CudaMark::new(self.context, self.stream, timed)
    }
}

impl Sink for Target {
    fn target(&self) -> Target {
        *self
    }

    unsafe fn push(&mut self, command: Command) -> Result<()> {
        let stream = self.stream.0;
        // SAFETY: the caller's promise.
        unsafe {
            match command {
                Command::Launch { kernel, start } => {
                    let sys::KernelNode { function, grid, block, shared_bytes, parameters, extra } = kernel;
                    let attribute = start.attribute();
                    let (attributes, count) =
                        attribute.as_ref().map_or((ptr::null(), 0), |one| (ptr::from_ref(one), 1));
                    let config = sys::LaunchConfig { grid, block, shared_bytes, stream, attributes, count };
                    call!(cuLaunchKernelEx(&config, function, parameters, extra))
                }
                Command::Set { to, byte, bytes } => call!(cuMemsetD8Async(to, byte, bytes, stream)),
                Command::Copy { to, from, bytes } => call!(cuMemcpyAsync(to, from, bytes, stream)),
            }
        }
    }
}

impl Queue for CudaQueue {
    fn allocate(&self, origin: Origin, layout: Layout) -> Result<DevicePtr<u8>> {
        self.target.context.memory.allocate(self.bound()?.target, origin, layout)
    }

    unsafe fn deallocate(&self, origin: Origin, block: DevicePtr<u8>, layout: Layout) {
        // SAFETY: the caller's promise. A failure leaks the block, unless the context is lost and its memory too.
        let _ = self.bound().and_then(|bound| unsafe {
            self.target.context.memory.deallocate(bound.target, origin, block, layout)
        });
    }

    fn release(&self) {
        let _ = self.bound().and_then(|_bound| self.target.context.memory.release());
    }

    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let _may_panic = self.status_changes.read();
        // SAFETY: the caller's promise.
        unsafe { self.bound()?.target.launch(&launch.gpu, &mut launch.words) }
    }

    unsafe fn copy(&self, transfer: &Transfer) -> Result<()> {
        let is_by_index = [&transfer.source, &transfer.target].iter().any(|side| !side.0.order.is_null());
        let _one_status = is_by_index.then(|| self.status_changes.write());
        // SAFETY: the caller's promise.
        unsafe { copy::run(&mut self.bound()?.target, transfer) }
    }

    unsafe fn upload(&self, transfer: &Transfer) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.target.context.staging.upload(self.bound()?.target, transfer) }
    }

    unsafe fn download(&self, transfer: &Transfer) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.target.context.staging.download(self.bound()?.target, transfer) }
    }

    unsafe fn send(&self, source: *const u8, other: &dyn Queue, target: *mut u8, bytes: usize) -> Result<()> {
        let there = Self::of(other).expect("the caller's promise").target.context;
        let (_bound, Target { context: here, stream, .. }) = (self.bound()?, self.target);
        here.memory.open_to(&there.memory);
        there.memory.open_to(&here.memory);
        let (source, target) = (source.addr() as u64, target.addr() as u64);
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemcpyPeerAsync(target, there.handle.0, source, here.handle.0, bytes, stream.0)) }
    }

    fn prepare(&self, steps: Vec<Step>) -> Result<Box<dyn Replay>> {
        Ok(Box::new(Graph::new(self.bound()?.target, steps)?))
    }

    fn mark(&self, timed: bool) -> Result<Arc<dyn Mark>> {
        Ok(Arc::new(self.bound()?.target.mark(timed)?))
    }

    fn wait_for(&self, mark: &dyn Mark) -> Result<()> {
        match same_kind::<CudaMark>(mark) {
            // SAFETY: both handles are live. The event may belong to another GPU.
            Ok(mark) => unsafe { call!(cuStreamWaitEvent(self.bound()?.target.stream.0, mark.event.0, 0)) },
            Err(_) => mark.wait(),
        }
    }

    fn wait(&self) -> Result<()> {
        let (_bound, target) = (self.bound()?, self.target);
        // SAFETY: the stream is live.
        unsafe { call!(cuStreamSynchronize(target.stream.0))? };
        target.context.memory.collect()
    }

    fn can_panic(&self) -> bool {
        self.slot.is_some()
    }

    fn has_panic(&self) -> bool {
        self.slot.as_ref().is_some_and(|slot| slot.status.has_panic())
    }

    fn take_panic(&self) -> Result<Option<KernelPanic>> {
        let _one_at_a_time = self.taking_panic.lock();
        let status = self.slot.as_ref().map(|slot| &slot.status).filter(|status| status.has_panic());
        let _clears = status.map(|_| self.status_changes.read());
        status.map(|status| status.take(self.bound()?.target.stream)).transpose()
    }
}

impl Drop for CudaQueue {
    fn drop(&mut self) {
        let Some(slot) = self.slot.take() else { return };
        // A slot counts as drained by its own stream, so that must follow the one whose kernels use the status.
        let follow = |bound: Bound| {
            let mark = bound.target.mark(false)?;
            // SAFETY: both handles are live.
            unsafe { call!(cuStreamWaitEvent(slot.stream.0, mark.event.0, 0)) }
        };
        if self.owner.is_none() || self.bound().and_then(follow).is_ok() {
            self.target.context.idle_slots.lock().push(slot);
        }
    }
}
