//! Keeps `to_bits` and `from_bits` between two conversions, where NVIDIA's compiler (in CUDA 13.0 at least) drops them.
//!
//! It folds a chain of conversions that starts at a choice between 1 and 0, without checking that each reads the type
//! that the last one wrote. So `(flag as u8 as f32).to_bits() as u64` becomes 1. A `lop3` that only copies ends the
//! chain, and is itself removed later.

use super::ptx::Statement;
use std::collections::HashMap;

/// Puts such a copy before each conversion that reads a float as an integer, or an integer as a float.
pub(super) fn separate(ptx: &str) -> String {
    let mut text = String::with_capacity(ptx.len());
    for function in ptx.split_inclusive("\n}\n") {
        let holds_float = kinds(function);
        let reinterprets = |Statement { opcode, sources, .. }: &Statement| {
            opcode.starts_with("cvt.")
                && holds_float.get(sources[0]).is_some_and(|&float| float != has_float(opcode, 0))
        };
        for line in function.split_inclusive('\n') {
            match statement(line).filter(reinterprets) {
                Some(cast) => text += &through_copy(&cast),
                None => text += line,
            }
        }
    }
    text
}

/// For each register that may be part of a chain, whether it holds a float.
fn kinds(function: &str) -> HashMap<&str, bool> {
    let mut kinds = HashMap::new();
    for Statement { opcode, targets, sources } in function.lines().filter_map(statement) {
        let kind = match opcode.split('.').next() {
            Some("cvt") => Some(has_float(opcode, 1)),
            Some("selp") if !sources[0].starts_with('%') => Some(has_float(opcode, 0)),
            Some("mov") => kinds.get(sources[0]).copied(),
            _ => None,
        };
        kinds.extend(kind.map(|kind| (targets, kind)));
    }
    kinds
}

fn through_copy(Statement { opcode, targets, sources }: &Statement) -> String {
    let source = sources[0];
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
    format!("\t{{ {copy} {opcode} {targets}, bits; }}\n")
}

/// The statement on a line, unless it has a predicate or opens a block, which a rewritten line would lose.
fn statement(line: &str) -> Option<Statement<'_>> {
    Statement::parse(line.trim().strip_suffix(';').filter(|text| !text.starts_with(['@', '{']))?)
}

/// Whether a type in an opcode is a float. They are counted from the end, so a conversion reads 0 and writes 1.
fn has_float(opcode: &str, position: usize) -> bool {
    opcode.rsplit('.').nth(position).is_some_and(|name| name.starts_with('f'))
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
