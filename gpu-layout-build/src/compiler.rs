//! The Rust compiler that builds the crate, and what the GPU build has to know about it.

use crate::{
    Result,
    cargo::{watch, watch_variable},
};
use gpu_layout_abi::names::INTRINSIC_ABI;
use std::{
    env,
    ffi::OsString,
    path::PathBuf,
    process::{Command, Output},
};

/// The minor version of the newest Rust that the suite has passed with on a GPU.
const NEWEST_TESTED: u32 = 96;

pub(crate) struct Compiler {
    program: OsString,
    /// The output of `rustc -vV`.
    pub version: String,
    pub sysroot: PathBuf,
    pub has_intrinsic_abi: bool,
}

impl Compiler {
    pub fn new(program: OsString) -> Result<Self> {
        let ask = |flag: &str| run(Command::new(&program).arg(flag), "the compiler does not answer");
        Ok(Self {
            version: ask("-vV")?,
            sysroot: ask("--print=sysroot")?.trim().into(),
            has_intrinsic_abi: ask("--print=calling-conventions")?.lines().any(|abi| abi == INTRINSIC_ABI),
            program,
        })
    }

    /// The sources of `core`, from the component `rust-src`.
    pub fn library(&self) -> Result<PathBuf> {
        let rustlib = self.sysroot.join("lib/rustlib");
        // Nix, for one, keeps the sources apart from the compiler.
        watch_variable("RUST_SRC_PATH");
        let mut folders = [rustlib.join("src/rust/library")]
            .into_iter()
            .chain(env::var_os("RUST_SRC_PATH").map(PathBuf::from));
        folders.find(|folder| folder.join("core/src/lib.rs").exists()).ok_or_else(|| {
            watch(rustlib);
            "the `rust-src` component is missing; run `rustup component add rust-src`".into()
        })
    }

    /// A command that runs it, with its unstable features.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.env("RUSTC_BOOTSTRAP", "1");
        command
    }
}

/// For `doctor`: what is wrong with a compiler's version, and what with its `rust-src`, each with its cure.
pub fn problems(rustc: &str) -> Result<[Option<String>; 2]> {
    let compiler = Compiler::new(rustc.into())?;
    let older =
        |warning| format!("{warning}; if kernels fail to build, run `rustup override set 1.{NEWEST_TESTED}`");
    Ok([
        untested_warning(&compiler.version).map(older),
        compiler.library().err().map(|error| error.to_string()),
    ])
}

/// One line for the user, if `rustc -vV` shows a compiler newer than those tested.
pub(crate) fn untested_warning(version: &str) -> Option<String> {
    let release = version.lines().find_map(|line| line.strip_prefix("release: "))?;
    let minor: u32 = release.split('.').nth(1)?.parse().ok()?;
    (minor > NEWEST_TESTED).then(|| {
        format!("Rust {release} is newer than 1.{NEWEST_TESTED}, the last that gpu-layout's GPU build was tested with")
    })
}

/// The standard output of a command. If it fails, the error is `failure` and its standard error.
pub(crate) fn run(command: &mut Command, failure: &str) -> Result<String> {
    let Output { status, stdout, stderr } =
        command.output().map_err(|error| format!("{failure}: {error}"))?;
    if !status.success() {
        return Err(format!("{failure}:\n{}", String::from_utf8_lossy(&stderr)).into());
    }
    Ok(String::from_utf8(stdout)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_compiler_newer_than_those_tested_gets_a_warning_of_one_line() {
        let warning =
            |minor: u32| untested_warning(&format!("rustc\nrelease: 1.{minor}.0-beta.1\nLLVM version: 22\n"));
        assert_eq!(warning(NEWEST_TESTED), None);
        let line = warning(NEWEST_TESTED + 10).unwrap();
        assert!(
            line.contains(&format!("Rust 1.{}.0-beta.1 is newer", NEWEST_TESTED + 10))
                && !line.contains('\n')
        );
    }
}
