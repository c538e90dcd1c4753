//! Keeps the bits of a NaN whose sign is changed. Rust's `-x` and `x.abs()` touch the sign bit alone, but PTX's `neg` and `abs`
//! may return any NaN. They cost nothing as operands of arithmetic, so they are replaced only where the bits can be seen.

use super::ptx::{Statement, registers};
use std::collections::{HashMap, HashSet};

/// Each instruction, and the one that does the same to a number and keeps the rest of a NaN.
const EXACT: [(&str, &str, &str); 4] = [
    ("neg.f32", "xor.b32", "0x80000000"),
    ("abs.f32", "and.b32", "0x7fffffff"),
    ("neg.f64", "xor.b64", "0x8000000000000000"),
    ("abs.f64", "and.b64", "0x7fffffffffffffff"),
];

/// Edits the PTX of one function.
pub(super) fn keep_nan_bits(function: &str) -> String {
    if !EXACT.iter().any(|(opcode, ..)| function.contains(opcode)) {
        return function.into();
    }
    let seen = registers_seen_as_bits(function);
    let edit = |line: &str| {
        let Statement { opcode, targets, sources } = Statement::parse(line.split_once(';')?.0)?;
        let (_, exact, mask) = EXACT.iter().find(|each| each.0 == opcode && seen.contains(targets))?;
        Some(format!("{}{exact} \t{targets}, {}, {mask};\n", line.split_once(opcode)?.0, sources[0]))
    };
    function.split_inclusive('\n').map(|line| edit(line).unwrap_or_else(|| line.into())).collect()
}

/// The registers whose values, perhaps after being copied, reach something other than floating-point arithmetic or a comparison.
fn registers_seen_as_bits(function: &str) -> HashSet<&str> {
    let (mut pending, mut copied_from) = (Vec::new(), HashMap::<_, Vec<&str>>::new());
    for (text, _) in function.lines().filter_map(|line| line.split_once(';')) {
        let Some(Statement { opcode, targets, sources }) = Statement::parse(text) else {
            pending.extend(registers(text));
            continue;
        };
        let sources = sources.into_iter().flat_map(registers);
        match opcode.split('.').next() {
            Some("mov" | "selp" | "neg" | "abs" | "copysign") => {
                let sources = Vec::from_iter(sources);
                registers(targets).for_each(|target| copied_from.entry(target).or_default().extend(&sources));
            }
            _ if opcode.ends_with(".f32") || opcode.ends_with(".f64") => {}
            _ => pending.extend(sources),
        }
    }
    let mut seen = HashSet::new();
    while let Some(register) = pending.pop() {
        if seen.insert(register) {
            pending.extend(copied_from.get(register).into_iter().flatten());
        }
    }
    seen
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sign_is_changed_exactly_where_the_bits_can_be_seen() {
        let stored =
            "\tneg.f32 \t%r1, %r0;\n\tselp.f32 \t%r2, %r1, %r0, %p1;\n\tst.global.b32 [%rd1], %r2;\n";
        assert_eq!(
            keep_nan_bits(stored),
            stored.replace("neg.f32 \t%r1, %r0", "xor.b32 \t%r1, %r0, 0x80000000")
        );
        let shifted = "\tabs.f64 \t%rd1, %rd0;\n\tshr.u64 \t%rd2, %rd1, 3;\n";
        assert!(keep_nan_bits(shifted).starts_with("\tand.b64 \t%rd1, %rd0, 0x7fffffffffffffff;\n"));
        let added = "\tneg.f32 \t%r1, %r0;\n\tadd.rn.f32 \t%r2, %r1, %r3;\n\tst.global.b32 [%rd1], %r2;\n";
        assert_eq!(keep_nan_bits(added), added);
    }
}
