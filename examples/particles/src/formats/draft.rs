//! Replaces a file in one step.

use anyhow::{Context, Result, ensure};
use std::{
    fs::File,
    io::{self, BufWriter},
    path::{Path, PathBuf},
};
use tempfile::NamedTempFile;

/// A file being written beside the one that it will replace, as `NAME.….part`. Dropping it removes it.
#[derive(Debug)]
pub struct Draft {
    path: PathBuf,
    out: BufWriter<NamedTempFile>,
}

impl Draft {
    /// Fails if the folder cannot be written.
    pub fn new(path: &Path) -> Result<Self> {
        ensure!(!path.is_dir(), "{} is a folder", path.display());
        // A link stays, and the file that it points to is replaced.
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let (folder, mut name) =
            (path.parent().unwrap_or(Path::new("")), path.file_name().unwrap_or_default().to_owned());
        name.push(".");
        let file = tempfile::Builder::new()
            .prefix(&name)
            .suffix(".part")
            .make_in(Path::new(".").join(folder), |path| File::create_new(path));
        Ok(Self { out: BufWriter::new(file.with_context(|| cannot_write(&path))?), path })
    }

    /// Adds to the draft.
    pub fn append(
        &mut self,
        write: impl FnOnce(&mut BufWriter<NamedTempFile>) -> io::Result<()>,
    ) -> Result<()> {
        write(&mut self.out).with_context(|| cannot_write(&self.path))
    }

    /// Adds the last of it, and puts it in the file's place once it is on the disk.
    pub fn finish_with(
        mut self,
        write: impl FnOnce(&mut BufWriter<NamedTempFile>) -> io::Result<()>,
    ) -> Result<()> {
        self.append(write)?;
        let replace = || -> io::Result<()> {
            let file = self.out.into_inner()?;
            file.as_file().sync_all()?;
            Ok(file.persist(&self.path).map(drop)?)
        };
        replace().with_context(|| cannot_write(&self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
