//! Writes a frame of extended XYZ.

use crate::{
    formats::{Truncation, elements},
    system::{Particle, System},
};
use std::io::{self, Write};

/// What stands for a type with no name in the key `type_names`.
pub const UNNAMED: &str = "-";

/// A species for each type. ASE takes only elements, and OVITO tells types apart by their species alone. So a type whose name is no
/// element, or is taken, gets a spare element.
fn symbols(system: &System) -> Vec<&'static str> {
    let own =
        Vec::from_iter((0..system.masses.len()).map(|kind| Some(elements::find(system.name(kind)?)?.0)));
    let mut spare =
        elements::symbols().skip(usize::from(own.len() > 1)).filter(|symbol| !own.contains(&Some(symbol)));
    let unless_taken = |kind: usize| own[kind].filter(|_| !own[..kind].contains(&own[kind]));
    Vec::from_iter((0..own.len()).map(|kind| unless_taken(kind).or_else(|| spare.next()).unwrap_or("X")))
}

/// Positions are written unwrapped. A frame of a trajectory has its step and its time.
pub fn write(
    out: &mut impl Write,
    system: &System,
    truncation: Truncation,
    when: Option<(u64, f64)>,
) -> io::Result<()> {
    let ([a, b, c], [x, y, z], symbols) = (system.sides(), system.low, symbols(system));
    let has_fixed = system.atoms.iter().any(|atom| atom.is_fixed);
    writeln!(out, "{}", system.atoms.len())?;
    write!(out, "Lattice=\"{a:?} 0 0 0 {b:?} 0 0 0 {c:?}\" Origin=\"{x:?} {y:?} {z:?}\" pbc=\"T T T\" ")?;
    let mask = if has_fixed { ":move_mask:L:1" } else { "" };
    write!(out, "Properties=species:S:1:pos:R:3:masses:R:1:momenta:R:3:id:I:1:type:I:1{mask} ")?;
    when.into_iter().try_for_each(|(step, time)| write!(out, "Step={step} Time={time:?} "))?;
    write!(out, "lj_cutoff={:?} lj_shift={} ", truncation.cutoff, if truncation.shift { "T" } else { "F" })?;
    if symbols.iter().enumerate().any(|(kind, &symbol)| system.name(kind).unwrap_or("X") != symbol) {
        let names = Vec::from_iter((0..symbols.len()).map(|kind| system.name(kind).unwrap_or(UNNAMED)));
        write!(out, "type_names=\"{}\" ", names.join(" "))?;
    }
    let pairs = system
        .pairs
        .iter()
        .map(|pair| format!("{:?} {:?} {:?}", pair.epsilon, pair.sigma, pair.cutoff.unwrap_or(0.0)));
    writeln!(out, "lj_pairs=\"{}\"", Vec::from_iter(pairs).join(" "))?;
    system.atoms.iter().try_for_each(|atom @ Particle { id, kind, vel, is_fixed, .. }| {
        let (mass, symbol) = (system.masses[*kind as usize], symbols[*kind as usize]);
        let ([x, y, z], [px, py, pz]) = (system.unwrapped(atom), vel.map(|v| v * mass));
        let mask = if has_fixed { [" T", " F"][usize::from(*is_fixed)] } else { "" };
        writeln!(out, "{symbol} {x:?} {y:?} {z:?} {mass:?} {px:?} {py:?} {pz:?} {id} {}{mask}", kind + 1)
    })
}
