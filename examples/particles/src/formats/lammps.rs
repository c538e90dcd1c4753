//! LAMMPS data files of atom style `atomic`.

use super::row::Row;
use crate::system::{Coefficients, MAX_ATOMS, MAX_KINDS, Particle, System};
use anyhow::{Context, Result, bail, ensure};
use std::{
    collections::{HashMap, HashSet},
    io::{self, Write},
};

/// What the sections have said so far. They may come in any order.
#[derive(Default)]
struct Reader<'a> {
    system: System,
    count: usize,
    kinds: usize,
    index_of_id: HashMap<u64, usize>,
    velocities: Vec<Row<'a>>,
    pairs: HashMap<(usize, usize), Coefficients>,
}

pub fn read(text: &str) -> Result<System> {
    // The first line is a title, whatever it says.
    let rows = text.lines().enumerate().skip(1).map(|(index, line)| Row::new(index, line));
    let mut rows = rows.filter(|row| !row.words.is_empty()).peekable();
    let is_data =
        |row: &Row| row.words[0].parse::<f64>().is_ok() || !row.words[0].starts_with(char::is_alphabetic);

    let (mut reader, mut bounds) = (Reader::default(), [false; 3]);
    while let Some(row) = rows.next_if(is_data) {
        reader.header(&row, &mut bounds)?;
    }
    ensure!(
        reader.count > 0,
        "the header has no `N atoms` line with N above 0; the first line is a title, and is skipped"
    );
    ensure!(reader.kinds > 0, "the header has no `N atom types` line with N above 0");
    if let Some((axis, _)) = "xyz".chars().zip(bounds).find(|(_, given)| !given) {
        bail!("the header has no `{axis}lo {axis}hi` line");
    }
    reader.system.masses = vec![1.0; reader.kinds];

    let mut sections = HashSet::new();
    while let Some(title) = rows.next() {
        let name = title.words.join(" ");
        let section = name.to_lowercase();
        let (expected, style) = match &*section {
            "atoms" => (reader.count, "atomic"),
            "velocities" => (reader.count, ""),
            "masses" | "atom type labels" => (reader.kinds, ""),
            "pair coeffs" => (reader.kinds, "lj/cut"),
            "pairij coeffs" => (reader.kinds * (reader.kinds + 1) / 2, "lj/cut"),
            _ => return Err(title.error(format!("`{name}` is not a section that this program can use"))),
        };
        // LAMMPS notes the style after the title, with a suffix if it ran accelerated.
        let noted = title.comment.split_whitespace().next().unwrap_or(style).to_lowercase();
        let same = ["", "/opt", "/omp", "/gpu", "/kk", "/intel"]
            .iter()
            .any(|suffix| noted.strip_suffix(suffix) == Some(style));
        title.require(same || style.is_empty(), || {
            format!("`{name}` is in style `{noted}`, and only `{style}` is supported")
        })?;
        title.require(sections.insert(section.clone()), || format!("there is a second `{name}` section"))?;

        let (mut keys, mut found) = (HashSet::new(), 0);
        while let Some(row) = rows.next_if(is_data) {
            found += 1;
            row.require(found <= expected, || {
                format!("`{name}` has more than the {expected} rows that the header calls for")
            })?;
            reader.entry(&section, row, &mut keys)?;
        }
        title.require(found == expected, || {
            format!("`{name}` has {found} rows, and the header calls for {expected}")
        })?;
    }
    ensure!(sections.contains("atoms"), "there is no `Atoms` section");
    reader.finish()
}

impl<'a> Reader<'a> {
    fn header(&mut self, row: &Row, bounds: &mut [bool; 3]) -> Result<()> {
        let numbers = row.words.iter().take_while(|word| word.parse::<f64>().is_ok()).count();
        let count = |what: &str, limit: usize| {
            let count: usize = row.integer(0, "a count")?;
            row.require(count <= limit, || format!("{count} {what} are past the limit of {limit}"))
                .map(|()| count)
        };
        match (numbers, &*row.words[numbers..].join(" ").to_lowercase()) {
            (1, "atoms") => self.count = count("atoms", MAX_ATOMS)?,
            (1, "atom types") => self.kinds = count("atom types", MAX_KINDS)?,
            (2, keyword @ ("xlo xhi" | "ylo yhi" | "zlo zhi")) => {
                let (axis, low, high) =
                    (usize::from(keyword.as_bytes()[0] - b'x'), row.number(0)?, row.number(1)?);
                row.require(low < high, || format!("the box runs from {low} down to {high}"))?;
                (self.system.low[axis], self.system.high[axis], bounds[axis]) = (low, high, true);
            }
            (3, "xy xz yz") => row.require(row.vector(0)? == [0.0; 3], || {
                "the box is tilted, and only orthogonal ones are supported".into()
            })?,
            (1, _) if row.words[0] == "0" => {}
            _ => {
                return Err(row.error(format!(
                    "`{}` is not a header line of a data file for plain atoms",
                    row.words.join(" ")
                )));
            }
        }
        Ok(())
    }

