//! LAMMPS data files of atoms that have no charges and no bonds.

mod header;
mod notes;
mod styles;
mod write;

pub use write::{has_valid_ids, ids, write};

use super::{FORMATS, Input, row::Row};
use crate::system::{Coefficients, Particle, System};
use anyhow::{Context, Result, bail, ensure};
use header::Header;
use std::collections::{HashMap, HashSet};
use styles::AtomStyle;

/// The sections that are read, in an order in which each needs only those before it. A file may have them in any.
const SECTIONS: [&str; 6] =
    ["atom type labels", "masses", "pair coeffs", "pairij coeffs", "atoms", "velocities"];

/// How the titles of sections start that describe bonds and the like. They have no effect, since the header counts none.
const TOPOLOGY: [&str; 6] = ["bond", "angle", "dihedral", "improper", "middlebond", "endbond"];

/// What the sections have said so far.
struct Reader<'a> {
    system: System,
    labels: HashMap<&'a str, usize>,
    pairs: HashMap<(usize, usize), Coefficients>,
}

pub fn read(text: &str, cutoff: f64) -> Result<Input> {
    // The first line is a title, whatever it says.
    let (title, mut warnings) = (text.lines().next().unwrap_or_default(), Vec::new());
    let has_count =
        |line: &str| matches!(Row::new(0, line).words[..], [_, word] if word.eq_ignore_ascii_case("atoms"));
    ensure!(text.lines().any(has_count), "it has no `N atoms` line, so it is no data file; {FORMATS}");
    let rows = text.lines().enumerate().skip(1).map(|(index, line)| Row::new(index, line));
    let mut rows = rows.filter(|row| !row.words.is_empty()).peekable();
    let is_data = |row: &Row| row.has_number() || !row.words[0].starts_with(char::is_alphabetic);
    let Header { count, kinds, low, high } =
        Header::read(std::iter::from_fn(|| rows.next_if(is_data)), &mut warnings)?;

    let mut sections = HashMap::new();
    while let Some(title) = rows.next() {
        let (name, entries) =
            (title.words.join(" "), Vec::from_iter(std::iter::from_fn(|| rows.next_if(is_data))));
        let section = name.to_lowercase();
        let expected = match &*section {
            "atoms" | "velocities" => count,
            "masses" | "atom type labels" | "pair coeffs" => kinds,
            "pairij coeffs" => kinds * (kinds + 1) / 2,
            "bonds" | "angles" | "dihedrals" | "impropers" if !entries.is_empty() => {
                bail!(title.error(format!("{section} are not supported")))
            }
            "molecules" => continue,
            _ if TOPOLOGY.iter().any(|start| section.starts_with(start)) => continue,
            _ => bail!(title.error(format!("`{name}` is not a section that this program can use"))),
        };
        if let Some(extra) = entries.get(expected) {
            bail!(
                extra.error(format!("`{name}` has more than the {expected} rows that the header calls for"))
            );
        }
        let found = entries.len();
        title.require(found == expected, || {
            format!("`{name}` has {found} rows, and the header calls for {expected}")
        })?;
        title.require(!sections.contains_key(&section), || format!("there is a second `{name}` section"))?;
        sections.insert(section, (title, entries));
    }
    ensure!(sections.contains_key("atoms"), "there is no `Atoms` section");

    let system = System {
        low,
        high,
        masses: vec![1.0; kinds],
        species: vec![String::new(); kinds],
        ..System::default()
    };
    let mut reader = Reader { system, labels: HashMap::new(), pairs: HashMap::new() };
    let mut in_order =
        Vec::from_iter(SECTIONS.into_iter().filter_map(|section| Some((section, sections.get(section)?))));
    // As in LAMMPS, the later of two sections of coefficients wins.
    in_order.sort_by_key(|(section, (title, _))| section.ends_with("coeffs").then_some(title.number));
    for (section, (heading, rows)) in in_order {
        match section {
            "atoms" => reader.atoms(title, heading, rows)?,
            "velocities" => reader.velocities(rows)?,
            _ => reader.types(section, heading, rows, &mut warnings)?,
        }
    }
    let system = reader.mixed(cutoff);

    let is_moving = system.atoms.iter().any(|atom| atom.vel != [0.0; 3]);
    let notes = text.lines().take(2000).filter_map(|line| Some(line.split_once('#')?.1));
    let units = [title].into_iter().chain(notes).find_map(notes::units_in);
    if let Some(units) =
        units.or((is_moving && title.contains("by ASE")).then(|| "ASE, which writes other units".into()))
    {
        warnings.push(format!(
            "it names {units}, but its numbers are taken as they are, in reduced units; so velocities, times and temperatures do not \
             mean what they do in LAMMPS"
        ));
    }
    let (is_ours, truncation) = notes::ours(title);
    Ok(Input { system, warnings, is_ours, truncation })
}

fn expect_columns(row: &Row, section: &str, allowed: &[usize]) -> Result<()> {
    let found = row.words.len();
    row.require(allowed.contains(&found), || {
        format!("expected {allowed:?} columns for `{section}`, found {found}")
    })
}

