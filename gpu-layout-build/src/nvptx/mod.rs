//! All that is particular to NVIDIA's GPUs: the compiler's flags, `core`, and what reads or edits LLVM IR and PTX.

mod audit;
mod core_edits;
mod edit;
mod entry;
mod ptx;
mod spaces;
mod sysroot;

pub(crate) use entry::split;

use crate::{Result, cargo::nested::Target, compiler::Compiler};
use gpu_layout_abi::names::INTRINSIC_ABI_CFG;
use std::path::Path;

const TARGET: &str = "nvptx64-nvidia-cuda";

/// Flags for everything compiled for the GPU.
const CODEGEN_FLAGS: [&str; 2] = ["-Ctarget-cpu=sm_75", "-Ctarget-feature=+ptx70"];

/// Every crate becomes `no_std`, may define entry points, and is inlined whole into them: a record passed to
/// a real call would have to live on the stack. Loops are unrolled about as far as `nvcc` does.
const CRATE_FLAGS: [&str; 6] = [
    "-Cllvm-args=-unroll-partial-threshold=700",
    "-Zcross-crate-inline-threshold=always",
    "-Zcrate-attr=no_std",
    "-Zcrate-attr=feature(abi_ptx,asm_experimental_arch)",
    "-Cllvm-args=-force-attribute=alwaysinline",
    "--cap-lints=warn",
];

/// Builds `core` in `cache` if it is not there yet, and says how to compile crates against it.
pub(crate) fn target(compiler: &Compiler, cache: &Path) -> Result<Target> {
    let mut flags = Vec::from_iter(CODEGEN_FLAGS.into_iter().chain(CRATE_FLAGS).map(String::from));
    flags.push(format!("--sysroot={}", sysroot::prepare(compiler, cache)?.display()));
    flags.push(match compiler.has_intrinsic_abi {
        true => format!("--cfg={INTRINSIC_ABI_CFG}"),
        false => "-Zcrate-attr=feature(abi_unadjusted)".into(),
    });
    Ok(Target { triple: TARGET, flags })
}
