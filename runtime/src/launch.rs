//! One call of a kernel, described for both back ends at once.

use crate::{
    Result, Stream,
    buffer::Access,
    image::{Fingerprint, Image, Variant},
    profile::{notes::Note, tally::Work, watch},
    recording::{self, Step},
};
use std::ops::Range;

pub use smallvec::SmallVec;

/// A kernel's parameters. The first word belongs to the runtime.
pub type Words = SmallVec<[u64; 128]>;

/// The accesses of one launch.
pub type Accesses<'a> = SmallVec<[Access<'a>; 12]>;

#[derive(Clone)]
pub struct Launch {
    pub words: Words,
    pub gpu: GpuWork,
    pub cpu: CpuWork,
    /// A description of the arguments, which is there only while a profile may want it.
    pub note: Option<Box<Note>>,
}

#[derive(Clone, Copy)]
pub struct GpuWork {
    pub image: &'static Image,
    pub variant: Variant,
    pub fingerprint: Fingerprint,
    /// Whether an argument is stored at its struct's own offsets.
    pub native: bool,
    pub grid: [usize; 3],
    pub block: [usize; 2],
    pub shared_bytes: usize,
    /// Whether all blocks have to be resident at once.
    pub cooperative: bool,
}

/// Does a range of the tasks, given the parameters.
pub type CpuEntry = unsafe fn(&[u64], Range<usize>);

#[derive(Clone, Copy)]
pub struct CpuWork {
    pub run: CpuEntry,
    pub tasks: usize,
    /// The fewest tasks that are worth handing to another thread.
    pub grain: usize,
}

impl Launch {
    /// Queues the launch, after the work that conflicts with `accesses`.
    ///
    /// # Safety
    ///
    /// The words must be what the kernel expects, and it must touch no memory beyond `accesses`, which the
    /// caller holds borrows for.
    pub unsafe fn submit(&mut self, stream: &Stream, accesses: &[Access]) -> Result<()> {
        recording::admit(stream)?;
        // SAFETY: the caller's promise.
        Access::order(stream, accesses, || unsafe { self.enqueue(stream) })?;
        recording::log(stream, accesses, || Step::Launch(Box::new(self.clone())));
        Ok(())
    }

    /// The conditions of [`Launch::submit`] must hold, and the stream must have been ordered.
    pub(crate) unsafe fn enqueue(&mut self, stream: &Stream) -> Result<()> {
        let (note, gpu) = (self.note.take(), self.gpu);
        // SAFETY: the caller's promise.
        let mut enqueue = || unsafe { stream.queue().launch(self) };
        let Some(note) = note else { return enqueue() };
        let queued = watch::queue(stream, Work::Kernel(gpu.image, &note), Some(&gpu), &mut enqueue);
        self.note = Some(note);
        queued
    }
}

impl GpuWork {
    /// The threads of all its blocks.
    pub(crate) fn threads(&self) -> usize {
        self.grid.iter().chain(&self.block).fold(1, |threads, &count| threads.saturating_mul(count))
    }

    /// How many blocks of this kernel the stream's device can run at once.
    pub fn resident_blocks(&self, stream: &Stream) -> Result<usize> {
        stream.backend().resident_blocks(self)
    }
}
