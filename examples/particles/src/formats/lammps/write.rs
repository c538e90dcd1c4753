//! Writes a data file of atom style `atomic`.

use crate::{
    formats::Truncation,
    system::{MAX_ATOMS, Particle, System},
};
use std::io::{self, Write};

/// Whether LAMMPS takes the ids of these atoms. If not, its files number them from 1, in their order.
pub fn has_valid_ids(system: &System) -> bool {
    system.atoms.iter().all(|atom| (1..=MAX_ATOMS as u64).contains(&atom.id))
}

pub fn ids(system: &System) -> impl Iterator<Item = u64> + Clone {
    let are_valid = has_valid_ids(system);
    system.atoms.iter().zip(1..).map(move |(atom, number)| if are_valid { atom.id } else { number })
}

pub fn write(
    out: &mut impl Write,
    system: &System,
    Truncation { cutoff, shift }: Truncation,
) -> io::Result<()> {
    let kinds = system.masses.len();
    writeln!(
        out,
        "LAMMPS data file written by particles, cutoff = {cutoff:?}, shift = {shift}, units = lj\n\n{} atoms\n{kinds} atom types\n",
        system.atoms.len()
    )?;
    for (k, axis) in "xyz".chars().enumerate() {
        writeln!(out, "{:?} {:?} {axis}lo {axis}hi", system.low[k], system.high[k])?;
    }
    writeln!(out, "\nMasses\n")?;
    for (kind, mass) in system.masses.iter().enumerate() {
        let name = system.name(kind).map(|name| format!(" # {name}"));
        writeln!(out, "{} {mass:?}{}", kind + 1, name.unwrap_or_default())?;
    }
    writeln!(out, "\nPairIJ Coeffs # lj/cut\n")?;
    let has_cutoffs = system.pairs.iter().any(|pair| pair.cutoff.is_some());
    for (a, b) in (0..kinds).flat_map(|a| (a..kinds).map(move |b| (a, b))) {
        let pair = system.pairs[a * kinds + b];
        let own = if has_cutoffs { format!(" {:?}", pair.cutoff.unwrap_or(cutoff)) } else { String::new() };
        writeln!(out, "{} {} {:?} {:?}{own}", a + 1, b + 1, pair.epsilon, pair.sigma)?;
    }
    let mut atoms = system.atoms.iter().zip(ids(system));
    writeln!(out, "\nAtoms # atomic\n")?;
    for (Particle { kind, pos: [x, y, z], image: [i, j, k], .. }, id) in atoms.clone() {
        writeln!(out, "{id} {} {x:?} {y:?} {z:?} {i} {j} {k}", kind + 1)?;
    }
    writeln!(out, "\nVelocities\n")?;
    atoms.try_for_each(|(Particle { vel: [x, y, z], .. }, id)| writeln!(out, "{id} {x:?} {y:?} {z:?}"))
}