impl<'a> Reader<'a> {
    /// A type, by its number or its label.
    fn kind(&self, row: &Row, column: usize) -> Result<usize> {
        let labelled = row.words.get(column).and_then(|word| self.labels.get(word));
        labelled.map_or_else(|| row.kind(column, self.system.masses.len()), |&kind| Ok(kind))
    }

    /// Reads a section with a row for each type, or for each pair of types.
    fn types(
        &mut self,
        section: &str,
        title: &Row,
        rows: &[Row<'a>],
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let (types, mut keys) = (if section == "pairij coeffs" { 2 } else { 1 }, HashSet::new());
        let cutoffs =
            if section.ends_with("coeffs") { styles::pair_cutoffs(title, rows, warnings)? } else { 0 };
        for row in rows {
            let (first, second) = (self.kind(row, 0)?, self.kind(row, types - 1)?);
            let key = (first.min(second), first.max(second));
            row.require(keys.insert(key), || {
                format!("`{}` has a row already", row.words[..types].join(" "))
            })?;
            match section {
                "atom type labels" => {
                    let label = row.words.get(1).filter(|label| label.parse::<f64>().is_err());
                    self.labels.extend(label.map(|&label| (label, first)));
                    self.system.species[first] = label.copied().unwrap_or_default().into();
                }
                "masses" => {
                    self.system.masses[first] =
                        expect_columns(row, section, &[2]).and_then(|()| row.positive(1, "a mass"))?;
                    // ASE, OVITO and mbuild put the type's name here.
                    if self.system.species[first].is_empty() && !row.comment.contains(char::is_whitespace) {
                        self.system.species[first] = row.comment.into();
                    }
                }
                _ => {
                    let row = &row.without(styles::PLAIN);
                    expect_columns(row, section, &Vec::from_iter(types + 2..=types + 2 + cutoffs))?;
                    let cutoff = (row.words.len() > types + 2)
                        .then(|| row.positive(types + 2, "a cutoff"))
                        .transpose()?;
                    let (epsilon, sigma) = (row.number(types)?, row.number(types + 1)?);
                    row.require(epsilon >= 0.0 && sigma >= 0.0, || {
                        "epsilon and sigma cannot be negative".into()
                    })?;
                    self.pairs.insert(key, Coefficients { epsilon, sigma, cutoff });
                }
            }
        }
        Ok(())
    }

    fn atoms(&mut self, title: &str, heading: &Row, rows: &[Row]) -> Result<()> {
        let (style, mut ids) = (
            AtomStyle::of(title, heading, rows, |row, column| self.kind(row, column).is_ok())?,
            HashSet::new(),
        );
        for row in rows {
            expect_columns(row, "atoms", &[style.pos + 3, style.pos + 6])?;
            let (id, kind) = (row.integer(0, "an atom id")?, self.kind(row, style.kind)? as u32);
            let charge = style.charge.map_or(Ok(0.0), |column| row.number(column))?;
            row.require(charge == 0.0, || {
                format!("atom {id} has the charge {charge}, and charges are not supported")
            })?;
            row.require(ids.insert(id), || format!("atom id {id} is repeated"))?;
            let has_flags = row.words.len() > style.pos + 3;
            let flag =
                |k: usize| if has_flags { row.integer(style.pos + 3 + k, "an image flag") } else { Ok(0) };
            let (pos, image) = (row.vector(style.pos)?, [flag(0)?, flag(1)?, flag(2)?]);
            self.system.atoms.push(Particle { id, kind, pos, image, ..Particle::default() });
        }
        Ok(())
    }

    fn velocities(&mut self, rows: &[Row]) -> Result<()> {
        let mut waiting =
            HashMap::<_, _>::from_iter(self.system.atoms.iter_mut().map(|atom| (atom.id, atom)));
        for row in rows {
            let id: u64 =
                expect_columns(row, "velocities", &[4]).and_then(|()| row.integer(0, "an atom id"))?;
            let atom = waiting
                .remove(&id)
                .with_context(|| row.error(format!("atom id {id} is repeated, or not among the atoms")))?;
            atom.vel = row.vector(1)?;
        }
        Ok(())
    }

    /// Fills in the pairs that have no row. As in LAMMPS, a type's own cutoff mixes with the run's.
    fn mixed(mut self, cutoff: f64) -> System {
        let (kinds, given) =
            (self.system.masses.len(), |a: usize, b: usize| self.pairs.get(&(a.min(b), a.max(b))).copied());
        let mix = |a, b| {
            let (a, b) = (given(a, a).unwrap_or_default(), given(b, b).unwrap_or_default());
            let own = a
                .cutoff
                .or(b.cutoff)
                .map(|_| (a.cutoff.unwrap_or(cutoff) * b.cutoff.unwrap_or(cutoff)).sqrt());
            Coefficients {
                epsilon: (a.epsilon * b.epsilon).sqrt(),
                sigma: (a.sigma * b.sigma).sqrt(),
                cutoff: own,
            }
        };
        let pair = |n| given(n / kinds, n % kinds).unwrap_or_else(|| mix(n / kinds, n % kinds));
        self.system.pairs = (0..kinds * kinds).map(pair).collect();
        self.system
    }
}
