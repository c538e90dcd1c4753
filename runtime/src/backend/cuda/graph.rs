//! Recorded steps as a CUDA graph.

use super::{
    copy,
    driver::{Handle, call},
    queue::{CudaQueue, Target},
    sys,
};
use crate::{
    Result,
    backend::{Queue, Replay},
    recording::Step,
};
use std::ptr;

/// Held during a capture, and by the calls that wait for a whole context, which would break one.
pub(super) static CAPTURING: parking_lot::Mutex<()> = parking_lot::Mutex::new(());

pub(super) struct Graph {
    target: Target,
    executable: Handle<sys::CUgraphExec>,
}

impl Graph {
    /// The context must be bound. The steps have all run once, so their kernels are loaded.
    pub fn new(target: Target, mut steps: Vec<Step>) -> Result<Self> {
        let (mut stream, mut graph, mut executable) = (ptr::null_mut(), ptr::null_mut(), ptr::null_mut());
        let _capturing = CAPTURING.lock();
        // SAFETY: a capturing stream runs nothing, so the steps' addresses are not used here. The stream is
        // private, so no other thread's work is captured. Each handle is destroyed once, after its last use.
        unsafe {
            call!(cuStreamCreate(&mut stream, sys::CU_STREAM_NON_BLOCKING))?;
            let capture = Target { stream: Handle(stream), ..target };
            let begun = call!(cuStreamBeginCapture_v2(stream, sys::CU_STREAM_CAPTURE_MODE_RELAXED));
            let captured = begun.and_then(|()| {
                let queued = steps.iter_mut().try_for_each(|step| match step {
                    Step::Launch(launch) => capture.launch(&launch.gpu, &mut launch.words),
                    Step::Copy(transfer) => copy::run(capture, transfer),
                });
                queued.and(call!(cuStreamEndCapture(stream, &mut graph)))
            });
            let built = captured.and_then(|()| call!(cuGraphInstantiateWithFlags(&mut executable, graph, 0)));
            if !graph.is_null() {
                sys::cuGraphDestroy(graph);
            }
            sys::cuStreamDestroy_v2(stream);
            built.map(|()| Self { target, executable: Handle(executable) })
        }
    }
}

impl Replay for Graph {
    unsafe fn run(&mut self, queue: &dyn Queue) -> Result<()> {
        let _bound = CudaQueue::of(queue).map(CudaQueue::bound).transpose()?;
        // SAFETY: the caller vouches for the addresses, and holds the queue that the stream belongs to.
        unsafe { call!(cuGraphLaunch(self.executable.0, self.target.stream.0)) }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again. The driver frees a running graph when it ends.
        let _ = self
            .target
            .context
            .bind()
            .and_then(|_bound| unsafe { call!(cuGraphExecDestroy(self.executable.0)) });
    }
}
