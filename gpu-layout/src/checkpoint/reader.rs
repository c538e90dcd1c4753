//! Checks the parts of a checkpoint, and loads them.

use super::{MARK, ROWS, TABLE, TEXT, VERSION, fields::find_new};
use crate::{
    Coordinates, Device, Error, GpuArray, GpuLayout, GpuVec, Layout, Result, Soa,
    arrow::{load, open::Table},
    file::{failure, refusal},
};
use std::{
    fmt::{self, Display},
    fs::File,
    io::{self, BufReader, Read},
    path::{Path, PathBuf},
};
use zip::ZipArchive;

/// A checkpoint whose parts can be loaded, in any order. The [module](super) has an example. It keeps the file open, so all of
/// them are of one moment even if a newer checkpoint takes its name.
///
/// # Errors
///
/// Each method fails with an [`Error::File`] if the part is missing, if its checksum is wrong, or if it has other fields than the
/// record. That error names the field. Fields are found by name, so their order and their layout may change.
pub struct Reader {
    path: PathBuf,
    file: File,
    archive: ZipArchive<File>,
}

impl Reader {
    /// Opens a checkpoint, and checks its version. If there is no such file, the error's `kind` is `NotFound`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::at(path.as_ref())
    }

    fn at(path: &Path) -> Result<Self> {
        let opened = File::open(path).and_then(|file| Ok((file.try_clone()?, file)));
        let (file, copy) = opened.map_err(|error| refusal(path, error))?;
        let not_one = |cause: &dyn Display| {
            failure(path, format_args!("it is cut short, damaged, or not a checkpoint ({cause})"))
        };
        let mut archive = ZipArchive::new(copy).map_err(|error| not_one(&error))?;
        let mark = archive.by_name(MARK).map_err(|_| not_one(&"it has no version"))?;
        let version = io::read_to_string(mark.take(16)).map_err(|error| not_one(&error))?;
        if version != VERSION.to_string() {
            let cause =
                format_args!("its format has the version {version:?}, and this program reads only {VERSION}");
            return Err(failure(path, cause));
        }
        Ok(Self { path: path.into(), file, archive })
    }

    /// Returns whether it has a part of this name.
    pub fn contains(&self, name: &str) -> bool {
        [TABLE, TEXT].iter().any(|ending| self.archive.index_for_name(&format!("{name}{ending}")).is_some())
    }

    /// Loads a vector. A 2-D or 3-D array gives its records row by row.
    pub fn load<T: GpuLayout, L: Layout>(&mut self, device: &Device, name: &str) -> Result<GpuVec<T, L>> {
        self.with_table(name, |path, table| rows(device, path, table, None))
    }

    /// Loads a vector, in which any field that has been added to the record since takes its value from `default`.
    ///
    /// ```
    /// use gpu_layout::{checkpoint, prelude::*};
    ///
    /// #[derive(Clone, Copy, GpuLayout)]
    /// struct Before { mass: f32 }
    ///
    /// #[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
    /// struct After { charge: i8, mass: f32 }
    ///
    /// let (device, path) = (Device::best()?, std::env::temp_dir().join(format!("ions-{}", std::process::id())));
    /// let mut out = checkpoint::Writer::create(&path)?;
    /// out.save("ions", &GpuVec::<_>::filled(&device, 1, Before { mass: 2.0 })?)?;
    /// out.commit()?;
    ///
    /// let ions: GpuVec<_> = checkpoint::Reader::open(&path)?.load_or(&device, "ions", After { charge: -1, mass: 0.0 })?;
    /// assert_eq!(ions.to_vec()?, [After { charge: -1, mass: 2.0 }]);
    /// # std::fs::remove_file(path).unwrap();
    /// # Ok::<(), gpu_layout::Error>(())
    /// ```
    pub fn load_or<T: GpuLayout, L: Layout>(
        &mut self,
        device: &Device,
        name: &str,
        default: T,
    ) -> Result<GpuVec<T, L>> {
        self.with_table(name, |path, table| rows(device, path, table, Some(default)))
    }

    /// Loads a 2-D or 3-D array. Meanwhile the device holds its records twice.
    pub fn load_array<T: GpuLayout, I: Coordinates>(
        &mut self,
        device: &Device,
        name: &str,
    ) -> Result<GpuArray<T, I>> {
        self.with_table(name, |path, table| {
            load::read_array(path, table, |table| rows(device, path, table, None))
        })
    }

    /// Loads a 2-D or 3-D array, in which any field that has been added to the record since takes its value from `default`.
    pub fn load_array_or<T: GpuLayout, I: Coordinates>(
        &mut self,
        device: &Device,
        name: &str,
        default: T,
    ) -> Result<GpuArray<T, I>> {
        self.with_table(name, |path, table| {
            load::read_array(path, table, |table| rows(device, path, table, Some(default)))
        })
    }

    /// Loads a plain value.
    pub fn load_value<T: GpuLayout>(&mut self, name: &str) -> Result<T> {
        self.with_table(name, |path, table| value(path, table, None))
    }

    /// Loads a plain value, in which any field that has been added to its type since takes its value from `default`.
    pub fn load_value_or<T: GpuLayout>(&mut self, name: &str, default: T) -> Result<T> {
        self.with_table(name, |path, table| value(path, table, Some(default)))
    }

    /// Loads a text.
    pub fn load_text(&mut self, name: &str) -> Result<String> {
        let index = self.find(name, TEXT)?;
        let text = self.archive.by_index(index).map_err(io::Error::other).and_then(io::read_to_string);
        text.map_err(|error| self.damage(name, error))
    }

    /// Makes the error for a part that has loaded, but whose values make no sense to the program.
    pub fn reject(&self, name: &str, cause: impl Display) -> Error {
        failure(&self.path, format_args!("in its part `{name}`: {cause}"))
    }

    fn find(&self, name: &str, ending: &str) -> Result<usize> {
        self.archive.index_for_name(&format!("{name}{ending}")).ok_or_else(|| {
            let entries = self.archive.file_names().flatten();
            let others = Vec::from_iter(
                entries.filter_map(|entry| Some(entry.strip_suffix(ending)?.to_owned())).take(20),
            );
            let kind = if ending == TEXT { "text" } else { "part" };
            failure(&self.path, format_args!("it has no {kind} `{name}`, only {others:?}"))
        })
    }

    fn damage(&self, name: &str, cause: impl Display) -> Error {
        failure(&self.path, format_args!("its part `{name}` is damaged ({cause})"))
    }

    fn with_table<R>(&mut self, name: &str, load: impl FnOnce(&Path, Table) -> Result<R>) -> Result<R> {
        let table = self.table(name)?;
        load(&self.path, table).map_err(|error| self.in_part(name, error))
    }

    /// Reads a table through once, for its checksum, before any of it is trusted.
    fn table(&mut self, name: &str) -> Result<Table> {
        let index = self.find(name, TABLE)?;
        let mut check = || -> io::Result<_> {
            let entry = self.archive.by_index(index).map_err(io::Error::other)?;
            let start = entry.data_start().ok_or(io::ErrorKind::InvalidData)?;
            let len = io::copy(&mut BufReader::with_capacity(1 << 20, entry), &mut io::sink())?;
            Ok((self.file.try_clone()?, start, len))
        };
        let (file, start, len) = check().map_err(|error| self.damage(name, error))?;
        Table::within(&self.path, file, start, len).map_err(|error| self.in_part(name, error))
    }

    fn in_part(&self, name: &str, error: Error) -> Error {
        if let Error::File { cause, .. } = error { self.reject(name, cause) } else { error }
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Reader of the checkpoint {}", self.path.display())
    }
}

fn row_count(table: &Table) -> usize {
    table.schema.metadata().get(ROWS).and_then(|rows| rows.parse().ok()).unwrap_or(0)
}

fn rows<T: GpuLayout, L: Layout>(
    device: &Device,
    path: &Path,
    table: Table,
    default: Option<T>,
) -> Result<GpuVec<T, L>> {
    let is_new =
        find_new(T::SHAPE, table.schema.fields(), default.is_some()).map_err(|cause| failure(path, cause))?;
    let defaults = default.filter(|_| is_new.contains(&true)).map(|record| (record, is_new));
    load::read(GpuVec::with_capacity(device, row_count(&table))?, path, table, defaults)
}

fn value<T: GpuLayout>(path: &Path, table: Table, default: Option<T>) -> Result<T> {
    match row_count(&table) {
        1 => rows::<T, Soa>(&Device::cpu(), path, table, default)?.get(0),
        count => Err(failure(path, format_args!("it has {count} records, and is not one value"))),
    }
}
