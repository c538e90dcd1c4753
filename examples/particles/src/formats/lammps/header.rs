//! The lines of a data file before its first section.

use crate::{
    formats::{orthogonal_sides, row::Row},
    system::{MAX_ATOMS, MAX_KINDS},
};
use anyhow::{Result, bail, ensure};

/// What a header may count, and this program cannot simulate.
const UNSUPPORTED: [&str; 9] =
    ["bonds", "angles", "dihedrals", "impropers", "crossterms", "ellipsoids", "lines", "triangles", "bodies"];

#[derive(Default)]
pub struct Header {
    pub count: usize,
    pub kinds: usize,
    pub low: [f64; 3],
    pub high: [f64; 3],
}

impl Header {
    pub fn read<'a>(rows: impl Iterator<Item = Row<'a>>, warnings: &mut Vec<String>) -> Result<Self> {
        let (mut header, mut edges, mut is_given, mut skewed) =
            (Self::default(), [[0.0; 3]; 3], [false; 3], None);
        let mut is_general = false;
        for row in rows {
            let numbers = row.words.iter().take_while(|word| word.parse::<f64>().is_ok()).count();
            let count = |what: &str, limit: usize| {
                let count: usize = row.integer(0, "a count")?;
                row.require(count <= limit, || format!("{count} {what} are past the limit of {limit}"))
                    .map(|()| count)
            };
            match (numbers, &*row.words[numbers..].join(" ").to_lowercase()) {
                (1, "atoms") => header.count = count("atoms", MAX_ATOMS)?,
                (1, "atom types") => header.kinds = count("atom types", MAX_KINDS)?,
                (2, keyword @ ("xlo xhi" | "ylo yhi" | "zlo zhi")) => {
                    let (axis, low, high) =
                        (usize::from(keyword.as_bytes()[0] - b'x'), row.number(0)?, row.number(1)?);
                    row.require(low < high, || format!("the box runs from {low} down to {high}"))?;
                    (header.low[axis], header.high[axis], edges[axis][axis], is_given[axis]) =
                        (low, high, high - low, true);
                }
                (3, "xy xz yz") => {
                    [edges[1][0], edges[2][0], edges[2][1]] = row.vector(0)?;
                    skewed = Some(row);
                }
                (3, keyword @ ("avec" | "bvec" | "cvec")) => {
                    let axis = usize::from(keyword.as_bytes()[0] - b'a');
                    (edges[axis], is_given[axis], is_general) = (row.vector(0)?, true, true);
                    skewed = Some(row);
                }
                (3, "abc origin") => (header.low, is_general) = (row.vector(0)?, true),
                (1, _) if row.words[0] == "0" => {}
                (1, what) if UNSUPPORTED.contains(&what) => {
                    bail!(row.error(format!("it has {} {what}, and {what} are not supported", row.words[0])))
                }
                // These only make room, as in `2 bond types`.
                (1, what) if what.starts_with("extra ") || what.ends_with(" types") => {}
                _ => bail!(row.error(format!(
                    "`{}` is not a header line of a data file for plain atoms",
                    row.words.join(" ")
                ))),
            }
        }
        ensure!(
            header.count > 0,
            "the header has no `N atoms` line with N above 0; the first line is a title, and is skipped"
        );
        ensure!(header.kinds > 0, "the header has no `N atom types` line with N above 0");
        if let Some(axis) = (0..3).find(|&axis| !is_given[axis]) {
            let lines = if is_general { ["avec", "bvec", "cvec"] } else { ["xlo xhi", "ylo yhi", "zlo zhi"] };
            bail!("the header has no `{}` line", lines[axis]);
        }
        if let Some(row) = skewed {
            let sides = orthogonal_sides(edges, warnings).map_err(|cause| row.error(cause))?;
            if is_general {
                header.high = [0, 1, 2].map(|k| header.low[k] + sides[k]);
            }
        }
        Ok(header)
    }
}
