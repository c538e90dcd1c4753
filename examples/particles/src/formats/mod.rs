//! Reads and writes systems. A file's extension picks its format.
//!
//! The readers are our own, because each error has to name its line, which the crates for extended XYZ do not.

mod dump;
mod elements;
mod extxyz;
mod lammps;
mod row;
mod trajectory;

pub use lammps::has_valid_ids;
pub use trajectory::{Bookmark, Trajectory};

use crate::system::System;
use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;
use gpu_layout::file::AtomicFile;
use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

/// What a file holds.
#[derive(Debug, Default)]
pub struct Input {
    /// The atoms, the box and the potential.
    pub system: System,
    /// What the file says that may bear on the physics, and that is not in the system.
    pub warnings: Vec<String>,
    /// Whether this program wrote it.
    pub is_ours: bool,
    /// That of the run which wrote it, if it says so.
    pub truncation: Option<Truncation>,
}

/// How a run ends the potential.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Truncation {
    /// For pairs that have none of their own.
    pub cutoff: f64,
    /// Whether the potential is raised to be zero there.
    pub shift: bool,
}

const FORMATS: &str = "--input takes a LAMMPS data file, or extended XYZ whose name ends in .xyz or .extxyz, and either may end in .gz besides";

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// Whether a name is that of an extended XYZ file.
pub fn is_xyz(path: &Path) -> bool {
    has_extension(path, &["xyz", "extxyz"])
}

/// Reads extended XYZ from `.xyz` and `.extxyz`, and a LAMMPS data file from anything else. Either may end in `.gz` besides.
/// `cutoff` is the run's, which is mixed with those of the file.
pub fn read(path: &Path, cutoff: f64) -> Result<Input> {
    let parse = || {
        let (mut bytes, mut name) = (fs::read(path)?, path.to_owned());
        if has_extension(path, &["gz"]) {
            name.set_extension("");
            match MultiGzDecoder::new(&std::mem::take(&mut bytes)[..]).read_to_end(&mut bytes) {
                // The reader looks for the last frame that is whole.
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof && is_xyz(&name) => {
                    bytes.push(b' ')
                }
                outcome => drop(outcome.context("cannot unpack it")?),
            }
        }
        // A file that was being written when its machine crashed may end in zeros.
        let text = encoding_rs::UTF_8
            .decode(&bytes)
            .0
            .trim_end_matches('\0')
            .replace("\r\n", "\n")
            .replace('\r', "\n");
        ensure!(!text.starts_with("PK\u{3}\u{4}"), "it is a ZIP archive; a checkpoint goes with --resume");
        ensure!(!text.bytes().take(1024).any(|byte| byte == 0), "it is not text; {FORMATS}");
        ensure!(
            !text.trim_start().starts_with("ITEM:"),
            "it is a LAMMPS dump, which has no potential and often no masses; start from a file of `write_data`, or from --output"
        );
        if is_xyz(&name) { extxyz::read(&text) } else { lammps::read(&text, cutoff) }
    };
    parse()
        .and_then(|input| expect_finite(&input.system).map(|()| input))
        .with_context(|| path.display().to_string())
}

/// Every number in the file is finite, and what follows from two of them may still not be.
fn expect_finite(system: &System) -> Result<()> {
    let sides = system.sides();
    ensure!(sides.iter().all(|side| side.is_normal()), "the sides of the box come to {sides:?}");
    for pair in &system.pairs {
        let values = [pair.epsilon, pair.sigma, pair.cutoff.unwrap_or(0.0)];
        ensure!(values.iter().all(|value| value.is_finite()), "the pair coefficients are too large to mix");
    }
    for atom in &system.atoms {
        ensure!(
            atom.vel.iter().all(|v| v.is_finite()),
            "the velocity of atom {} comes to {:?}",
            atom.id,
            atom.vel
        );
    }
    Ok(())
}

/// Returns the sides of a box with these edges, which must run along the axes. Programs that store angles leave a tilt of rounding.
fn orthogonal_sides(edges: [[f64; 3]; 3], warnings: &mut Vec<String>) -> Result<[f64; 3], &'static str> {
    let sides = [0, 1, 2].map(|k| edges[k][k]);
    let tilts = (0..3).flat_map(|k| [1, 2].map(|step| edges[k][(k + step) % 3].abs() / sides[k]));
    let tilt = tilts.fold(0.0, f64::max);
    if tilt > 1e-6 || sides.iter().any(|&side| side <= 0.0) {
        return Err(
            "the box is tilted, turned or has no volume, and only orthogonal ones along the axes are supported",
        );
    } else if tilt > 1e-12 {
        warnings.push(format!("the box is tilted by {tilt:.1e} of a side, which is taken to be rounding"));
    }
    Ok(sides)
}

/// Checks that a name says which format to write a state in.
pub fn expect_known(path: &Path) -> Result<()> {
    let is_known = is_xyz(path) || has_extension(path, &["data", "lmp"]);
    ensure!(is_known, "{}: end the name in .data or .lmp for LAMMPS, or in .xyz or .extxyz", path.display());
    Ok(())
}

/// Replaces the file in one step.
pub fn write(path: &Path, system: &System, truncation: Truncation) -> Result<()> {
    replace(path, |out| {
        if is_xyz(path) {
            extxyz::write(out, system, truncation, None)
        } else {
            lammps::write(out, system, truncation)
        }
    })
}

/// Replaces a file, in one step, by what `write` writes.
pub fn replace(path: &Path, write: impl FnOnce(&mut AtomicFile) -> io::Result<()>) -> Result<()> {
    let mut file = AtomicFile::create(path).context("cannot write")?;
    write(&mut file).with_context(|| format!("cannot write {}", path.display()))?;
    file.commit().context("cannot write")
}

/// Checks that a file could be written.
pub fn expect_writable(path: &Path) -> Result<()> {
    AtomicFile::create(path).map(drop).context("cannot write")
}

/// Makes the first free name like `run.old-1.xyz` of `run.xyz`.
fn old_name(path: &Path) -> PathBuf {
    let numbered = |n: u64| {
        path.with_extension(format!("old-{n}")).with_added_extension(path.extension().unwrap_or_default())
    };
    (1..).map(numbered).find(|name| !name.exists()).expect("the numbers do not run out")
}

/// Gives an earlier run's file, if there is one, another name, and returns that. A link stays, and its target is moved.
pub fn set_aside(path: &Path) -> Result<Option<PathBuf>> {
    if !path.metadata().is_ok_and(|file| file.len() > 0) {
        return Ok(None);
    }
    let path = if path.is_symlink() { path.canonicalize()? } else { path.into() };
    let free = old_name(&path);
    fs::rename(&path, &free).with_context(|| format!("cannot move {} aside", path.display()))?;
    Ok(Some(free))
}
