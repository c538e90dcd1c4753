//! Writes the parts of a checkpoint, one after another.

use super::{MARK, ROWS, TABLE, TEXT, VERSION, zip_failure};
use crate::{
    Device, Error, GpuLayout, GpuVec, Records, Result, arrow,
    file::{AtomicFile, refusal},
    table::Rows,
};
use std::{
    collections::{HashMap, HashSet},
    fmt,
    io::{self, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

/// A checkpoint that is being written. Nothing is replaced until [`commit`](Self::commit). The [module](super) has an example.
///
/// Each part needs a name of its own: up to 255 bytes, with no slash, backslash or control character.
pub struct Writer {
    path: PathBuf,
    archive: ZipWriter<Output>,
    names: HashSet<String>,
    /// The error that has left a part unfinished.
    fault: Option<Error>,
}

impl Writer {
    /// Starts a checkpoint with no parts. It fails at once if the folder cannot be written.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::at(path.as_ref())
    }

    fn at(path: &Path) -> Result<Self> {
        let archive =
            ZipWriter::new(Output { file: AtomicFile::create(path)?, has_failed: false, place: 0, end: 0 });
        let mut writer = Self { path: path.into(), archive, names: HashSet::new(), fault: None };
        writer.text_entry(MARK, &VERSION.to_string()).map(|()| writer)
    }

    /// Waits for the device, and adds a vector, a 2-D or 3-D array, or a range or a field of one.
    pub fn save(&mut self, name: &str, records: impl Records) -> Result<()> {
        self.table_entry(name, Rows::new(records.into_slice()))
    }

    /// Adds a plain value, such as the number of the step or a struct of parameters.
    pub fn save_value<T: GpuLayout>(&mut self, name: &str, value: T) -> Result<()> {
        self.save(name, &GpuVec::<T>::from_slice(&Device::cpu(), &[value])?)
    }

    /// Adds a text.
    pub fn save_text(&mut self, name: &str, text: &str) -> Result<()> {
        let entry = self.claim(name, TEXT)?;
        self.text_entry(&entry, text)
    }

    /// Waits until the checkpoint is on the disk, and puts it in the place of the last one. It fails if a part did.
    pub fn commit(self) -> Result<()> {
        self.fault.map_or(Ok(()), Err)?;
        self.archive.finish().map_err(|error| zip_failure(&self.path, error))?.file.commit()
    }

    /// Returns the name of a new part's entry.
    fn claim(&mut self, name: &str, ending: &str) -> Result<String> {
        let fault = if !(1..=255).contains(&name.len())
            || name.contains(['/', '\\'])
            || name.contains(char::is_control)
        {
            "a name has 1 to 255 bytes, and no slash, backslash or control character"
        } else if !self.names.insert(name.into()) {
            "it has one of that name already"
        } else {
            return Ok(format!("{name}{ending}"));
        };
        Err(self
            .fault
            .insert(Error::Invalid(format!("a checkpoint cannot have the part {name:?}: {fault}")))
            .clone())
    }

    fn table_entry(&mut self, name: &str, records: Rows) -> Result<()> {
        let entry = self.claim(name, TABLE)?;
        let rows = HashMap::from([(ROWS.to_owned(), records.len().to_string())]);
        self.entry(&entry, |out, path| arrow::save::write(out, path, records, rows))
    }

    fn text_entry(&mut self, entry: &str, text: &str) -> Result<()> {
        self.entry(entry, |out, path| out.write_all(text.as_bytes()).map_err(|error| refusal(path, error)))
    }

    fn entry(&mut self, entry: &str, write: impl FnOnce(&mut dyn Write, &Path) -> Result<()>) -> Result<()> {
        // The fault is set meanwhile, in case a user's conversion panics.
        let earlier =
            self.fault.replace(Error::Invalid(format!("the checkpoint's entry {entry:?} is unfinished")));
        let options =
            SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
        let outcome = earlier.map_or(Ok(()), Err).and_then(|()| {
            self.archive.start_file(entry, options).map_err(|error| zip_failure(&self.path, error))?;
            write(&mut self.archive, &self.path)
        });
        self.fault = outcome.clone().err();
        outcome
    }
}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Writer of the checkpoint {}", self.path.display())
    }
}

/// A file that reports its first error alone. An archive that is dropped tries to finish itself, and prints any error in that.
struct Output {
    file: AtomicFile,
    has_failed: bool,
    place: u64,
    end: u64,
}

impl Output {
    fn unless_failed(&mut self, step: impl FnOnce(&mut AtomicFile) -> io::Result<()>) -> io::Result<()> {
        if self.has_failed { Ok(()) } else { step(&mut self.file).inspect_err(|_| self.has_failed = true) }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unless_failed(|file| file.write_all(bytes))?;
        self.place += bytes.len() as u64;
        self.end = self.end.max(self.place);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.unless_failed(Write::flush)
    }
}

impl Seek for Output {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.unless_failed(|file| file.seek(to).map(drop))?;
        self.place = match to {
            SeekFrom::Start(place) => place,
            SeekFrom::End(by) => self.end.saturating_add_signed(by),
            SeekFrom::Current(by) => self.place.saturating_add_signed(by),
        };
        Ok(self.place)
    }
}
