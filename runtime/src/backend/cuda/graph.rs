//! Recorded steps as a CUDA graph.
//!
//! It is built node by node. Capturing a stream would fail whenever another thread waited for the whole device.

use super::{
    command::{Command, Sink, Start},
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

pub(super) struct Graph {
    target: Target,
    executable: Handle<sys::CUgraphExec>,
}

impl Graph {
    /// The context must be bound.
    pub fn new(target: Target, steps: Vec<Step>) -> Result<Self> {
        let (mut chain, mut executable) =
            (Chain { target, graph: ptr::null_mut(), last: None }, ptr::null_mut());
        // SAFETY: nothing runs until a replay, which vouches for the addresses. The graph is destroyed once, and
        // its executable does not need it.
        unsafe {
            call!(cuGraphCreate(&mut chain.graph, 0))?;
            let added = steps.into_iter().try_for_each(|step| match step {
                Step::Launch(mut launch) => chain.launch(&launch.gpu, &mut launch.words),
                Step::Copy(step) => copy::run(&mut chain, &step.0),
            });
            let built =
                added.and_then(|()| call!(cuGraphInstantiateWithFlags(&mut executable, chain.graph, 0)));
            sys::cuGraphDestroy(chain.graph);
            built.map(|()| Self { target, executable: Handle(executable) })
        }
    }
}

/// A graph in which each node waits for the one before.
struct Chain {
    target: Target,
    graph: sys::CUgraph,
    last: Option<sys::CUgraphNode>,
}

impl Sink for Chain {
    fn target(&self) -> Target {
        self.target
    }

    unsafe fn push(&mut self, command: Command) -> Result<()> {
        let (graph, context, mut node) = (self.graph, self.target.context.handle.0, ptr::null_mut());
        let (after, count) = self.last.as_ref().map_or((ptr::null(), 0), |last| (ptr::from_ref(last), 1));
        // SAFETY: the caller's promise. The driver copies each description.
        unsafe {
            match command {
                Command::Launch { kernel, start } => {
                    call!(cuGraphAddKernelNode(&mut node, graph, after, count, &kernel))?;
                    if let Some(attribute) = start.attribute().filter(|_| start == Start::Together) {
                        call!(cuGraphKernelNodeSetAttribute(node, attribute.id, &attribute.value))?;
                    }
                }
                Command::Set { to, byte, bytes } => {
                    let set = sys::SetNode {
                        to,
                        pitch: 0,
                        value: byte.into(),
                        value_bytes: 1,
                        width: bytes,
                        height: 1,
                    };
                    call!(cuGraphAddMemsetNode(&mut node, graph, after, count, &set, context))?;
                }
                Command::Copy { to, from, bytes } => {
                    let ends = [from, to].map(|address| sys::CopyEnd {
                        memory_type: sys::CU_MEMORYTYPE_UNIFIED,
                        address,
                        ..Default::default()
                    });
                    let copy = sys::CopyNode { ends, extent: [bytes, 1, 1] };
                    call!(cuGraphAddMemcpyNode(&mut node, graph, after, count, &copy, context))?;
                }
            }
        }
        self.last = Some(node);
        Ok(())
    }
}

impl Replay for Graph {
    unsafe fn run(&mut self, queue: &dyn Queue) -> Result<()> {
        let _bound = CudaQueue::of(queue).map(CudaQueue::bound).transpose()?;
        let _may_panic = CudaQueue::of(queue).map(|queue| queue.status_changes.read());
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
