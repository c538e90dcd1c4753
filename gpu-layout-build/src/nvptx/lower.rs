//! Replaces the instructions that LLVM compiles wrongly for the GPU, or not at all, by calls to `gpu-layout`'s builtins.
//!
//! One that is left is caught later: the audit refuses `frem`, and LLVM reports a cast.

use gpu_layout_abi::builtin_symbol;

/// The passes that inline those calls.
pub(super) const PASSES: &str = "always-inline";

/// The symbols of a builtin for `float` and for `double`.
macro_rules! symbols {
    ($name:ident) => {
        [builtin_symbol!($name, f32), builtin_symbol!($name, f64)]
    };
}

/// The text of a function with its instructions replaced, or `None` if it has no such instruction.
pub(super) fn lower(function: &str) -> Option<String> {
    let may_match =
        function.starts_with("define ") && ["= frem ", "i128"].iter().any(|part| function.contains(part));
    let lines = Vec::from_iter(may_match.then_some(function)?.lines().map(|line| (line, as_call(line))));
    let text = || lines.iter().flat_map(|(line, call)| [call.as_deref().unwrap_or(line), "\n"]).collect();
    lines.iter().any(|(_, call)| call.is_some()).then(text)
}

fn as_call(line: &str) -> Option<String> {
    let (result, instruction) = line.split_once(" = ")?;
    let opcode = instruction.split(' ').next()?;
    if !["frem", "sitofp", "uitofp", "fptosi", "fptoui"].contains(&opcode)
        && !instruction.contains("@llvm.fpto")
    {
        return None;
    }
    let mut words = Vec::from_iter(instruction.split([' ', ',', '(', ')']).filter(|word| !word.is_empty()));
    words.retain(|word| !["tail", "nneg", "noundef"].contains(word));
    let (symbols, float, returned, arguments) = match words[..] {
        ["frem", float, x, y, ..] => (symbols!(rem), float, float, format!("{float} {x}, {float} {y}")),
        ["sitofp", "i128", n, "to", float, ..] => (symbols!(from_i128), float, float, format!("i128 {n}")),
        ["uitofp", "i128", n, "to", float, ..] => (symbols!(from_u128), float, float, format!("i128 {n}")),
        [name, float, x, "to", "i128", ..] | ["call", "i128", name, float, x, ..] => {
            let symbols = if name.contains("fptosi") { symbols!(to_i128) } else { symbols!(to_u128) };
            (symbols, float, "i128", format!("{float} {x}"))
        }
        _ => return None,
    };
    let symbol = symbols[["float", "double"].iter().position(|&name| name == float)?];
    Some(format!("{result} = call {returned} @{symbol}({arguments})"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remainders_and_wide_casts_become_calls() {
        for (instruction, call) in [
            (
                "frem double %1, 0x3FE6666666666666",
                "double @gpu_layout_rem_f64(double %1, double 0x3FE6666666666666)",
            ),
            ("uitofp nneg i128 %n to float", "float @gpu_layout_from_u128_f32(i128 %n)"),
            ("sitofp i128 %n to double", "double @gpu_layout_from_i128_f64(i128 %n)"),
            ("fptoui float %x to i128", "i128 @gpu_layout_to_u128_f32(float %x)"),
            (
                "tail call noundef i128 @llvm.fptosi.sat.i128.f64(double %x) #1",
                "i128 @gpu_layout_to_i128_f64(double %x)",
            ),
        ] {
            let function = |instruction: &str| format!("define void @f() {{\n  %r = {instruction}\n}}\n");
            assert_eq!(lower(&function(instruction)), Some(function(&format!("call {call}"))));
        }
    }

    #[test]
    fn narrower_casts_stay() {
        let function = "define i128 @f() {\n  %a = sitofp i64 %n to float\n  %b = call i64 @llvm.fptosi.sat.i64.f64(double %x)\n}\n";
        assert_eq!(lower(function), None);
    }
}
