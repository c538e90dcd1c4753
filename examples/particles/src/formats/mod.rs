//! Reads and writes systems. A file's extension picks its format.
//!
//! The readers are our own, because each error has to name its line, which the crates for extended XYZ do not.

mod draft;
mod extxyz;
mod lammps;
mod row;
mod trajectory;

pub use draft::Draft;
pub use trajectory::Trajectory;

use crate::system::System;
use anyhow::{Context, Result, ensure};
use std::{fs, path::Path};

fn has_extension(path: &Path, extensions: [&str; 2]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

fn is_xyz(path: &Path) -> bool {
    has_extension(path, ["xyz", "extxyz"])
}

/// Reads extended XYZ from `.xyz` and `.extxyz`, and a LAMMPS data file from anything else.
pub fn read(path: &Path) -> Result<System> {
    let parse = || {
        let text = encoding_rs::UTF_8.decode(&fs::read(path)?).0.replace("\r\n", "\n").replace('\r', "\n");
        if is_xyz(path) { extxyz::read(&text) } else { lammps::read(&text) }
    };
    parse().and_then(expect_finite).with_context(|| path.display().to_string())
}

/// Every number in the file is finite, and what follows from two of them may still not be.
fn expect_finite(system: System) -> Result<System> {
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
    Ok(system)
}

/// Checks that a name says which format to write.
pub fn expect_known(path: &Path) -> Result<()> {
    let is_known = is_xyz(path) || has_extension(path, ["data", "lmp"]);
    ensure!(is_known, "{}: end the name in .data or .lmp for LAMMPS, or in .xyz or .extxyz", path.display());
    Ok(())
}

/// Replaces the file in one step. `cutoff` is the run's, for pairs that have none of their own.
pub fn write(path: &Path, system: &System, cutoff: f64) -> Result<()> {
    Draft::new(path)?.finish_with(|out| {
        if is_xyz(path) { extxyz::write(out, system, None) } else { lammps::write(out, system, cutoff) }
    })
}
