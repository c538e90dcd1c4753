//! Reads and writes systems. A file's extension picks its format.

mod extxyz;
mod lammps;
mod row;

use crate::system::System;
use anyhow::{Context, Result, bail, ensure};
use std::{
    fs,
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn is_xyz(path: &Path) -> bool {
    matches!(&*extension(path), "xyz" | "extxyz")
}

/// Reads extended XYZ from `.xyz` and `.extxyz`, and a LAMMPS data file from anything else.
pub fn read(path: &Path) -> Result<System> {
    let parse = || {
        let bytes = fs::read(path)?;
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n");
        let text = text.trim_start_matches('\u{feff}');
        if is_xyz(path) { extxyz::read(text) } else { lammps::read(text) }
    };
    parse().with_context(|| path.display().to_string())
}

/// A place for the final state, checked before the run so that the run is not wasted.
#[derive(Debug)]
pub struct Output {
    path: PathBuf,
}

impl Output {
    /// Checks the extension, and that the folder can be written.
    pub fn new(path: &Path) -> Result<Self> {
        if !is_xyz(path) && !matches!(&*extension(path), "data" | "lmp") {
            bail!("{}: end the name in .data or .lmp for LAMMPS, or in .xyz or .extxyz", path.display());
        }
        ensure!(!path.is_dir(), "{} is a folder", path.display());
        let output = Self { path: path.to_owned() };
        output.draft().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(output)
    }

    fn draft(&self) -> std::io::Result<tempfile::NamedTempFile> {
        let folder = self.path.parent().unwrap_or(Path::new(""));
        tempfile::Builder::new().make_in(Path::new(".").join(folder), |path| fs::File::create_new(path))
    }

    /// Replaces the file in one step. `cutoff` is the run's, for pairs that have none of their own.
    pub fn write(&self, system: &System, cutoff: f64) -> Result<()> {
        let write = || -> Result<()> {
            let mut out = BufWriter::new(self.draft()?);
            if is_xyz(&self.path) {
                extxyz::write(&mut out, system)?
            } else {
                lammps::write(&mut out, system, cutoff)?
            }
            out.flush()?;
            out.into_inner()?.persist(&self.path)?.sync_all()?;
            Ok(())
        };
        write().with_context(|| format!("cannot write {}", self.path.display()))
    }
}
