//! Gives a panic's report the name of its kernel and the position of its invocation.
//!
//! Each invocation marks its start with an intrinsic. In an entry point that can panic, the marks become moves into
//! registers, which the report reads. A function cannot see those, so it has its own, which say "unknown".

use super::edit::replace_first;
use crate::Result;
use gpu_layout_abi::{bundle::Properties, invocation_intrinsic, invocation_register, kernel_name_symbol};

/// Whether a line of LLVM IR is such a mark.
pub(super) fn is_mark(line: &str) -> bool {
    line.contains("call ") && line.contains(concat!("@", invocation_intrinsic!()))
}

/// The LLVM IR of an entry point without its marks, if it has no report to read them.
pub(super) fn drop_unused_marks(entry: &str) -> Option<String> {
    (!entry.contains(invocation_register!()))
        .then(|| entry.split_inclusive('\n').filter(|line| !is_mark(line)).collect())
}

/// The LLVM IR of an entry point with a move for each mark.
pub(super) fn keep_positions(entry: &str) -> String {
    let as_move = |line: &str| {
        let arguments = line.split_once(concat!("@", invocation_intrinsic!(), "("))?.1;
        let word = arguments.split_once(", ptr")?.0.rsplit(' ').next()?;
        let number = arguments.rsplit_once(", i32 ")?.1.split(')').next()?.rsplit(' ').next()?;
        Some(format!(
            "  call void asm sideeffect \"mov.u32 {}{number}, $0;\", \"r\"(i32 {word}) nounwind willreturn \
             memory(inaccessiblemem: readwrite)\n",
            invocation_register!()
        ))
    };
    entry.split_inclusive('\n').map(|line| as_move(line).unwrap_or_else(|| line.into())).collect()
}

/// The PTX of an entry point or a function, with the registers if it needs them.
pub(super) fn declare_position(function: &str, place: &str) -> Result<String> {
    let register = invocation_register!();
    if !function.contains(register) {
        return Ok(function.into());
    }
    let unknown = String::from_iter((0..6).map(|number| format!("\tmov.u32 {register}{number}, -1;\n")));
    replace_first(function, "\n{\n", &format!("\n{{\n\t.reg .b32 {register}<6>;\n{unknown}"), place)
}

/// The PTX of a module's items, with the kernel's name if they report it.
pub(super) fn define_name(items: String, kernel: Properties) -> String {
    if !items.contains(kernel_name_symbol!()) {
        return items;
    }
    let name = kernel.name.rsplit("::").next().unwrap_or_default();
    text_variable(kernel_name_symbol!(), name)
        + &items.replace(concat!(kernel_name_symbol!(), "_len"), &name.len().to_string())
}

/// The PTX that defines a variable which holds some text.
pub(super) fn text_variable(symbol: &str, text: &str) -> String {
    let bytes = Vec::from_iter(text.bytes().map(|byte| byte.to_string()));
    format!(".global .b8 {symbol}[] = {{{}}};\n", bytes.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MARK: &str = "  %a = tail call noundef i32 @llvm.annotation.i32.p0(i32 noundef %y, ptr null, ptr null, i32 1) #4\n";

    #[test]
    fn a_mark_becomes_a_move_only_where_a_report_reads_it() {
        assert_eq!(drop_unused_marks(&format!("{MARK}  ret void\n")).unwrap(), "  ret void\n");
        assert_eq!(drop_unused_marks(&format!("{MARK}  call void asm \"%gpu_layout_at1\"\n")), None);
        assert!(keep_positions(MARK).contains("\"mov.u32 %gpu_layout_at1, $0;\", \"r\"(i32 %y)"));
    }
}
