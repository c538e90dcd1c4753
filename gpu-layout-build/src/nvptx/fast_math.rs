//! The kernel option `fast_math`, which lets NVIDIA's compiler fuse and approximate as `nvcc --use_fast_math` does.

use gpu_layout_abi::{fast_math_mark, names::FAST_MATH_REGISTER};

/// An addition or a multiplication may be fused only if it names no way of rounding.
const RELAXED: [(&str, &str); 9] = [
    ("\tadd.rn.f32", "\tadd.f32"),
    ("\tsub.rn.f32", "\tsub.f32"),
    ("\tmul.rn.f32", "\tmul.f32"),
    ("\tadd.rn.f64", "\tadd.f64"),
    ("\tsub.rn.f64", "\tsub.f64"),
    ("\tmul.rn.f64", "\tmul.f64"),
    ("\tdiv.rn.f32", "\tdiv.approx.ftz.f32"),
    ("\trcp.rn.f32", "\trcp.approx.ftz.f32"),
    ("\tsqrt.rn.f32", "\tsqrt.approx.ftz.f32"),
];

/// Rewrites the text of an entry point and of the functions that it calls.
pub(super) fn apply(code: &str) -> String {
    if !code.contains(fast_math_mark!()) {
        return code.replace(FAST_MATH_REGISTER, "0");
    }
    RELAXED
        .iter()
        .fold(code.replace(FAST_MATH_REGISTER, "1"), |code, (exact, fast)| code.replace(exact, fast))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_marked_kernel_loses_its_rounding() {
        let code = "\tmov.u32 %r1, %envreg31;\n\tmul.rn.f32 %r2;\n\tdiv.rn.f64 %rd1;\n";
        assert_eq!(apply(code), code.replace("%envreg31", "0"));
        let fast = apply(&[fast_math_mark!(), code].concat());
        assert!(fast.ends_with("\tmov.u32 %r1, 1;\n\tmul.f32 %r2;\n\tdiv.rn.f64 %rd1;\n"), "{fast}");
    }
}
