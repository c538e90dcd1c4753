//! A run's frames.

use super::{Draft, expect_known, extxyz, is_xyz};
use crate::system::System;
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};

/// Where frames go.
#[derive(Debug)]
pub struct Trajectory(Target);

#[derive(Debug)]
enum Target {
    /// One extended XYZ file, which appears when it is closed.
    Frames { draft: Draft, is_empty: bool },
    /// A file for each frame, with the step in place of the `*`.
    Series { pattern: PathBuf, cutoff: f64 },
}

fn numbered(pattern: &Path, step: u64) -> PathBuf {
    let name = pattern.file_name().unwrap_or_default().to_string_lossy();
    pattern.with_file_name(name.replace('*', &step.to_string()))
}

impl Trajectory {
    /// `cutoff` is the run's, for pairs that have none of their own.
    pub fn new(path: &Path, cutoff: f64) -> Result<Self> {
        expect_known(path)?;
        if numbered(path, 0) != path {
            return Draft::new(&numbered(path, 0))
                .map(|_| Self(Target::Series { pattern: path.to_owned(), cutoff }));
        }
        ensure!(
            is_xyz(path),
            "{}: a data file holds one frame, so put a * for the step in its name",
            path.display()
        );
        Ok(Self(Target::Frames { draft: Draft::new(path)?, is_empty: true }))
    }

    /// Adds a frame.
    pub fn write(&mut self, step: u64, time: f64, system: &System) -> Result<()> {
        match &mut self.0 {
            Target::Frames { draft, is_empty } => {
                *is_empty = false;
                draft.append(|out| extxyz::write(out, system, Some((step, time))))
            }
            Target::Series { pattern, cutoff } => super::write(&numbered(pattern, step), system, *cutoff),
        }
    }

    /// Keeps the frames, if there are any.
    pub fn close(self) -> Result<()> {
        match self.0 {
            Target::Frames { draft, is_empty: false } => draft.finish_with(|_| Ok(())),
            _ => Ok(()),
        }
    }
}
