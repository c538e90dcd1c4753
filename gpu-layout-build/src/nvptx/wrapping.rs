//! Makes integers wrap as Rust's do, where NVIDIA's compiler (in CUDA 13.0 at least) assumes that they never overflow.
//!
//! It takes the result of `abs` to be positive, which it is not for `MIN`. And it negates a 16-bit number in a 32-bit
//! register, and takes the result to be in range; that strikes `neg`, and any `sub` whose first operand it finds to be
//! zero. A later comparison or conversion is then wrong.
//!
//! A 16-bit minimum or maximum is widened too. On `sm_90` it becomes an instruction on pairs of numbers, which a later
//! comparison with its result is wrongly merged into.

const OPCODES: [&str; 9] =
    ["abs.s16", "neg.s16", "sub.s16", "min.s16", "max.s16", "min.u16", "max.u16", "abs.s32", "abs.s64"];

/// Rewrites those instructions in any PTX. The error is an opcode that was not written as expected.
pub(super) fn rewrite(ptx: &str) -> Result<String, &'static str> {
    let mut text = String::with_capacity(ptx.len());
    for line in ptx.split_inclusive('\n') {
        match OPCODES.into_iter().find(|opcode| line.contains(opcode)) {
            Some(opcode) => text += &replacement(line, opcode).ok_or(opcode)?,
            None => text += line,
        }
    }
    Ok(text)
}

fn replacement(line: &str, opcode: &str) -> Option<String> {
    let operands =
        Vec::from_iter(line.trim().strip_prefix(opcode)?.strip_suffix(';')?.split(',').map(str::trim));
    let ((target, sources), (name, kind)) = (operands.split_first()?, opcode.split_once('.')?);
    let (sign, bits) = kind.split_at(1);
    if bits != "16" {
        let x = sources.first()?;
        return Some(format!(
            "\t{{ .reg .b{bits} minus; neg.s{bits} minus, {x}; max.s{bits} {target}, {x}, minus; }}\n"
        ));
    }
    // Done in 32 bits and cut to 16, these compile rightly, and to as few instructions.
    let wide = ["first", "second"].into_iter().zip(sources);
    let loads = String::from_iter(wide.clone().map(|(wide, source)| match source.starts_with('%') {
        true => format!("cvt.{sign}32.{sign}16 {wide}, {source}; "),
        // LLVM writes a constant as signed, whatever the instruction.
        false if sign == "u" => format!("and.b32 {wide}, {source}, 0xffff; "),
        false => format!("mov.b32 {wide}, {source}; "),
    }));
    let sources = Vec::from_iter(wide.map(|(wide, _)| wide)).join(", ");
    Some(format!(
        "\t{{ .reg .b32 first, second; {loads}{name}.{sign}32 first, {sources}; cvt.u16.u32 {target}, first; }}\n"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unsigned_minimum_is_widened_with_zeros() {
        let expected = "\t{ .reg .b32 first, second; cvt.u32.u16 first, %rs2; and.b32 second, -2, 0xffff; \
                        min.u32 first, first, second; cvt.u16.u32 %rs1, first; }\n";
        assert_eq!(rewrite("\tmin.u16 \t%rs1, %rs2, -2;\n").unwrap(), expected);
    }

    #[test]
    fn only_what_may_overflow_is_rewritten() {
        let text = rewrite("\tsub.s16 \t%rs1, -3, %rs2;\n\tadd.s16 %rs1, %rs1, 1;\n\tabs.s64 %rd3, %rd1;\n")
            .unwrap();
        let expected = [
            "\t{ .reg .b32 first, second; mov.b32 first, -3; cvt.s32.s16 second, %rs2; sub.s32 first, first, second; \
             cvt.u16.u32 %rs1, first; }",
            "\tadd.s16 %rs1, %rs1, 1;",
            "\t{ .reg .b64 minus; neg.s64 minus, %rd1; max.s64 %rd3, %rd1, minus; }",
        ];
        assert_eq!(Vec::from_iter(text.lines()), expected);
    }
}
