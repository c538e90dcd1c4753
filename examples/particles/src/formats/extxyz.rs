//! Extended XYZ, as ASE and OVITO write it. The format has no place for a potential, so ours goes in a key of
//! its own, `lj_pairs`: epsilon, sigma and cutoff (0 for the run's) of each ordered pair of types.

use super::row::Row;
use crate::system::{Coefficients, MAX_ATOMS, MAX_KINDS, Particle, System};
use anyhow::{Context, Result, bail};
use std::{
    collections::{HashMap, HashSet},
    io::{self, Write},
};

/// Reads the last frame.
pub fn read(text: &str) -> Result<System> {
    let mut lines = text.lines().enumerate();
    let mut system = None;
    while let Some((index, line)) = lines.find(|(_, line)| !line.trim().is_empty()) {
        let first = Row::new(index, line);
        let count: usize = first.integer(0, "the number of atoms")?;
        first.require((1..=MAX_ATOMS).contains(&count), || {
            format!("a frame has 1 to {MAX_ATOMS} atoms, not {count}")
        })?;
        let comment = lines.next().with_context(|| first.error("the file ends after the number of atoms"))?;
        let rows =
            lines.by_ref().map(|(index, line)| Row::new(index, line)).filter(|row| !row.words.is_empty());
        let frame = frame(comment, rows.take(count))?;
        first.require(frame.atoms.len() == count, || {
            format!("the file ends after {} of {count} atoms", frame.atoms.len())
        })?;
        system = Some(frame);
    }
    system.context("the file is empty")
}

/// The `key=value` pairs of the second line, with the keys in lower case. An array's brackets and commas become
/// spaces.
fn keys(mut line: &str) -> HashMap<String, String> {
    let mut keys = HashMap::new();
    while let Some((before, after)) = line.split_once('=') {
        let after = after.trim_start();
        let ends = [("\"", "\""), ("'", "'"), ("[[", "]]"), ("[", "]"), ("{", "}")];
        let enclosed = ends.into_iter().find_map(|(open, close)| after.strip_prefix(open)?.split_once(close));
        let (value, rest) = enclosed.or_else(|| after.split_once(char::is_whitespace)).unwrap_or((after, ""));
        let key = before.split_whitespace().last().unwrap_or_default().to_lowercase();
        keys.insert(key, value.replace(['[', ']', ','], " "));
        line = rest;
    }
    keys
}

/// Where each property starts in a row, and how wide a row is.
fn columns(properties: &str) -> Option<(HashMap<String, usize>, usize)> {
    let (mut starts, mut width) = (HashMap::new(), 0_usize);
    for property in properties.split(':').collect::<Vec<_>>().chunks(3) {
        starts.insert(property[0].to_lowercase(), width);
        width = width.checked_add(property.get(2)?.parse().ok()?)?;
    }
    Some((starts, width))
}

