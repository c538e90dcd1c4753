//! Works around a fault of NVIDIA's compiler, in CUDA 13.0 at least.
//!
//! It negates a 16-bit number in a 32-bit register, and then takes the result to be in range. For `i16::MIN` it is
//! not, so a later comparison or conversion is wrong. That strikes `neg`, `abs`, and any `sub` whose first operand it
//! finds to be zero. Written in 32 bits and cut to 16, they are compiled rightly, and to as few instructions.

/// Rewrites those instructions in any PTX.
pub(super) fn widen(ptx: &str) -> String {
    ptx.lines().map(|line| widened(line).unwrap_or_else(|| line.to_owned()) + "\n").collect()
}

fn widened(line: &str) -> Option<String> {
    let (opcode, operands) = line.trim().strip_suffix(';')?.split_once(".s16")?;
    let operands = Vec::from_iter(operands.split(',').map(str::trim));
    let (target, sources) = operands.split_first().filter(|_| ["neg", "abs", "sub"].contains(&opcode))?;
    let wide = ["first", "second"].into_iter().zip(sources);
    let loads = String::from_iter(wide.clone().map(|(wide, source)| match source.starts_with('%') {
        true => format!("cvt.s32.s16 {wide}, {source}; "),
        false => format!("mov.b32 {wide}, {source}; "),
    }));
    let sources = Vec::from_iter(wide.map(|(wide, _)| wide)).join(", ");
    Some(format!(
        "\t{{ .reg .b32 first, second; {loads}{opcode}.s32 first, {sources}; cvt.u16.u32 {target}, first; }}"
    ))
}

/// Whether any such instruction is left, because it was not written as expected.
pub(super) fn remaining(ptx: &str) -> Option<&'static str> {
    ["neg.s16", "abs.s16", "sub.s16"].into_iter().find(|opcode| ptx.contains(opcode))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn negations_and_differences_are_done_in_32_bits_and_nothing_else_changes() {
        let wide = widen("\tsub.s16 \t%rs1, -3, %rs2;\n\tadd.s16 %rs1, %rs1, 1;\n\tabs.s16 %rs3, %rs1;\n");
        let lines =
            Vec::from_iter(wide.lines().map(|line| line.trim_start_matches("\t{ .reg .b32 first, second; ")));
        assert_eq!(
            lines,
            [
                "mov.b32 first, -3; cvt.s32.s16 second, %rs2; sub.s32 first, first, second; cvt.u16.u32 %rs1, first; }",
                "\tadd.s16 %rs1, %rs1, 1;",
                "cvt.s32.s16 first, %rs1; abs.s32 first, first; cvt.u16.u32 %rs3, first; }",
            ]
        );
        assert_eq!(remaining(&wide), None);
    }
}
