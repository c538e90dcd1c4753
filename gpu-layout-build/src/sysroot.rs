//! Builds `core` for the GPU from the `rust-src` component.
//!
//! This calls `rustc` itself, because `-Zbuild-std` downloads the dependencies of all of `std` and so fails
//! offline.

use crate::{Result, TARGET, digest, watch};
use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

/// Flags for everything compiled for the GPU.
pub(crate) const CODEGEN_FLAGS: [&str; 2] = ["-Ctarget-cpu=sm_75", "-Ctarget-feature=+ptx70"];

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
pub(crate) fn prepare(rustc: &OsStr, cache: &Path) -> Result<PathBuf> {
    let version = run(Command::new(rustc).arg("-vV"))?;
    let rustlib = Path::new(run(Command::new(rustc).arg("--print=sysroot"))?.trim()).join("lib/rustlib");
    let library = rustlib.join("src/rust/library");
    if !library.join("core/src/lib.rs").exists() {
        watch(rustlib);
        return Err("the `rust-src` component is missing; run `rustup component add rust-src`".into());
    }

    let sysroot = cache.join(format!("sysroot-{}", digest((version, include_str!("sysroot.rs")))));
    let finished = sysroot.join("finished");
    if finished.exists() {
        return Ok(sysroot);
    }
    let source = sysroot.join("library");
    for folder in SOURCES {
        copy_adjusted(&library.join(folder), &source.join(folder))?;
    }
    fs::write(source.join("compiler_builtins.rs"), COMPILER_BUILTINS)?;
    for (name, root) in [("core", "core/src/lib.rs"), ("compiler_builtins", "compiler_builtins.rs")] {
        run(Command::new(rustc)
            .current_dir(&source)
            .env("RUSTC_BOOTSTRAP", "1")
            .args([root, "--crate-name", name, "--target", TARGET])
            .args(CODEGEN_FLAGS)
            .args(CORE_FLAGS)
            .arg("--sysroot")
            .arg(&sysroot)
            .arg("--out-dir")
            .arg(sysroot.join("lib/rustlib").join(TARGET).join("lib")))?;
    }
    fs::remove_dir_all(source)?;
    fs::write(finished, "")?;
    Ok(sysroot)
}

fn copy_adjusted(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() {
            copy_adjusted(&from, &to)?;
        } else {
            fs::write(to, adjust_inlining(&from, fs::read_to_string(&from)?))?;
        }
    }
    Ok(())
}

fn adjust_inlining(path: &Path, text: String) -> String {
    if path.ends_with("sync/atomic.rs") {
        // The audit refuses these, so it has to see them. Inlined, an atomic on the stack would turn into a
        // register, through which a lane's value could reach the code between a team's phases.
        text.replace("#[inline]", "#[inline(never)]")
    } else if text.contains("immediate-abort") {
        // These files hold the panic helpers. As calls, those take the address of whatever the message
        // mentions, which puts the whole record on the stack and links in all of `core::fmt`.
        text.replace("inline(never)", "inline(always)")
    } else {
        text
    }
}

fn run(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    if !output.status.success() {
        let log = String::from_utf8_lossy(&output.stderr);
        return Err(format!("`core` could not be built for the GPU:\n{log}").into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
