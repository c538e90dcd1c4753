//! Builds `core` and `alloc` for the GPU from the `rust-src` component, and the small `std` in `sysroot/` on top.
//!
//! This calls `rustc` itself, because `-Zbuild-std` downloads the dependencies of all of `std` and so fails
//! offline.

use super::{TARGET, codegen_flags, core_edits::EDITS};
use crate::{
    Result,
    cache::{create_once, digest},
    compiler::{Compiler, run},
};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// These crates are emitted as bitcode, and only where they are used.
const LIBRARY_FLAGS: [&str; 8] = [
    "--crate-type=rlib",
    "--edition=2024",
    "--cap-lints=allow",
    "-Copt-level=3",
    "-Cpanic=abort",
    "-Ccodegen-units=1",
    "-Clinker-plugin-lto",
    "-Zcross-crate-inline-threshold=always",
];

/// The folders of the library's source that `core` and `alloc` read.
const SOURCES: [&str; 4] =
    ["core/src", "alloc/src", "stdarch/crates/core_arch/src", "portable-simd/crates/core_simd/src"];

/// Our own files. `rustc` demands `compiler_builtins`, which is empty: LLVM expands wide arithmetic and copies in
/// place, and `gpu-layout` supplies the rest.
const OWN_SOURCES: [(&str, &str); 4] = [
    ("compiler_builtins.rs", "#![feature(compiler_builtins)]\n#![compiler_builtins]\n#![no_std]\n"),
    ("std.rs", include_str!("../../sysroot/std.rs")),
    ("floats.rs", include_str!("../../sysroot/floats.rs")),
    ("builtins.rs", gpu_layout_abi::BUILTINS_SOURCE),
];

/// Each crate with its root file, in the order of building.
const CRATES: [(&str, &str); 4] = [
    ("core", "core/src/lib.rs"),
    ("compiler_builtins", "compiler_builtins.rs"),
    ("alloc", "alloc/src/lib.rs"),
    ("std", "std.rs"),
];

/// Returns a sysroot for the GPU inside `cache`, building it on first use.
pub(crate) fn prepare(compiler: &Compiler, cache: &Path) -> Result<PathBuf> {
    let library = compiler.library()?;

    let recipe = (include_str!("sysroot.rs"), include_str!("core_edits.rs"), OWN_SOURCES);
    let sysroot = cache.join(format!("sysroot-{}", digest((&compiler.version, codegen_flags(), recipe))));
    create_once(&sysroot, |sysroot| build(compiler, &library, sysroot))?;
    Ok(sysroot)
}

fn build(compiler: &Compiler, library: &Path, sysroot: &Path) -> Result<()> {
    let source = sysroot.join("library");
    for folder in SOURCES {
        copy_folder(&library.join(folder), &source.join(folder))?;
    }
    for (file, edit) in EDITS {
        // A file that has moved lacks its text, as one that has changed does.
        let text = fs::read_to_string(source.join(file)).unwrap_or_default();
        fs::write(source.join(file), edit(&text, file)?)?;
    }
    OWN_SOURCES.iter().try_for_each(|(name, text)| fs::write(source.join(name), text))?;
    for (name, root) in CRATES {
        let mut rustc = compiler.command();
        rustc.current_dir(&source).args([root, "--crate-name", name, "--target", TARGET]);
        rustc.args(codegen_flags()).args(LIBRARY_FLAGS).arg("--sysroot").arg(sysroot);
        rustc.args((name != "std").then_some("-Zforce-unstable-if-unmarked"));
        rustc.arg("--out-dir").arg(sysroot.join("lib/rustlib").join(TARGET).join("lib"));
        run(&mut rustc, &format!("`{name}` could not be built for the GPU"))?;
    }
    Ok(fs::remove_dir_all(source)?)
}

/// The copies can be written, even if the originals cannot.
fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() { copy_folder(&from, &to)? } else { fs::write(to, fs::read(from)?)? }
    }
    Ok(())
}