    /// `keys` holds the types that the section has had a row for.
    fn entry(&mut self, section: &str, row: Row<'a>, keys: &mut HashSet<(usize, usize)>) -> Result<()> {
        let columns = |allowed: &[usize]| {
            let found = row.words.len();
            row.require(allowed.contains(&found), || {
                format!("expected {allowed:?} columns for `{section}`, found {found}")
            })
        };
        match section {
            "atoms" => {
                columns(&[5, 8])?;
                let (id, kind) = (row.integer(0, "an atom id")?, row.kind(1, self.kinds)? as u32);
                let flag =
                    |k: usize| if row.words.len() == 8 { row.integer(5 + k, "an image flag") } else { Ok(0) };
                let atom = Particle {
                    id,
                    kind,
                    pos: row.vector(2)?,
                    image: [flag(0)?, flag(1)?, flag(2)?],
                    vel: [0.0; 3],
                };
                row.require(self.index_of_id.insert(id, self.system.atoms.len()).is_none(), || {
                    format!("atom id {id} is repeated")
                })?;
                self.system.atoms.push(atom);
                return Ok(());
            }
            "velocities" => return columns(&[4]).map(|()| self.velocities.push(row)),
            _ => {}
        }
        let (first, types) = (row.kind(0, self.kinds)?, if section == "pairij coeffs" { 2 } else { 1 });
        let second = row.kind(types - 1, self.kinds)?;
        let key = (first.min(second), first.max(second));
        row.require(keys.insert(key), || format!("`{}` has a row already", row.words[..types].join(" ")))?;
        match section {
            "masses" => self.system.masses[first] = columns(&[2]).and_then(|()| row.positive(1, "a mass"))?,
            "atom type labels" => {}
            _ => {
                columns(&[types + 2, types + 3])?;
                let cutoff = (row.words.len() == types + 3)
                    .then(|| row.positive(types + 2, "a cutoff"))
                    .transpose()?;
                let (epsilon, sigma) = (row.number(types)?, row.number(types + 1)?);
                row.require(epsilon >= 0.0 && sigma >= 0.0, || {
                    "epsilon and sigma cannot be negative".into()
                })?;
                self.pairs.insert(key, Coefficients { epsilon, sigma, cutoff });
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<System> {
        for row in &self.velocities {
            let id: u64 = row.integer(0, "an atom id")?;
            let index = self
                .index_of_id
                .remove(&id)
                .with_context(|| row.error(format!("atom id {id} is repeated, or not among the atoms")))?;
            self.system.atoms[index].vel = row.vector(1)?;
        }
        let given = |a: usize, b: usize| self.pairs.get(&(a.min(b), a.max(b))).copied();
        let pair = |a, b| {
            given(a, b).unwrap_or_else(|| {
                let (a, b) = (given(a, a).unwrap_or_default(), given(b, b).unwrap_or_default());
                let cutoff = a.cutoff.zip(b.cutoff).map(|(a, b)| (a * b).sqrt());
                Coefficients {
                    epsilon: (a.epsilon * b.epsilon).sqrt(),
                    sigma: (a.sigma * b.sigma).sqrt(),
                    cutoff,
                }
            })
        };
        self.system.pairs =
            (0..self.kinds * self.kinds).map(|n| pair(n / self.kinds, n % self.kinds)).collect();
        Ok(self.system)
    }
}

pub fn write(out: &mut impl Write, system: &System, cutoff: f64) -> io::Result<()> {
    let kinds = system.masses.len();
    writeln!(
        out,
        "LAMMPS data file written by particles, units = lj\n\n{} atoms\n{kinds} atom types\n",
        system.atoms.len()
    )?;
    for (k, axis) in "xyz".chars().enumerate() {
        writeln!(out, "{:?} {:?} {axis}lo {axis}hi", system.low[k], system.high[k])?;
    }
    writeln!(out, "\nMasses\n")?;
    for (kind, mass) in (1..).zip(&system.masses) {
        writeln!(out, "{kind} {mass:?}")?;
    }
    writeln!(out, "\nPairIJ Coeffs # lj/cut\n")?;
    let has_cutoffs = system.pairs.iter().any(|pair| pair.cutoff.is_some());
    for (a, b) in (0..kinds).flat_map(|a| (a..kinds).map(move |b| (a, b))) {
        let pair = system.pairs[a * kinds + b];
        let own = if has_cutoffs { format!(" {:?}", pair.cutoff.unwrap_or(cutoff)) } else { String::new() };
        writeln!(out, "{} {} {:?} {:?}{own}", a + 1, b + 1, pair.epsilon, pair.sigma)?;
    }
    writeln!(out, "\nAtoms # atomic\n")?;
    for Particle { id, kind, pos: [x, y, z], image: [i, j, k], .. } in &system.atoms {
        writeln!(out, "{id} {} {x:?} {y:?} {z:?} {i} {j} {k}", kind + 1)?;
    }
    writeln!(out, "\nVelocities\n")?;
    system
        .atoms
        .iter()
        .try_for_each(|Particle { id, vel: [x, y, z], .. }| writeln!(out, "{id} {x:?} {y:?} {z:?}"))
}
