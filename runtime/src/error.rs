//! The one error type of the whole library.

use crate::KernelPanic;
use std::{
    fmt, io,
    path::{Path, PathBuf},
};

/// The result of anything that involves a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The error type of the whole library. `Debug` prints the same sentence as `Display`, so `?` in `main` reads well.
///
/// ```
/// use gpu_layout::{Error, prelude::*};
///
/// let numbers: GpuVec<u32> = GpuVec::filled(&Device::best()?, 3, 0)?;
/// assert!(matches!(numbers.get(3), Err(Error::OutOfRange(_))));
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The GPU that was asked for is not there, or cannot be used.
    #[error("no usable GPU: {0}")]
    NoGpu(String),

    /// A kernel has no code for the GPU. The text names the cure.
    #[error("{0}")]
    NotCompiled(String),

    /// A kernel panicked. Later kernels on its stream were skipped; the stream now works again.
    #[error("{0}")]
    Panic(KernelPanic),

    /// Containers that are used together differ in length or shape.
    #[error("{0}")]
    LengthMismatch(String),

    /// Containers that are used together live on different devices.
    #[error("{0}")]
    DifferentDevices(String),

    /// An index or a range lies outside its container.
    #[error("{0}")]
    OutOfRange(String),

    /// A memory resource could not provide a block.
    #[error("out of memory: asked for {requested} bytes{}", free.map_or(String::new(), |free| format!(", {free} are free")))]
    OutOfMemory {
        /// The size of the block.
        requested: usize,
        /// What the resource has left, where that is known.
        free: Option<usize>,
    },

    /// Kernels appended more records than there was room for. Those that did not fit were dropped.
    #[error("kernels needed a capacity of {needed} records, and had {capacity}")]
    Full {
        /// The capacity that would have held them all.
        needed: usize,
        /// The capacity at the time.
        capacity: usize,
    },

    /// A size is past a fixed limit.
    #[error("{what} is past the limit of {limit}")]
    TooLarge {
        /// What was asked for.
        what: String,
        /// The most that is possible.
        limit: usize,
    },

    /// An argument or a call makes no sense here.
    #[error("{0}")]
    Invalid(String),

    /// A file could not be read or written, or does not hold the records asked for.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong.
        cause: String,
        /// What the system said, if it refused to open or replace the file.
        kind: Option<io::ErrorKind>,
    },

    /// A call that all MPI ranks make together has failed on another of them.
    #[error("on rank {rank}: {message}")]
    Rank {
        /// The lowest rank that failed.
        rank: usize,
        /// The text of that rank's error.
        message: String,
    },

    /// The CUDA driver refused a call.
    #[error("the CUDA driver failed with error {code}: {message}")]
    #[non_exhaustive]
    Driver {
        /// The `CUresult`.
        code: u32,
        /// The call, and the driver's description.
        message: String,
    },
}

impl Error {
    #[doc(hidden)]
    pub fn in_file(path: &Path, cause: impl fmt::Display, kind: Option<io::ErrorKind>) -> Self {
        Self::File { path: path.into(), cause: cause.to_string(), kind }
    }

    #[doc(hidden)]
    pub fn too_many_bytes(count: usize, width: usize) -> Self {
        Self::TooLarge {
            what: format!("the size of {count} elements of {width} bytes"),
            limit: isize::MAX as usize,
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
