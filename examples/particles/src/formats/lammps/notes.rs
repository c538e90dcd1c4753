//! What the title and the comments of a data file say.

use crate::formats::Truncation;

/// LAMMPS's styles of units, besides the reduced ones.
const STYLES: [&str; 7] = ["real", "metal", "si", "cgs", "electron", "micro", "nano"];

const UNITS: [&str; 7] = ["kcal", "kj", "ev", "angstrom", "angstroms", "amu", "nm"];

/// The words of a text in lower case. A number is one word.
pub fn words(text: &str) -> Vec<String> {
    let words = text
        .split(|letter: char| !letter.is_alphanumeric() && !"._-".contains(letter))
        .map(|word| word.trim_end_matches('.'));
    Vec::from_iter(words.filter(|word| !word.is_empty()).map(str::to_lowercase))
}

/// The units that a text names, as in `units = real` or `epsilon (kcal/mol)`, unless they are reduced ones.
pub fn units_in(text: &str) -> Option<String> {
    let words = words(text);
    let is_named =
        |style: &&str| words.windows(2).any(|pair| pair == ["units", style] || pair == [style, "units"]);
    let style = STYLES.into_iter().find(is_named).map(|style| format!("`units {style}`"));
    style.or_else(|| {
        words.iter().find(|word| UNITS.contains(&&***word)).map(|unit| format!("the unit `{unit}`"))
    })
}

/// Whether this program wrote a title, and how the run ended the potential, if it says so.
pub fn ours(title: &str) -> (bool, Option<Truncation>) {
    let words = words(title);
    let is_ours = words.windows(3).any(|three| three == ["written", "by", "particles"]);
    let after = |key: &str| words.iter().skip_while(|&word| word != key).nth(1).filter(|_| is_ours);
    let truncation =
        || Some(Truncation { cutoff: after("cutoff")?.parse().ok()?, shift: after("shift")?.parse().ok()? });
    (is_ours, truncation())
}
