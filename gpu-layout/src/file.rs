//! Replaces a file in one step. Needs the feature `file`, which `arrow`, `checkpoint` and `vtk` turn on.
//!
//! [`AtomicFile`] has an example.

use crate::{Error, Result};
use atomic_write_file::AtomicWriteFile;
use std::{
    fmt::Display,
    io::{self, BufWriter, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

/// A buffered file that takes the place of another only once it is whole and on the disk. Every file that this library writes
/// goes through one.
///
/// If it is dropped, or the program is killed, the old file stays as it was. Until it is committed it has no name on Linux, and
/// a hidden one elsewhere. A symbolic link stays, and its target is replaced.
///
/// ```
/// use gpu_layout::file::AtomicFile;
/// use std::io::Write;
///
/// let path = std::env::temp_dir().join(format!("energy-{}.csv", std::process::id()));
/// let mut file = AtomicFile::create(&path)?;
/// writeln!(file, "step,energy")?;
/// assert!(!path.exists());
/// file.commit()?;
/// assert_eq!(std::fs::read_to_string(&path)?, "step,energy\n");
/// # std::fs::remove_file(path)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct AtomicFile {
    path: PathBuf,
    out: BufWriter<AtomicWriteFile>,
    /// Part of a write that has failed may be missing, so the file is then never committed.
    fault: Option<Error>,
}

impl AtomicFile {
    /// Starts an empty file. It fails at once if the folder cannot be written, or if the path is not that of a regular file.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if path.is_dir() {
            return Err(Error::in_file(path, "it is a folder", Some(io::ErrorKind::IsADirectory)));
        } else if path.exists() && !path.is_file() {
            return Err(failure(path, "it is a device or a pipe, which cannot be replaced"));
        }
        let file = AtomicWriteFile::open(path.canonicalize().unwrap_or(path.into()));
        Ok(Self {
            path: path.into(),
            out: BufWriter::new(file.map_err(|error| refusal(path, error))?),
            fault: None,
        })
    }

    /// Returns the path of the file that it will replace.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Waits until the file is on the disk, and puts it in its place. It fails if any earlier write did.
    pub fn commit(self) -> Result<()> {
        self.fault.map_or(Ok(()), Err)?;
        let file = self.out.into_inner().map_err(io::IntoInnerError::into_error);
        file.and_then(AtomicWriteFile::commit).map_err(|error| refusal(&self.path, error))
    }

    fn noting<T>(
        &mut self,
        step: impl FnOnce(&mut BufWriter<AtomicWriteFile>) -> io::Result<T>,
    ) -> io::Result<T> {
        step(&mut self.out).inspect_err(|error| {
            if error.kind() != io::ErrorKind::Interrupted {
                self.fault.get_or_insert(Error::in_file(&self.path, error, Some(error.kind())));
            }
        })
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.noting(|out| out.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.noting(Write::flush)
    }
}

impl Seek for AtomicFile {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        self.noting(|out| out.seek(place))
    }
}

/// The error for a file whose contents are wrong.
pub(crate) fn failure(path: &Path, cause: impl Display) -> Error {
    Error::in_file(path, cause, None)
}

/// The error for what the system would not do.
pub(crate) fn refusal(path: &Path, error: io::Error) -> Error {
    Error::in_file(path, &error, Some(error.kind()))
}
