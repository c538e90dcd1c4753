//! The changes that the GPU build makes to its copy of `core`'s source.

use super::edit::{expect, replace_all, unexpected};
use crate::Result;
use gpu_layout_abi::out_of_bounds_symbol;

type Edit = fn(&str, &str) -> Result<String>;

/// Each file, from the root of the library's source, with its edit.
pub(super) const EDITS: [(&str, Edit); 10] = [
    ("core/src/sync/atomic.rs", keep_atomics_as_calls),
    ("core/src/panicking.rs", |text, place| report_bounds(&inline_panic_helpers(text, place)?, place)),
    ("core/src/cell.rs", inline_panic_helpers),
    ("core/src/num/mod.rs", inline_panic_helpers),
    ("core/src/option.rs", inline_panic_helpers),
    ("core/src/result.rs", inline_panic_helpers),
    ("core/src/slice/index.rs", inline_panic_helpers),
    ("core/src/slice/mod.rs", inline_panic_helpers),
    ("core/src/slice/sort/shared/smallsort.rs", inline_panic_helpers),
    ("core/src/str/mod.rs", inline_panic_helpers),
];

/// The audit refuses `core`'s atomics, so it has to see them. Inlined, an atomic on the stack would turn into a
/// register, through which one thread's value could reach the code between a team's phases, and split a barrier.
fn keep_atomics_as_calls(text: &str, place: &str) -> Result<String> {
    const OPERATION: &str = "intrinsics::atomic_";
    const NEVER: &str = "#[inline(never)]";
    let text = replace_all(text, "#[inline]", NEVER, place)?;
    expect(&text, OPERATION, place)?;
    if let Some(item) = text.split("\n}\n").find(|item| item.contains(OPERATION) && !item.contains(NEVER)) {
        let signature = item.lines().find(|line| line.contains("fn ") && !line.starts_with('/'));
        return Err(unexpected(&format!("`{}` in {place}", signature.unwrap_or(item)), "#[inline]"));
    }
    Ok(text)
}

/// If they stay calls, the helpers take the address of whatever a panic's message mentions. That puts the whole record on the
/// stack, and links in all of `core::fmt`.
fn inline_panic_helpers(text: &str, place: &str) -> Result<String> {
    replace_all(text, "inline(never)", "inline(always)", place)
}

/// A GPU formats no message, so the index and the length go to the runtime as numbers.
fn report_bounds(text: &str, place: &str) -> Result<String> {
    const START: &str = "fn panic_bounds_check(index: usize, len: usize) -> ! {";
    let name = out_of_bounds_symbol!();
    let call = format!(
        "unsafe extern \"Rust\" {{ safe fn {name}(index: usize, len: usize, at: &Location<'_>) -> !; }} \
         {name}(index, len, Location::caller());"
    );
    replace_all(text, START, &format!("{START} {call}"), place)
}

#[cfg(test)]
mod tests {
    use super::{super::edit::assert_lacks, *};

    const ADD: &str = "#[inline]\nfn add() {\n    intrinsics::atomic_xadd()\n}\n";

    #[test]
    fn every_edit_fails_without_its_text() {
        for (file, edit) in EDITS {
            let message = edit("fn other() {}\n", file).unwrap_err().to_string();
            assert!(message.contains(&format!("{file} lacks `")), "{message}");
        }
    }

    #[test]
    fn one_atomic_operation_that_could_be_inlined_is_enough_to_fail() {
        assert!(keep_atomics_as_calls(ADD, "").unwrap().starts_with("#[inline(never)]\nfn add"));
        let forced = ADD.replace("#[inline]", "#[inline(always)]");
        assert_lacks(keep_atomics_as_calls(&format!("{ADD}{forced}"), ""), "#[inline]");
        assert_lacks(keep_atomics_as_calls(&ADD.replace("atomic_", "renamed_"), ""), "intrinsics::atomic_");
    }
}
