//! All that is particular to NVIDIA's GPUs: the compiler's flags, `core`, and what reads or edits LLVM IR and PTX.

mod audit;
mod batching;
mod casts;
mod codegen;
mod cold;
mod core_edits;
mod edit;
mod entry;
mod fast_math;
mod function;
mod ir;
mod lines;
mod lower;
mod optimise;
mod ptx;
mod reductions;
mod reports;
mod signs;
mod slow_paths;
mod spaces;
mod stack;
mod sysroot;
mod waits;
mod wrapping;

use crate::{
    Result,
    bundle::Kernel,
    cargo::{
        Package,
        nested::{Nested, Target},
    },
    compiler::Compiler,
    tool::Llvm,
};
use gpu_layout_abi::names::INTRINSIC_ABI_CFG;
use std::path::Path;

const TARGET: &str = "nvptx64-nvidia-cuda";
const OLDEST_CARD: &str = "sm_75";
const PTX_VERSION: &str = "+ptx70";

/// Flags for everything compiled for the GPU.
fn codegen_flags() -> [String; 2] {
    [format!("-Ctarget-cpu={OLDEST_CARD}"), format!("-Ctarget-feature={PTX_VERSION}")]
}

/// Every crate may define entry points, and is inlined whole into them: a record passed to
/// a real call would have to live on the stack. Loops are unrolled about as far as `nvcc` does.
/// Lints are for the host's build to report. What `noalias` says of a helper's arguments is of no use once they are in registers,
/// and keeping it would take a third of the time.
const CRATE_FLAGS: [&str; 11] = [
    "-Cllvm-args=-enable-noalias-to-md-conversion=false",
    "-Cllvm-args=-memssa-check-limit=1000",
    "-Cllvm-args=-unroll-threshold=5000",
    "-Cllvm-args=-unroll-full-max-count=64",
    "-Cllvm-args=-unroll-max-iteration-count-to-analyze=64",
    "-Cllvm-args=-unroll-partial-threshold=700",
    "-Zcross-crate-inline-threshold=always",
    "-Zcrate-attr=feature(abi_ptx,asm_experimental_arch)",
    "-Cllvm-args=-force-attribute=alwaysinline",
    "--cap-lints=warn",
    "-Awarnings",
];

/// LLVM would first inline everything as it is, which makes an entry point nearly a hundred times as large as it ends up. These
/// passes tidy each function before it is inlined, and then do what `rustc` would have done.
const ROOT_FLAGS: [&str; 2] = [
    "-Cno-prepopulate-passes",
    "-Cpasses=forceattrs,cgscc(inline,function(sroa<modify-cfg>,instsimplify,simplifycfg,early-cse,\
     instcombine<no-verify-fixpoint>,simplifycfg)),globaldce,thinlto-pre-link<O3>",
];

pub(crate) struct Backend {
    pub target: Target,
    /// Without it, `rustc` writes the PTX of all kernels at once, from IR that cannot be edited.
    llvm: Option<Llvm>,
}

impl Backend {
    /// Builds `core` in `cache` if it is not there yet, and works out how to compile crates against it.
    pub fn new(compiler: &Compiler, tool: &Path, cache: &Path) -> Result<Self> {
        let mut flags = Vec::from_iter(codegen_flags().into_iter().chain(CRATE_FLAGS.map(String::from)));
        flags.push(format!("--sysroot={}", sysroot::prepare(compiler, cache)?.display()));
        // A library that is also a `cdylib` would be linked, though nothing uses the result.
        flags.push(format!("-Clinker={}", tool.display()));
        flags.push(match compiler.has_intrinsic_abi {
            true => format!("--cfg={INTRINSIC_ABI_CFG}"),
            false => "-Zcrate-attr=feature(abi_unadjusted)".into(),
        });
        let llvm = Llvm::find(compiler, tool, [TARGET, OLDEST_CARD, PTX_VERSION, optimise::LLVM_OPTIONS]);
        Ok(Self {
            target: Target { triple: TARGET, flags, root_flags: &ROOT_FLAGS, wants_assembly: llvm.is_none() },
            llvm,
        })
    }

    /// Runs the nested build, and turns what it compiles into entry points.
    pub fn kernels(&self, nested: &Nested, package: &Package) -> Result<Vec<Kernel>> {
        let mut compiled = nested.build()?;
        if package.wants_line_info {
            compiled.llvm_ir = lines::attribute_to(&package.directory, &compiled.llvm_ir);
        }
        let mut kernels = entry::choose(match &self.llvm {
            Some(llvm) => {
                codegen::compile(llvm, &compiled.llvm_ir, package.jobs, &compiled.folder.join("ptx"))?
            }
            None => entry::finish(&compiled.assembly, &compiled.llvm_ir, false)?,
        })?;
        slow_paths::warn(
            &mut kernels,
            &compiled.llvm_ir,
            || nested.llvm_ir_with_lines(&compiled),
            &package.directory,
        );
        Ok(kernels)
    }
}
