//! Builds `core` for the GPU from the `rust-src` component.
//!
//! This calls `rustc` itself, because `-Zbuild-std` downloads the dependencies of all of `std` and so fails
//! offline.

use super::{TARGET, codegen_flags, core_edits::EDITS};
use crate::{
    Result,
    cargo::watch,
    compiler::{Compiler, run},
    digest,
};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// `core` is emitted as bitcode and only where it is used.
const CORE_FLAGS: [&str; 9] = [
    "--crate-type=rlib",
    "--edition=2024",
    "--cap-lints=allow",
    "-Copt-level=3",
    "-Cpanic=abort",
    "-Ccodegen-units=1",
    "-Clinker-plugin-lto",
    "-Zcross-crate-inline-threshold=always",
    "-Zforce-unstable-if-unmarked",
];

/// The folders of the library's source that `core` reads.
const SOURCES: [&str; 3] = ["core/src", "stdarch/crates/core_arch/src", "portable-simd/crates/core_simd/src"];

/// `rustc` demands this crate, but the PTX back end expands wide arithmetic and copies in place.
const COMPILER_BUILTINS: &str = "#![feature(compiler_builtins)]\n#![compiler_builtins]\n#![no_std]\n";

/// Returns a sysroot for the GPU inside `cache`, building it on first use.
pub(crate) fn prepare(compiler: &Compiler, cache: &Path) -> Result<PathBuf> {
    let rustlib = compiler.sysroot.join("lib/rustlib");
    let library = rustlib.join("src/rust/library");
    if !library.join("core/src/lib.rs").exists() {
        watch(rustlib);
        return Err("the `rust-src` component is missing; run `rustup component add rust-src`".into());
    }

    let recipe = [include_str!("sysroot.rs"), include_str!("core_edits.rs")];
    let sysroot = cache.join(format!("sysroot-{}", digest((&compiler.version, codegen_flags(), recipe))));
    let finished = sysroot.join("finished");
    if finished.exists() {
        return Ok(sysroot);
    }
    let source = sysroot.join("library");
    for folder in SOURCES {
        copy_folder(&library.join(folder), &source.join(folder))?;
    }
    for (file, edit) in EDITS {
        // A file that has moved lacks its text, as one that has changed does.
        let text = fs::read_to_string(source.join(file)).unwrap_or_default();
        fs::write(source.join(file), edit(&text, file)?)?;
    }
    fs::write(source.join("compiler_builtins.rs"), COMPILER_BUILTINS)?;
    for (name, root) in [("core", "core/src/lib.rs"), ("compiler_builtins", "compiler_builtins.rs")] {
        let mut rustc = compiler.command();
        rustc.current_dir(&source).args([root, "--crate-name", name, "--target", TARGET]);
        rustc.args(codegen_flags()).args(CORE_FLAGS).arg("--sysroot").arg(&sysroot);
        rustc.arg("--out-dir").arg(sysroot.join("lib/rustlib").join(TARGET).join("lib"));
        run(&mut rustc, &format!("`{name}` could not be built for the GPU"))?;
    }
    fs::remove_dir_all(source)?;
    fs::write(finished, "")?;
    Ok(sysroot)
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
