//! Moves ordinary host memory to and from the GPU through a few pinned chunks.
//!
//! The host's threads fill or drain one chunk while the GPU works on the next, and the GPU's side of the copy
//! does the change of layout.

use super::{copy, mark::CudaMark, queue::Target};
use crate::{
    Error, Result,
    backend::{Mark, Origin},
    memory::DevicePtr,
    transfer::{Transfer, host},
};
use parking_lot::Mutex;
use std::{alloc::Layout, collections::VecDeque};

/// Small copies get small chunks, so that a program which makes only those pins little memory.
const SMALL_BYTES: usize = 256 << 10;
const LARGE_BYTES: usize = 16 << 20;

/// No more chunks of a size are made while this many are merely busy on the GPU.
const BUSY_CHUNKS: usize = 4;

#[derive(Default)]
pub(super) struct Staging {
    /// Oldest first. Chunks are never freed.
    spare: Mutex<Vec<Chunk>>,
}

struct Chunk {
    block: DevicePtr<u8>,
    bytes: usize,
    /// The end of the GPU's last use.
    busy_until: Option<CudaMark>,
}

impl Chunk {
    fn wait(&mut self) -> Result<()> {
        self.busy_until.take().map_or(Ok(()), |mark| mark.wait())
    }
}

impl Staging {
    /// A chunk that nothing is using. After an error a chunk is leaked, since the GPU may still touch it.
    fn take(&self, target: Target, bytes: usize) -> Result<Chunk> {
        let mut spare = self.spare.lock();
        let fitting = || (0..spare.len()).filter(|&index| spare[index].bytes == bytes);
        let idle =
            |&index: &usize| spare[index].busy_until.as_ref().is_none_or(|mark| mark.is_done() == Ok(true));
        let found =
            fitting().find(idle).or_else(|| fitting().next().filter(|_| fitting().count() >= BUSY_CHUNKS));
        let reused = found.map(|index| spare.remove(index));
        drop(spare);
        if let Some(mut chunk) = reused {
            return chunk.wait().map(|()| chunk);
        }
        let layout = Layout::from_size_align(bytes, 256).map_err(|_| Error::too_many_bytes(bytes, 1))?;
        Ok(Chunk {
            block: target.context.memory.allocate(target, Origin::Pinned, layout)?,
            bytes,
            busy_until: None,
        })
    }

    /// # Safety
    ///
    /// The conditions of `Queue::upload` must hold, and the context must be bound.
    pub unsafe fn upload(&self, mut target: Target, transfer: &Transfer) -> Result<()> {
        let (bytes, parts) = split(transfer);
        for part in parts {
            let mut chunk = self.take(target, bytes)?;
            let (fill, send) = part.through(chunk.block.as_raw());
            // SAFETY: the chunk is idle and holds the part; the caller vouches for both ends.
            unsafe {
                host::run(&fill);
                copy::run(&mut target, &send)?;
            }
            chunk.busy_until = Some(target.mark(false)?);
            self.spare.lock().push(chunk);
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The conditions of `Queue::download` must hold, and the context must be bound.
    pub unsafe fn download(&self, mut target: Target, transfer: &Transfer) -> Result<()> {
        let (bytes, mut parts) = split(transfer);
        let mut in_flight = VecDeque::new();
        loop {
            for part in parts.by_ref().take(BUSY_CHUNKS - 1 - in_flight.len()) {
                let mut chunk = self.take(target, bytes)?;
                let (fetch, drain) = part.through(chunk.block.as_raw());
                // SAFETY: the chunk is idle and holds the part; the caller vouches for the source.
                unsafe { copy::run(&mut target, &fetch)? };
                chunk.busy_until = Some(target.mark(false)?);
                in_flight.push_back((chunk, drain));
            }
            let Some((mut chunk, drain)) = in_flight.pop_front() else { return Ok(()) };
            chunk.wait()?;
            // SAFETY: the GPU has filled the chunk; the caller vouches for the target.
            unsafe { host::run(&drain) };
            self.spare.lock().push(chunk);
        }
    }
}

/// The size of chunk to use, and the parts of the transfer, each of which fits one.
fn split(transfer: &Transfer) -> (usize, impl Iterator<Item = Transfer>) {
    let record = transfer.staged_record_bytes().max(1);
    let least = record * Transfer::STAGED_LANES;
    let small = transfer.count.max(1).next_multiple_of(Transfer::STAGED_LANES) * record <= SMALL_BYTES;
    let bytes = if small { SMALL_BYTES } else { LARGE_BYTES.max(least.next_power_of_two()) };
    let step = bytes / least * Transfer::STAGED_LANES;
    (
        bytes,
        (0..transfer.count)
            .step_by(step)
            .map(move |start| transfer.part(start..transfer.count.min(start + step))),
    )
}
