//! Warns of kernels that copy a record or a table to the stack, with the line that makes them do it.

mod copies;
mod source;

use super::{
    function::{Function, with_names},
    ir::Module,
};
use crate::{Result, bundle::Kernel};
use gpu_layout_abi::bundle::{Properties, Variant};
use source::Place;
use std::{collections::BTreeMap, path::Path};

const CURE_FOR_RECORD: &str = "Take the record as a `RecordMut<T>` or a `RecordRef<T>`, or look it up with \
                               `View::record`, and index the array in its `fields()`.";
const CURE_FOR_TABLE: &str = "Pass that table in a `GpuVec`, and take it as a `View`.";
const CURE_FOR_CALL: &str =
    "Remove its `#[inline(never)]` or its recursion, or pass it only the fields that it needs.";

/// Gives each slow kernel its warning. `with_lines` builds the IR again with line tables, and is called only if there is
/// such a kernel. `package` is the folder of the user's source.
pub(super) fn warn(
    kernels: &mut [Kernel],
    llvm_ir: &str,
    with_lines: impl FnOnce() -> Result<String>,
    package: &Path,
) {
    if !kernels.iter().any(|kernel| kernel.uses_stack) {
        return;
    }
    let mut found = warnings(kernels, llvm_ir, package);
    // If that build fails, the warnings give the line of the kernel.
    if !found.is_empty()
        && let Ok(llvm_ir) = with_lines()
    {
        found.extend(warnings(kernels, &llvm_ir, package));
    }
    for (index, warning) in found {
        kernels[index].warning = Some(warning);
    }
}

/// The warnings, by the position of their entry point in `kernels`.
fn warnings(kernels: &[Kernel], llvm_ir: &str, package: &Path) -> BTreeMap<usize, String> {
    let module = Module::parse(llvm_ir);
    let warning = |(text, marker): (&str, String)| {
        let Properties { id, name, line, .. } =
            Properties::parse(&marker).filter(|entry| entry.variant == Variant::Columns)?;
        let index = kernels.iter().position(|kernel| kernel.uses_stack && kernel.properties().id == id)?;
        let text = with_names(text, "v");
        let function = Function::parse(&text)?;
        let copied = copies::find(&function)?;
        let located = copied.causes.iter().map(|cause| (cause, source::find(&module, cause, package)));
        let vagueness = |place: &Place| u8::from(place.name.is_none()) + u8::from(place.is_attribute);
        let (cause, place) = located.min_by_key(|(_, place)| place.as_ref().map_or(u8::MAX, vagueness))?;
        let (place, subject) = place.map_or((format!("line {line}"), None), |place| (place.line, place.name));
        let is_call = cause.is_real_call();
        let unnamed = if is_call { "a helper" } else { "an array" };
        let subject = subject.map_or(unnamed.into(), |name| format!("`{name}`"));
        let (cause, cure) = match (is_call, copied.is_parameter) {
            (true, _) => ("is not inlined", CURE_FOR_CALL),
            (_, true) => ("is indexed at run time", CURE_FOR_TABLE),
            _ if cause.is("getelementptr ") && subject != unnamed => {
                ("is indexed at run time", CURE_FOR_RECORD)
            }
            _ => ("cannot be kept in registers", CURE_FOR_RECORD),
        };
        let what = if copied.is_parameter { "parameter" } else { "record" };
        let effect = format!("so each invocation copies the {what} to the stack");
        Some((index, format!("kernel `{name}` is slow at {place}: {subject} {cause}, {effect}. {cure}")))
    };
    module.entries().filter_map(warning).collect()
}
