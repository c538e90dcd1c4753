//! Works out the types of a frame's atoms, with their masses and names.

use crate::{
    formats::{elements, row::Row},
    system::{MAX_KINDS, System},
};
use anyhow::Result;
use std::collections::{BTreeSet, HashMap};

/// The columns that say what an atom is.
pub struct Sources {
    pub species: Option<usize>,
    pub atomic_number: Option<usize>,
    pub kind: Option<usize>,
    pub mass: Option<usize>,
    /// ASE leaves the masses out if they are those of the elements, and its momenta need them.
    pub has_momenta: bool,
    /// Whether there is a table of the potential, which fixes the numbers of the types.
    pub has_pairs: bool,
}

impl Sources {
    fn symbol<'a>(&self, row: &Row<'a>) -> &'a str {
        let by_number = || elements::symbols().nth(row.words[self.atomic_number?].parse().ok()?);
        self.species.map(|at| row.words[at]).or_else(by_number).unwrap_or("X")
    }

    fn masses(&self, rows: &[Row], warnings: &mut Vec<String>) -> Result<Vec<f64>> {
        let mut known = HashMap::new();
        let mut of_element = |symbol| {
            *known.entry(symbol).or_insert_with(|| {
                elements::find(symbol).map(|(_, mass)| mass).unwrap_or_else(|| {
                    warnings.push(format!("it has momenta and no masses, and `{symbol}` is no element, so its mass is taken to be 1"));
                    1.0
                })
            })
        };
        let mass = |row| match self.mass {
            Some(at) => Row::positive(row, at, "a mass"),
            None => Ok(if self.has_momenta { of_element(self.symbol(row)) } else { 1.0 }),
        };
        rows.iter().map(mass).collect()
    }

    /// Returns each atom's type, and gives the system its masses and species.
    pub fn read(&self, rows: &[Row], system: &mut System, warnings: &mut Vec<String>) -> Result<Vec<u32>> {
        let masses = self.masses(rows, warnings)?;
        let is_numbers =
            |at: &usize| rows.iter().all(|row| row.words[*at].parse::<usize>().is_ok_and(|n| n <= MAX_KINDS));
        let has_one_mass_each = |at: &usize| {
            let mut first = HashMap::new();
            rows.iter().zip(&masses).all(|(row, mass)| *first.entry(row.words[*at]).or_insert(mass) == mass)
        };
        // OVITO writes the number of a type that has no name as its species.
        let mut column = self.kind.or(self.species.filter(is_numbers).filter(has_one_mass_each));
        if self.mass.is_none() && column.is_some_and(|at| !has_one_mass_each(&at)) {
            warnings.push("atoms of one `type` are of several elements, so the types go by `species`".into());
            column = None;
        }
        let mut first = HashMap::new();
        let is_mixed = |at: usize| {
            rows.iter().any(|row| *first.entry(row.words[at]).or_insert(self.symbol(row)) != self.symbol(row))
        };
        if column.is_some_and(is_mixed) {
            warnings.push("atoms of one `type` differ in `species`, and the type alone counts".into());
        }
        let is_named = column.is_some_and(|at| rows.iter().all(|row| row.words[at].parse::<f64>().is_err()));
        let names =
            column.filter(|_| is_named).map(|at| BTreeSet::from_iter(rows.iter().map(|row| row.words[at])));
        let names = Vec::from_iter(names.into_iter().flatten());
        let starts_at_0 = column.is_some_and(|at| {
            !self.has_pairs && is_numbers(&at) && rows.iter().any(|row| row.words[at] == "0")
        });
        if starts_at_0 {
            warnings.push("its types count from 0, so each is raised by 1".into());
        }

        // Without such a column, atoms that agree in symbol and mass are of one type.
        let (mut seen, mut is_met) = (HashMap::new(), [false; MAX_KINDS]);
        let kind_of = |(row, &mass): (&Row, &f64)| {
            let (symbol, next) = (self.symbol(row), seen.len());
            let kind = match column {
                Some(at) if is_named => names.partition_point(|&name| name < row.words[at]),
                Some(at) if starts_at_0 => row.integer(at, "an atom type")?,
                Some(at) => row.kind(at, MAX_KINDS)?,
                None => *seen.entry((symbol.to_owned(), mass.to_bits())).or_insert(next),
            };
            row.require(kind < MAX_KINDS, || format!("there are more than {MAX_KINDS} kinds of atom"))?;
            if kind >= system.masses.len() {
                system.masses.resize(kind + 1, 1.0);
                system.species.resize(kind + 1, String::new());
            }
            if !std::mem::replace(&mut is_met[kind], true) {
                let name = Some(symbol).filter(|&symbol| symbol != "X" && symbol.parse::<usize>().is_err());
                (system.masses[kind], system.species[kind]) =
                    (mass, names.get(kind).copied().or(name).unwrap_or_default().into());
            }
            row.require(system.masses[kind] == mass, || {
                format!("atoms of type {} differ in mass", kind + 1)
            })?;
            Ok(kind as u32)
        };
        rows.iter().zip(&masses).map(kind_of).collect()
    }
}
