//! Extended XYZ, as ASE and OVITO write it. The format has no place for a potential, so ours goes in a key of
//! its own, `lj_pairs`: epsilon, sigma and cutoff (0 for the run's) of each ordered pair of types.

mod keys;
mod kinds;
mod write;

pub use write::write;

use super::{Input, Truncation, orthogonal_sides, row::Row};
use crate::system::{Coefficients, MAX_ATOMS, MAX_KINDS, Particle, System};
use anyhow::{Context, Result, bail};
use keys::Columns;
use kinds::Sources;
use std::collections::HashSet;

/// Columns whose names hold one of these are results, labels or hints for drawing, and so cannot change a run.
const HARMLESS: &str = "force energ stress virial color radius transparency selection tags mol cluster coordination neighb structure \
    displacement travel _mag spacegroup occupancy residue atomtypes bfactor group unwrapped c_pe c_ke";

/// Keys that may be meant to change a run, and do not. With the value after its `=`, a key agrees with the run.
const UNHEEDED: &str = "charge=0 cutoff=2.5 rc=2.5 rcut=2.5 r_cut=2.5 epsilon=1 eps=1 lj_epsilon=1 sigma=1 sig=1 lj_sigma=1 dt=0.005 \
    units=lj unit=lj constraint= constraints=";

