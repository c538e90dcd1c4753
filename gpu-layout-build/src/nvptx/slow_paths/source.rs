//! Finds an instruction's place in the user's source, from LLVM's line tables.

use crate::nvptx::{
    function::Instruction,
    ir::Module,
    lines::{calls_in, number},
};
use std::{fs, path::Path};

pub(super) struct Place {
    /// It is written as `file:line`.
    pub line: String,
    /// The array that is indexed there, or the function that is called.
    pub name: Option<String>,
    /// The library's own code has the place of `#[kernel]`.
    pub is_attribute: bool,
}

/// Returns the innermost of an instruction's inlined calls that lies in the folder `package`.
pub(super) fn find(module: &Module, instruction: &Instruction, package: &Path) -> Option<Place> {
    calls_in(module, instruction.text, package).find_map(|(call, path)| {
        let (shown, line) = (path.strip_prefix(package).ok()?, number(call, "line: ")?);
        let source = fs::read_to_string(&path).ok()?;
        let text = source.lines().nth(line.checked_sub(1)?)?;
        let start = text.char_indices().nth(number(call, "column: ").unwrap_or(1).saturating_sub(1))?.0;
        let opening = if instruction.is_real_call() { '(' } else { '[' };
        let is_computed = instruction.is("getelementptr ");
        let name = [start, 0].into_iter().find_map(|start| name_before(text, start, opening, is_computed));
        Some(Place {
            line: format!("{}:{line}", shown.display()),
            name: name.map(String::from),
            is_attribute: text.trim_start().starts_with("#["),
        })
    })
}

/// The path of fields before the first bracket from `start` on. If the index `is_computed`, literal ones are passed over.
fn name_before(line: &str, start: usize, opening: char, is_computed: bool) -> Option<&str> {
    line[start..].match_indices(opening).find_map(|(at, _)| {
        let (before, after) = line.split_at(start + at);
        let is_literal = is_computed && after[1..].split(']').next()?.parse::<usize>().is_ok();
        let name = before
            .rsplit(|c: char| !c.is_alphanumeric() && !"_.:".contains(c))
            .next()?
            .trim_start_matches('.');
        (!is_literal && !name.is_empty()).then_some(name)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_name_is_that_of_the_first_array_with_a_computed_index() {
        for (line, name) in [
            ("p.größe[k] += q.b[k];", Some("p.größe")),
            ("out[0] = all.at(j).f[q];", Some("f")),
            ("#[kernel]", None),
        ] {
            assert_eq!(super::name_before(line, 0, '[', true), name);
        }
    }
}
