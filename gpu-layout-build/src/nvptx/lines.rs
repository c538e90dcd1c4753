//! Reads LLVM's line tables, in which each instruction has a chain of inlined calls.

use super::ir::{Module, unescape};
use std::{
    collections::HashMap,
    iter,
    path::{Path, PathBuf},
};

/// What comes before the number of an instruction's innermost call.
const PLACE: &str = ", !dbg !";

pub(super) fn number(text: &str, field: &str) -> Option<usize> {
    text.split_once(field)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The node of metadata and the file of each of an instruction's calls that lie in the folder `package`, innermost first.
pub(super) fn calls_in<'a>(
    module: &Module<'a>,
    instruction: &str,
    package: &Path,
) -> impl Iterator<Item = (&'a str, PathBuf)> {
    let node = |text: &str, field: &str| module.metadata(number(text, field)?);
    iter::successors(node(instruction, PLACE), move |call| node(call, "inlinedAt: !")).filter_map(
        move |call| {
            let file = node(node(call, "scope: !")?, "file: !")?;
            let quoted = |field: &str| Some(unescape(file.split_once(field)?.1.split('"').next()?));
            let path = Path::new(&quoted("directory: \"")?).join(quoted("filename: \"")?);
            path.starts_with(package).then_some((call, path))
        },
    )
}

/// Gives each instruction the line of the package that it was inlined into. Otherwise every load would have one line of `core`.
pub(super) fn attribute_to(package: &Path, llvm_ir: &str) -> String {
    let (module, mut known) = (Module::parse(llvm_ir), HashMap::new());
    let mut text = String::with_capacity(llvm_ir.len());
    for line in llvm_ir.split_inclusive('\n') {
        let moved = number(line, PLACE).filter(|_| line.starts_with(' ')).and_then(|old| {
            let new = (*known
                .entry(old)
                .or_insert_with(|| number(calls_in(&module, line, package).next()?.0, "!")))?;
            Some(line.replacen(&format!("{PLACE}{old}"), &format!("{PLACE}{new}"), 1))
        });
        text += moved.as_deref().unwrap_or(line);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instruction_moves_to_the_innermost_line_of_the_package_if_it_has_one() {
        let module = |first: usize| {
            format!(
                "define void @f() {{\n  load, !dbg !{first}, !range !1\n  store, !dbg !7\n}}\n\
                 !1 = !DIFile(filename: \"ptr.rs\", directory: \"/core\")\n!2 = !DIFile(filename: \"src/a.rs\", directory: \"/own\")\n\
                 !3 = !DISubprogram(file: !1)\n!4 = !DISubprogram(file: !2)\n!5 = !DILocation(scope: !3, inlinedAt: !6)\n\
                 !6 = !DILocation(scope: !4, inlinedAt: !7)\n!7 = !DILocation(scope: !3)\n"
            )
        };
        assert_eq!(attribute_to(Path::new("/own"), &module(5)), module(6));
    }
}
