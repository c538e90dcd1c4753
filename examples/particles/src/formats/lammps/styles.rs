//! The atom styles and pair styles that come to plain Lennard-Jones atoms.

use super::notes;
use crate::formats::row::Row;
use anyhow::{Result, bail};

/// The other styles of atoms that LAMMPS has. Any other note after `Atoms` is a mere comment.
const UNSUPPORTED: &str = "amoeba apip body bpm dielectric dipole dpd edpd electron ellipsoid hybrid line mdpd oxdna peri rheo smd \
    sph sphere spin tdpd template tri wavepacket";

/// Where the values are in a row of `Atoms`. Three image flags may follow the position.
#[derive(Clone, Copy)]
pub struct AtomStyle {
    pub kind: usize,
    pub charge: Option<usize>,
    pub pos: usize,
}

impl AtomStyle {
    const ATOMIC: Self = Self { kind: 1, charge: None, pos: 2 };
    const CHARGE: Self = Self { kind: 1, charge: Some(2), pos: 3 };
    const MOLECULAR: Self = Self { kind: 2, charge: None, pos: 3 };
    const FULL: Self = Self { kind: 2, charge: Some(3), pos: 4 };

    /// Takes the style that the section's heading or the file's title notes, or else the one that the rows fit. `is_kind` tells whether a column holds a type.
    pub fn of(
        of_file: &str,
        title: &Row,
        rows: &[Row],
        is_kind: impl Fn(&Row, usize) -> bool,
    ) -> Result<Self> {
        let in_title = || notes::words(of_file).into_iter().skip_while(|word| word != "atom_style").nth(1);
        let noted = Some(note(title)).filter(|note| !note.is_empty()).or_else(in_title).unwrap_or_default();
        let has_kinds_in = |column| rows.iter().all(|row| is_kind(row, column));
        Ok(match (noted.split('/').next().unwrap_or_default(), rows.first().map_or(0, |row| row.words.len())) {
            ("atomic", _) => Self::ATOMIC,
            ("charge", _) => Self::CHARGE,
            ("bond" | "angle" | "molecular", _) => Self::MOLECULAR,
            ("full", _) => Self::FULL,
            (style, _) if UNSUPPORTED.split(' ').any(|other| other == style) => {
                bail!(title.error(format!("`Atoms` is in style `{noted}`, and only atoms that are plain points are supported")))
            }
            (_, 7 | 10) => Self::FULL,
            (_, 6 | 9) if !has_kinds_in(2) => Self::CHARGE,
            (_, 6 | 9) if !has_kinds_in(1) => Self::MOLECULAR,
            (_, 6 | 9) => bail!(title.error(
                "the third column of `Atoms` may be a charge or a type; write `Atoms # charge` or `Atoms # molecular`"
            )),
            _ => Self::ATOMIC,
        })
    }
}

/// The style of the potential. Under `hybrid`, each row names its own.
pub const PLAIN: &str = "lj/cut";

/// Returns how many cutoffs a row of coefficients may have. A Coulomb term does nothing, since no atom may have a charge.
pub fn pair_cutoffs(title: &Row, rows: &[Row], warnings: &mut Vec<String>) -> Result<usize> {
    let (noted, name, words) = (note(title), title.words.join(" "), notes::words(title.comment));
    if let Some(word) =
        words.iter().find(|word| ["arithmetic", "sixthpower", "shift", "tail"].contains(&&***word))
    {
        warnings.push(format!("the note after `{name}` says `{word}`, which is not used"));
    }
    let is_accelerated = |(_, suffix): &(&str, &str)| ["opt", "omp", "gpu", "kk", "intel"].contains(suffix);
    let has_word = |sought: &[&str]| words.iter().any(|word| sought.contains(&&**word));
    match noted.rsplit_once('/').filter(is_accelerated).map_or(&*noted, |(style, _)| style) {
        "" | "lj" | PLAIN | "lennard-jones" | "epsilon" | "eps" => Ok(1),
        "type" if has_word(&["epsilon", "eps"]) => Ok(1),
        // mbuild gives the formula.
        formula if formula.starts_with("4*epsilon") && has_word(&["12"]) => Ok(1),
        "hybrid" if rows.iter().all(|row| row.without(PLAIN).words.len() < row.words.len()) => Ok(1),
        style
            if style
                .strip_prefix("lj/cut/coul/")
                .is_some_and(|kind| ["cut", "long", "debye", "dsf", "wolf", "msm"].contains(&kind)) =>
        {
            Ok(2)
        }
        _ => Err(title.error(format!("`{name}` is in style `{noted}`, and only `{PLAIN}` is supported"))),
    }
}

/// LAMMPS notes a style after a section's title. mbuild puts `modified` before that of `PairIJ Coeffs`.
fn note(title: &Row) -> String {
    let mut words =
        title.comment.split([' ', '\t', ',']).filter(|word| !word.is_empty()).map(str::to_lowercase);
    words.find(|word| word != "modified").unwrap_or_default()
}
