//! Frames as LAMMPS's `dump custom` writes them.

use super::lammps::ids;
use crate::system::{Particle, System};
use std::{
    io::{self, Write},
    path::Path,
};

pub fn is_dump(path: &Path) -> bool {
    super::has_extension(path, &["lammpstrj", "lammpsdump", "dump"])
}

/// Positions are written unwrapped.
pub fn write(out: &mut impl Write, system: &System, step: u64) -> io::Result<()> {
    writeln!(
        out,
        "ITEM: TIMESTEP\n{step}\nITEM: NUMBER OF ATOMS\n{}\nITEM: BOX BOUNDS pp pp pp",
        system.atoms.len()
    )?;
    (0..3).try_for_each(|k| writeln!(out, "{:?} {:?}", system.low[k], system.high[k]))?;
    writeln!(out, "ITEM: ATOMS id type mass xu yu zu vx vy vz")?;
    system.atoms.iter().zip(ids(system)).try_for_each(|(atom @ Particle { kind, vel: [u, v, w], .. }, id)| {
        let (mass, [x, y, z]) = (system.masses[*kind as usize], system.unwrapped(atom));
        writeln!(out, "{id} {} {mass:?} {x:?} {y:?} {z:?} {u:?} {v:?} {w:?}", kind + 1)
    })
}
