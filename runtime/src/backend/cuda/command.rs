//! The three things that a GPU is told to do, and the two places where they can go.

use super::{context::Context, occupancy::Size, queue::Target, sys};
use crate::{Error, Result, launch::GpuWork};
use std::ptr;

pub(super) const MAX_GRID: [usize; 3] = [i32::MAX as usize, 65_535, 65_535];

/// One piece of work for the driver. Its addresses are ones that the GPU can reach.
pub(super) enum Command {
    Launch { kernel: sys::KernelNode, start: Start },
    Set { to: u64, byte: u8, bytes: usize },
    Copy { to: u64, from: u64, bytes: usize },
}

/// When a kernel's blocks start.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Start {
    /// After the work before them has ended.
    Ordinary,
    /// After that, and all at once, as a cooperative launch.
    Together,
    /// While the kernel before them still runs, which hides the latency of the launch. The kernel's first instruction must wait
    /// for that one to end. CUDA calls this programmatic dependent launch.
    Early,
}

impl Start {
    fn of(work: &GpuWork, context: &Context) -> Self {
        if work.cooperative {
            Self::Together
        } else if context.has_sm_90 && Size::of(work, context) == Size::Small {
            // Blocks that start early hold on to their multiprocessors, so a large launch would shut out other streams.
            Self::Early
        } else {
            Self::Ordinary
        }
    }

    /// What asks the driver for it.
    pub fn attribute(self) -> Option<sys::LaunchAttribute> {
        let id = match self {
            Self::Ordinary => return None,
            Self::Together => sys::CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
            Self::Early => sys::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
        };
        Some(sys::LaunchAttribute { id, value: sys::AttributeValue { first: 1, rest: [0; 15] } })
    }
}

/// A stream, which runs commands, or a graph, which keeps them.
///
/// # Safety
///
/// For both unsafe methods, the context must be bound, and the addresses be valid whenever the command runs.
pub(super) trait Sink {
    /// The stream that the commands are for.
    fn target(&self) -> Target;

    /// The driver has copied a kernel's parameters when this returns.
    unsafe fn push(&mut self, command: Command) -> Result<()>;

    /// `words` must be the kernel's whole parameter.
    unsafe fn launch(&mut self, work: &GpuWork, words: &mut [u64]) -> Result<()> {
        let Target { context, status, .. } = self.target();
        let function = context.modules.function(context, work)?;
        if work.grid.contains(&0) {
            return Ok(());
        }
        if let Some((blocks, limit)) =
            work.grid.into_iter().zip(MAX_GRID).find(|(blocks, limit)| blocks > limit)
        {
            return Err(Error::TooLarge { what: format!("a launch of {blocks} blocks"), limit });
        }
        words[0] = status;
        let mut parameters = [words.as_mut_ptr().cast()];
        let kernel = sys::KernelNode {
            function,
            grid: work.grid.map(|count| count as u32),
            block: [work.block[0] as u32, work.block[1] as u32, 1],
            shared_bytes: work.shared_bytes as u32,
            parameters: parameters.as_mut_ptr(),
            extra: ptr::null_mut(),
        };
        // SAFETY: the caller's promise, and the parameters outlive the call.
        unsafe { self.push(Command::Launch { kernel, start: Start::of(work, context) }) }
    }
}