fn frame<'a>((index, comment): (usize, &str), rows: impl Iterator<Item = Row<'a>>) -> Result<System> {
    let (keys, header) = (keys(comment), Row::new(index, ""));
    let values = |key: &str| keys.get(key).map(|value| Row::new(index, value));
    let lattice = values("lattice").with_context(|| header.error("there is no `Lattice` key, so no box"))?;
    let edges = [lattice.vector(0)?, lattice.vector(3)?, lattice.vector(6)?];
    let orthogonal = (0..3)
        .all(|k| (0..3).all(|other| if k == other { edges[k][k] > 0.0 } else { edges[k][other] == 0.0 }));
    header.require(orthogonal, || {
        "the box is tilted or has no volume, and only orthogonal ones are supported".into()
    })?;
    let periodic =
        values("pbc").is_none_or(|pbc| pbc.words.iter().all(|word| word.starts_with(['T', 't', '1'])));
    header.require(periodic, || "`pbc` has an open axis, and only periodic boxes are supported".into())?;
    let low = values("origin").map_or(Ok([0.0; 3]), |origin| origin.vector(0))?;
    let mut system = System { low, high: [0, 1, 2].map(|k| low[k] + edges[k][k]), ..System::default() };

    let properties = keys.get("properties").map_or("species:S:1:pos:R:3", String::as_str);
    let (starts, width) =
        columns(properties).with_context(|| header.error("`Properties` is not a list of name:type:count"))?;
    let column = |names: &[&str]| names.iter().find_map(|name| starts.get(*name).copied());
    let pos = column(&["pos"]).with_context(|| header.error("there is no `pos` column"))?;
    let (species, mass, id, kind) =
        (column(&["species"]), column(&["masses", "mass"]), column(&["id"]), column(&["type"]));
    let (velocity, momentum) = (column(&["velo", "vel", "velocities"]), column(&["momenta"]));

    // Without a `type` column, atoms that agree in symbol and mass are of one type.
    let (mut ids, mut kinds) = (HashSet::new(), HashMap::new());
    for row in rows {
        row.require(row.words.len() == width, || {
            format!("expected {width} columns, found {}", row.words.len())
        })?;
        let mass = mass.map_or(Ok(1.0), |at| row.positive(at, "a mass"))?;
        let (symbol, next) = (species.and_then(|at| row.words.get(at).copied()).unwrap_or("X"), kinds.len());
        let kind = kind.map_or_else(
            || Ok(*kinds.entry((symbol, mass.to_bits())).or_insert(next)),
            |at| row.kind(at, MAX_KINDS),
        )?;
        row.require(kind < MAX_KINDS, || format!("there are more than {MAX_KINDS} kinds of atom"))?;
        if kind >= system.masses.len() {
            system.masses.resize(kind + 1, 1.0);
            system.species.resize(kind + 1, String::new());
        }
        if system.species[kind].is_empty() {
            (system.masses[kind], system.species[kind]) = (mass, symbol.to_owned());
        }
        row.require(system.masses[kind] == mass, || format!("atoms of type {} differ in mass", kind + 1))?;

        let id = id.map_or(Ok(system.atoms.len() as u64 + 1), |at| row.integer(at, "an atom id"))?;
        row.require(ids.insert(id), || format!("atom id {id} is repeated"))?;
        let vel = match (velocity, momentum) {
            (Some(at), _) => row.vector(at)?,
            (None, Some(at)) => row.vector(at)?.map(|momentum| momentum / mass),
            (None, None) => [0.0; 3],
        };
        system.atoms.push(Particle { id, kind: kind as u32, pos: row.vector(pos)?, image: [0; 3], vel });
    }
    system.pairs = vec![Coefficients::default(); system.masses.len().pow(2)];
    if let Some(table) = values("lj_pairs") {
        read_pairs(&table, &mut system)?;
    }
    Ok(system)
}

/// The table may cover types that no atom has.
fn read_pairs(table: &Row, system: &mut System) -> Result<()> {
    let kinds = (table.words.len() / 3).isqrt();
    if 3 * kinds * kinds != table.words.len() || !(system.masses.len()..=MAX_KINDS).contains(&kinds) {
        bail!(table.error("`lj_pairs` does not have three numbers for each ordered pair of types"));
    }
    system.masses.resize(kinds, 1.0);
    let pair = |n| {
        let values @ [epsilon, sigma, cutoff] = table.vector(3 * n)?;
        table.require(values.iter().all(|&value| value >= 0.0), || "`lj_pairs` cannot be negative".into())?;
        Ok(Coefficients { epsilon, sigma, cutoff: (cutoff > 0.0).then_some(cutoff) })
    };
    system.pairs = (0..kinds * kinds).map(pair).collect::<Result<_>>()?;
    Ok(())
}

/// Positions are written unwrapped. A frame of a trajectory has its step and its time.
pub fn write(out: &mut impl Write, system: &System, when: Option<(u64, f64)>) -> io::Result<()> {
    let (sides @ [a, b, c], [x, y, z]) = (system.sides(), system.low);
    let pairs = system
        .pairs
        .iter()
        .map(|pair| format!("{:?} {:?} {:?}", pair.epsilon, pair.sigma, pair.cutoff.unwrap_or(0.0)));
    writeln!(out, "{}", system.atoms.len())?;
    write!(out, "Lattice=\"{a:?} 0 0 0 {b:?} 0 0 0 {c:?}\" Origin=\"{x:?} {y:?} {z:?}\" pbc=\"T T T\" ")?;
    write!(out, "Properties=species:S:1:pos:R:3:masses:R:1:momenta:R:3:id:I:1:type:I:1 ")?;
    when.into_iter().try_for_each(|(step, time)| write!(out, "Step={step} Time={time:?} "))?;
    writeln!(out, "lj_pairs=\"{}\"", pairs.collect::<Vec<_>>().join(" "))?;
    system.atoms.iter().try_for_each(|Particle { id, kind, pos, image, vel }| {
        let (mass, symbol) =
            (system.masses[*kind as usize], system.species.get(*kind as usize).map_or("X", |symbol| symbol));
        let ([x, y, z], [px, py, pz]) =
            ([0, 1, 2].map(|k| pos[k] + f64::from(image[k]) * sides[k]), vel.map(|v| v * mass));
        writeln!(out, "{symbol} {x:?} {y:?} {z:?} {mass:?} {px:?} {py:?} {pz:?} {id} {}", kind + 1)
    })
}
