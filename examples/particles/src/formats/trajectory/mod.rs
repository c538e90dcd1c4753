//! A run's frames, and what becomes of those that are there already.

mod tail;

use super::{
    Truncation, dump, expect_known, expect_writable, extxyz, is_xyz, lammps, old_name, replace, set_aside,
};
use crate::{log::tell, system::System};
use anyhow::{Context, Result, anyhow, ensure};
use gpu_layout::GpuLayout;
use std::{
    fs::{self, File},
    io::{self, BufWriter, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

/// How far a trajectory has come, for a checkpoint.
#[derive(Clone, Copy, Debug, Default, GpuLayout)]
pub struct Bookmark {
    /// The step and the time of the frames when the run's own step was 0.
    first_step: u64,
    first_time: f64,
    /// The step of the last frame.
    last_step: u64,
    /// The length of the file, and a checksum of its end.
    bytes: u64,
    checksum: u32,
}

/// What is to be done about the frames that are there, before the first is written.
#[derive(Clone, Copy, Debug)]
enum Opening {
    Fresh,
    /// With the step at which the resumed run is to end.
    Resumed(u64),
}

/// Frames in one file, or in a file each with the step in place of a `*`.
///
/// A run that starts where the frames that are there end adds to them. Any other moves them aside.
#[derive(Debug)]
pub struct Trajectory {
    path: PathBuf,
    dt: f64,
    truncation: Truncation,
    bookmark: Bookmark,
    opening: Option<Opening>,
    out: Option<BufWriter<File>>,
}

impl Trajectory {
    /// Checks the name, and touches no file yet.
    pub fn new(path: &Path, dt: f64, truncation: Truncation) -> Result<Self> {
        let (bookmark, opening) = (Bookmark::default(), Some(Opening::Fresh));
        let this = Self { path: path.into(), dt, truncation, bookmark, opening, out: None };
        if !dump::is_dump(path) {
            expect_known(path).map_err(|error| anyhow!("{error}, or in .lammpstrj for a LAMMPS dump"))?;
            let advice = "a data file holds one frame, so put a * for the step in its name";
            ensure!(this.is_series() || is_xyz(path), "{}: {advice}", path.display());
        }
        expect_writable(&this.numbered(0)).map(|()| this)
    }

    /// Goes on from a checkpoint, for a run that is to end at step `end`.
    pub fn resume(&mut self, bookmark: Bookmark, end: u64) {
        (self.bookmark, self.opening) =
            (bookmark, Some(Opening::Resumed(end.saturating_add(bookmark.first_step))));
    }

    /// Adds the frame of one of the run's steps.
    pub fn write(&mut self, step: u64, system: &System) -> Result<()> {
        let context = |path: &Path| format!("cannot write {}", path.display());
        let is_there = match self.opening.take() {
            Some(Opening::Fresh) => self.open_fresh(step, system),
            Some(Opening::Resumed(end)) => self.rewind(end, system).map(|()| false),
            None => Ok(false),
        };
        if is_there.with_context(|| context(&self.path))? {
            return Ok(());
        }
        let (time, step) =
            (self.bookmark.first_time + step as f64 * self.dt, self.bookmark.first_step + step);
        let (path, truncation) = (self.numbered(step), self.truncation);
        let write = |mut out: &mut dyn Write| match (dump::is_dump(&path), is_xyz(&path)) {
            (true, _) => dump::write(&mut out, system, step),
            (_, true) => extxyz::write(&mut out, system, truncation, Some((step, time))),
            _ => lammps::write(&mut out, system, truncation),
        };
        self.bookmark.last_step = step;
        if self.is_series() {
            return replace(&path, |out| write(out));
        }
        self.append().and_then(|out| write(out).and_then(|()| out.flush())).with_context(|| context(&path))
    }

    /// Waits until the frames are on the disk.
    pub fn bookmark(&mut self) -> Result<Bookmark> {
        let Some(file) = self.out.as_ref().map(BufWriter::get_ref) else { return Ok(self.bookmark) };
        let mark = || -> io::Result<_> {
            let bytes = file.sync_data().and_then(|()| file.metadata())?.len();
            Ok(Bookmark { bytes, checksum: tail::checksum(&self.path, bytes)?, ..self.bookmark })
        };
        mark().with_context(|| format!("cannot write {}", self.path.display()))
    }

    /// Returns whether this system is the last frame of those that are there, so that the run goes on from them.
    fn open_fresh(&mut self, step: u64, system: &System) -> Result<bool> {
        let Some(last) = self
            .last_frame(system)
            .filter(|last| step == 0 && last.step > 0 && is_at(system, &last.positions))
        else {
            return self.move_aside(|_| true).map(|()| false);
        };
        tell(format_args!("{}: the frames go on from step {}", self.path.display(), last.step));
        let first_time = last.time.unwrap_or(last.step as f64 * self.dt);
        self.bookmark = Bookmark { first_step: last.step, first_time, last_step: last.step, ..self.bookmark };
        if !self.is_series() {
            let file = self.append()?.get_ref();
            file.set_len(file.metadata()?.len() - last.excess)?;
        }
        Ok(true)
    }

    /// Drops the frames after the bookmark. If they go beyond `end`, so that the run will not write them all again, they are kept.
    fn rewind(&mut self, end: u64, system: &System) -> Result<()> {
        let Bookmark { last_step, bytes, checksum, .. } = self.bookmark;
        if self.is_series() {
            self.move_aside(|step| step > end)?;
            let mut later = self.series().into_iter().filter(|&step| step > last_step);
            return Ok(later.try_for_each(|step| fs::remove_file(self.numbered(step)))?);
        } else if tail::checksum(&self.path, bytes).ok() != Some(checksum) {
            tell(format_args!(
                "warning: {} lacks the frames that came before the checkpoint",
                self.path.display()
            ));
            return self.move_aside(|_| true);
        }
        if self.last_frame(system).is_none_or(|last| last.step > end) {
            let (mut later, kept) = (File::open(&self.path)?, old_name(&self.path));
            replace(&kept, |out| {
                later.seek(SeekFrom::Start(bytes)).and_then(|_| io::copy(&mut later, out)).map(drop)
            })?;
            tell(format_args!(
                "warning: the frames of {} after the checkpoint are now in {}",
                self.path.display(),
                kept.display()
            ));
        }
        Ok(self.append()?.get_ref().set_len(bytes)?)
    }

    /// Moves the file aside, or those of a series whose steps are picked into a folder.
    fn move_aside(&self, pick: impl Fn(u64) -> bool) -> Result<()> {
        let mut kept = None;
        if !self.is_series() {
            kept = set_aside(&self.path)?;
        }
        for file in self.series().into_iter().filter(|&step| pick(step)).map(|step| self.numbered(step)) {
            let folder = kept.get_or_insert_with(|| old_name(&self.path.with_file_name("frames")));
            fs::create_dir_all(&folder)
                .and_then(|()| fs::rename(&file, folder.join(file.file_name().unwrap_or_default())))?;
        }
        kept.iter().for_each(|kept| {
            tell(format_args!(
                "warning: the earlier frames of {} are now in {}",
                self.path.display(),
                kept.display()
            ))
        });
        Ok(())
    }

    fn last_frame(&self, system: &System) -> Option<tail::Frame> {
        let step = if self.is_series() { self.series().into_iter().max()? } else { 0 };
        let path = self.numbered(step);
        if dump::is_dump(&path) || is_xyz(&path) {
            return tail::last_frame(&path, system);
        }
        let last = super::read(&path, self.truncation.cutoff).ok()?.system;
        Some(tail::Frame {
            step,
            time: None,
            positions: Vec::from_iter(last.atoms.iter().map(|atom| last.unwrapped(atom))),
            excess: 0,
        })
    }

    fn append(&mut self) -> io::Result<&mut BufWriter<File>> {
        let out = self.out.take().map_or_else(
            || File::options().append(true).create(true).open(&self.path).map(BufWriter::new),
            Ok,
        )?;
        Ok(self.out.insert(out))
    }

    fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into()
    }

    fn is_series(&self) -> bool {
        self.name().contains('*')
    }

    fn numbered(&self, step: u64) -> PathBuf {
        if self.is_series() {
            self.path.with_file_name(self.name().replace('*', &step.to_string()))
        } else {
            self.path.clone()
        }
    }

    /// The steps of the files of a series that are there.
    fn series(&self) -> Vec<u64> {
        let name = self.name();
        let step_of = |entry: fs::DirEntry| {
            let found = entry.file_name().into_string().ok()?;
            let rest = found.strip_prefix(name.split_once('*')?.0)?;
            let mut candidates = (1..=rest.len()).filter_map(|digits| rest.get(..digits)?.parse().ok());
            candidates.find(|step: &u64| name.replace('*', &step.to_string()) == found)
        };
        Vec::from_iter(
            fs::read_dir(self.path.with_file_name(".")).into_iter().flatten().flatten().filter_map(step_of),
        )
    }
}

fn is_at(system: &System, positions: &[[f64; 3]]) -> bool {
    let is_near = |(atom, there): (_, &[f64; 3])| {
        (0..3).all(|k| (system.unwrapped(atom)[k] - there[k]).abs() < 1e-6 * system.sides()[k])
    };
    positions.len() == system.atoms.len() && system.atoms.iter().zip(positions).all(is_near)
}
