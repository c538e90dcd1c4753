//! The three things that a GPU is told to do, and the two places where they can go.

use super::{queue::Target, sys};
use crate::{Error, Result, launch::GpuWork};
use std::ptr;

pub(super) const MAX_GRID: [usize; 3] = [i32::MAX as usize, 65_535, 65_535];

/// Its addresses are ones that the GPU can reach.
pub(super) enum Command {
    Launch { kernel: sys::KernelNode, cooperative: bool },
    Set { to: u64, byte: u8, bytes: usize },
    Copy { to: u64, from: u64, bytes: usize },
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
        unsafe { self.push(Command::Launch { kernel, cooperative: work.cooperative }) }
    }
}
