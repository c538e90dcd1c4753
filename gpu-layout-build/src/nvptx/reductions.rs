//! Turns an atomic operation whose result is unused into a reduction, which does not wait for an answer.
//!
//! NVIDIA's compiler does that itself, but not in a kernel with a fence, and reporting a panic needs one.

use super::ptx::repeated_registers;

const OPERATIONS: [&str; 6] = ["add.", "min.", "max.", "and.", "or.", "xor."];

/// Rewrites the text of one function.
pub(super) fn use_reductions(function: &str) -> String {
    const ATOM: &str = "atom.relaxed.gpu.";
    if !function.contains(ATOM) {
        return function.into();
    }
    let used = repeated_registers(function);
    let reduction = |line: &str| {
        let (operation, operands) = line.trim_start().strip_prefix(ATOM)?.split_once(' ')?;
        let (result, operands) = operands.split_once(',')?;
        let can_be =
            OPERATIONS.iter().any(|name| operation.starts_with(name)) && !used.contains(result.trim());
        can_be.then(|| format!("\tred.relaxed.gpu.{operation}{operands}"))
    };
    function.split_inclusive('\n').map(|line| reduction(line).unwrap_or_else(|| line.into())).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_an_unused_result_of_an_operation_that_has_a_reduction_goes() {
        let kept = "\tatom.relaxed.gpu.exch.b32 %r2, [%rd1], 1;\n\tatom.relaxed.gpu.add.u32 %r3, [%rd1], 1;\n\tmov.b32 %r11, %r3;\n";
        let function = format!("\tatom.relaxed.gpu.add.f32 %r1, [%rd1], %r9;\n{kept}");
        assert_eq!(
            super::use_reductions(&function),
            format!("\tred.relaxed.gpu.add.f32 [%rd1], %r9;\n{kept}")
        );
    }
}
