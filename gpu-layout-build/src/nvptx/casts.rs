//! Keeps `to_bits` and `from_bits` between two conversions, where NVIDIA's compiler (in CUDA 13.0 at least) drops them.
//!
//! It folds a chain of conversions that starts at a choice between 1 and 0, without checking that each reads the type
//! that the last one wrote. So `(flag as u8 as f32).to_bits() as u64` becomes 1. A `lop3` that only copies ends the
//! chain, and is itself removed later.

use std::collections::HashMap;

/// Puts such a copy before each conversion that reads a float as an integer, or an integer as a float.
pub(super) fn separate(ptx: &str) -> String {
    let mut text = String::with_capacity(ptx.len());
    for function in ptx.split_inclusive("\n}\n") {
        let holds_float = kinds(function);
        for line in function.split_inclusive('\n') {
            match Instruction::parse(line) {
                Some(cast @ Instruction { name: "cvt", .. })
                    if holds_float.get(cast.source).is_some_and(|&float| float != cast.has_float(0)) =>
                {
                    text += &through_copy(&cast)
                }
                _ => text += line,
            }
        }
    }
    text
}

/// For each register that may be part of a chain, whether it holds a float.
fn kinds(function: &str) -> HashMap<&str, bool> {
    let mut kinds = HashMap::new();
    for instruction in function.lines().filter_map(Instruction::parse) {
        let kind = match instruction.name {
            "cvt" => Some(instruction.has_float(1)),
            "selp" if !instruction.source.starts_with('%') => Some(instruction.has_float(0)),
            "mov" => kinds.get(instruction.source).copied(),
            _ => None,
        };
        kinds.extend(kind.map(|kind| (instruction.target, kind)));
    }
    kinds
}

fn through_copy(Instruction { opcode, target, source, .. }: &Instruction) -> String {
    let copy = match source.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "%rd" | "%fd" => format!(
            ".reg .b64 bits; .reg .b32 low, high; mov.b64 {{low, high}}, {source}; lop3.b32 low, low, 0, 0, 0xf0; \
             mov.b64 bits, {{low, high}};"
        ),
        "%rs" => format!(
            ".reg .b16 bits; .reg .b32 both; mov.b32 both, {{{source}, {source}}}; lop3.b32 both, both, 0, 0, 0xf0; \
             cvt.u16.u32 bits, both;"
        ),
        _ => format!(".reg .b32 bits; lop3.b32 bits, {source}, 0, 0, 0xf0;"),
    };
    format!("\t{{ {copy} {opcode} {target}, bits; }}\n")
}

/// An instruction with a result, on a line of its own.
struct Instruction<'a> {
    /// The opcode up to its first dot.
    name: &'a str,
    opcode: &'a str,
    target: &'a str,
    /// The first of its sources.
    source: &'a str,
}

impl<'a> Instruction<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (opcode, operands) = line.trim().strip_suffix(';')?.split_once(char::is_whitespace)?;
        let mut operands = operands.split(',').map(str::trim);
        Some(Self {
            name: opcode.split_once('.')?.0,
            opcode,
            target: operands.next()?,
            source: operands.next()?,
        })
    }

    /// Whether a type in the opcode is a float. They are counted from the end, so a conversion reads 0 and writes 1.
    fn has_float(&self, position: usize) -> bool {
        self.opcode.rsplit('.').nth(position).is_some_and(|name| name.starts_with('f'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLAG: &str = "\tselp.b32 \t%r1, 1, 0, %p1;\n\tcvt.rn.f32.u32 \t%r2, %r1;\n";

    #[test]
    fn a_conversion_of_the_other_kinds_bits_reads_a_copy() {
        let copy = "\t{ .reg .b32 bits; lop3.b32 bits, %r2, 0, 0, 0xf0; cvt.u64.u32 %rd1, bits; }\n";
        assert_eq!(separate(&format!("{FLAG}\tcvt.u64.u32 \t%rd1, %r2;\n")), format!("{FLAG}{copy}"));
        for tail in [
            "\tcvt.f64.f32 %rd1, %r1;\n",
            "\tmov.b32 %r3, %r2;\n\tcvt.rn.f32.s32 %r4, %r3;\n",
            "\tcvt.u64.u32 %rd1, %r1;\n\tcvt.rzi.u64.f64 %rd2, %rd1;\n",
        ] {
            assert_eq!(separate(&format!("{FLAG}{tail}")).matches("lop3").count(), 1, "{tail}");
        }
    }

    #[test]
    fn other_conversions_stay() {
        for tail in [
            "\tcvt.f64.f32 %rd1, %r2;\n",
            "\tld.b32 %r3, [%rd1];\n\tcvt.u64.u32 %rd2, %r3;\n",
            "}\n\tcvt.u64.u32 %rd1, %r2;\n",
        ] {
            assert_eq!(separate(&format!("{FLAG}{tail}")), format!("{FLAG}{tail}"));
        }
    }
}