/// The lines of a frame, each with its index in the file.
struct Frame<'a> {
    count: usize,
    comment: (usize, &'a str),
    rows: Vec<(usize, &'a str)>,
}

/// Reads the last frame that is whole.
pub fn read(text: &str) -> Result<Input> {
    let (mut lines, mut last, mut frames) = (text.lines().enumerate(), None::<Frame>, 0);
    let mut warning = None;
    while let Some((index, line)) = lines.find(|(_, line)| !line.trim().is_empty()) {
        let first = Row::new(index, line);
        let count: usize = first.integer(0, "the number of atoms")?;
        first.require((1..=MAX_ATOMS).contains(&count), || {
            format!("a frame has 1 to {MAX_ATOMS} atoms, not {count}")
        })?;
        let comment = lines.next().unwrap_or((index, ""));
        let has_words =
            |(_, line): &(usize, &str)| !line.trim_start().starts_with('#') && !line.trim().is_empty();
        let rows = Vec::from_iter(lines.by_ref().filter(has_words).take(count));
        let words =
            |row: Option<&(usize, &str)>| row.map_or(0, |&(index, line)| Row::new(index, line).words.len());
        let is_at_end = !text.ends_with('\n') && lines.clone().next().is_none();
        if last.is_some() && (rows.len() < count || is_at_end && words(rows.last()) < words(rows.first())) {
            warning = Some(format!(
                "its last frame, from line {}, is cut short, so the one before it is used",
                index + 1
            ));
            break;
        }
        first.require(rows.len() == count, || {
            format!("the file ends after {} of {count} atoms", rows.len())
        })?;
        warning = (is_at_end && frames > 0)
            .then(|| "its last line has no end, so its last number may be cut short".into());
        (last, frames) = (Some(Frame { count, comment, rows }), frames + 1);
    }
    let mut input = last.context("the file is empty")?.parse()?;
    input.warnings.extend(warning);
    Ok(input)
}

fn is_true(word: &str) -> bool {
    word.starts_with(['T', 't', '1'])
}

impl Frame<'_> {
    fn parse(&self) -> Result<Input> {
        let (index, mut input) = (self.comment.0, Input::default());
        let (keys, header, Input { system, warnings, .. }) =
            (keys::parse(self.comment.1), Row::new(index, ""), &mut input);
        let values = |name: &'static str| {
            keys.iter().rev().filter(move |(key, _)| key == name).map(|(_, value)| Row::new(index, value))
        };

        let lattice = values("lattice").find(Row::has_number);
        let lattice = lattice.with_context(|| header.error("there is no `Lattice` key, so no box"))?;
        let edges = [lattice.vector(0)?, lattice.vector(3)?, lattice.vector(6)?];
        let sides = orthogonal_sides(edges, warnings).map_err(|cause| header.error(cause))?;
        let is_periodic = values("pbc").all(|pbc| pbc.words.iter().all(|word| is_true(word)));
        header.require(is_periodic, || {
            "`pbc` has an open axis, and only periodic boxes are supported".into()
        })?;
        // This key is also a common name for a note.
        system.low = values("origin").find_map(|origin| origin.vector(0).ok()).unwrap_or_default();
        system.high = [0, 1, 2].map(|k| system.low[k] + sides[k]);
        for (key, usual) in UNHEEDED.split(' ').filter_map(|entry| entry.split_once('=')) {
            let is_usual = |word: &&str| {
                ["lj", "reduced"].contains(word) || word.parse::<f64>().is_ok_and(|x| Ok(x) == usual.parse())
            };
            if values(key).any(|value| !value.words.iter().all(is_usual)) {
                warnings.push(format!("its key `{key}` is not used"));
            }
        }

        let properties = keys
            .iter()
            .rfind(|(key, _)| key == "properties")
            .map_or("species:S:1:pos:R:3", |(_, value)| value);
        let columns = Columns::parse(properties)
            .with_context(|| header.error("`Properties` is not a list of name:type:count"))?;
        self.atoms(columns, values("lj_pairs").next().is_some(), system, warnings)?;
        system.pairs = vec![Coefficients::default(); system.masses.len().pow(2)];
        if let Some(table) = values("lj_pairs").next() {
            read_pairs(&table, system)?;
            if let Some(names) = values("type_names").find(|names| names.words.len() == system.masses.len()) {
                system.species = Vec::from_iter(
                    names.words.iter().map(|&name| if name == write::UNNAMED { "" } else { name }.into()),
                );
            }
            let cutoff = values("lj_cutoff").find_map(|value| value.number(0).ok());
            let shift = values("lj_shift").any(|value| value.words.iter().any(|word| is_true(word)));
            (input.is_ours, input.truncation) = (true, cutoff.map(|cutoff| Truncation { cutoff, shift }));
        }
        Ok(input)
    }

    fn atoms(
        &self,
        mut columns: Columns,
        has_pairs: bool,
        system: &mut System,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let (header, width) = (Row::new(self.comment.0, ""), columns.width);
        let pos = columns
            .take(&["pos", "positions", "position"], 3)
            .with_context(|| header.error("there is no `pos` column"))?;
        let rows = Vec::from_iter(self.rows.iter().map(|&(index, line)| Row::new(index, line)));
        for row in &rows {
            row.require(row.words.len() == width, || {
                format!("expected {width} columns, found {}", row.words.len())
            })?;
        }
        let velocity = columns.take(&["velo", "vel", "velocities", "velocity", "vels", "v"], 3);
        let (momentum, id) = (columns.take(&["momenta", "momentum"], 3), columns.take(&["id"], 1));
        let images = columns.take(&["map_shift"], 3);
        let mask =
            [1, 3].into_iter().find_map(|words| columns.take(&["move_mask"], words).map(|at| at..at + words));
        let sources = Sources {
            species: columns.take(&["species", "element", "symbols"], 1),
            atomic_number: columns.take(&["z", "numbers"], 1),
            kind: columns.take(&["type"], 1),
            mass: columns.take(&["masses", "mass"], 1),
            has_momenta: momentum.is_some(),
            has_pairs,
        };
        let kinds = sources.read(&rows, system, warnings)?;

        let (mut ids, mut disagree, mut is_held_in_part) = (HashSet::with_capacity(self.count), false, false);
        for ((row, kind), number) in rows.iter().zip(kinds).zip(1..) {
            let id = id.map_or(Ok(number), |at| row.integer(at, "an atom id"))?;
            ids.insert(id);
            let (given, momentum) = (
                velocity.map(|at| row.vector(at)).transpose()?,
                momentum.map(|at| row.vector(at)).transpose()?,
            );
            let vel = momentum
                .map(|momentum| momentum.map(|part| part / system.masses[kind as usize]))
                .or(given)
                .unwrap_or_default();
            disagree |= given.is_some_and(|given| {
                (0..3).any(|k| (given[k] - vel[k]).abs() > 1e-6 * vel[k].abs().max(1.0))
            });
            let may_move = &row.words[mask.clone().unwrap_or_default()];
            let is_fixed = !may_move.is_empty() && !may_move.iter().any(|word| is_true(word));
            is_held_in_part |= !is_fixed && !may_move.iter().all(|word| is_true(word));
            let vel = if is_fixed { [0.0; 3] } else { vel };
            let flag = |k: usize| images.map_or(Ok(0), |at| row.integer(at + k, "an image flag"));
            let image = [flag(0)?, flag(1)?, flag(2)?];
            system.atoms.push(Particle { id, kind, pos: row.vector(pos)?, image, vel, is_fixed });
        }
        // ASE repeats them when it repeats a cell.
        if ids.len() < rows.len() {
            system.atoms.iter_mut().zip(1..).for_each(|(atom, number)| atom.id = number);
            warnings.push("its ids are repeated, so the atoms are numbered from 1, in their order".into());
        }
        warnings.extend(
            disagree.then(|| "its velocities and its `momenta` differ, and the momenta are used".into()),
        );
        warnings.extend(
            is_held_in_part.then(|| "atoms that `move_mask` holds on only some axes move on all".into()),
        );
        for (name, words) in columns.left {
            let name_has = |parts: &str| parts.split(' ').any(|part| name.to_lowercase().contains(part));
            // In a mask of what may move, it is a false that holds an atom.
            let nothing =
                if name_has("mask dynamics move free") { ["T", "True", "1"] } else { ["F", "False", "0"] };
            let is_nothing = |word: &&str| {
                nothing.contains(word) || word.parse::<f64>().is_ok_and(|x| Ok(x) == nothing[2].parse())
            };
            let is_harmless = name_has(HARMLESS) && !name_has("ext fix");
            if !is_harmless && !rows.iter().all(|row| row.words[words.clone()].iter().all(is_nothing)) {
                warnings.push(format!("its column `{name}` is not used"));
            }
        }
        Ok(())
    }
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
