//! Writes the kernels as a Cargo workspace, and builds it.
//!
//! | crate | what it holds |
//! |---|---|
//! | `bits` | the conversions that kernels use for their inputs and results |
//! | `kernels_0`, `kernels_1`, … | the kernels, in parts that keep the compiler's memory use small |
//! | `cases_0`, `cases_1`, … | the host's table of each part, where its launchers are compiled |
//! | `harness` | the inputs, the comparison and the report |
//! | `compare` | the program |

use crate::kernel::{Kernel, STATEMENTS};
use anyhow::{Context, Result, ensure};
use std::{
    env, fs,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

const KERNELS_PER_CRATE: usize = 125;

/// The host's code is not optimised. That builds fastest, and keeps the optimiser out of the reference results.
/// The GPU build reads megabytes of PTX, so its own code is optimised.
const PROFILE: &str = "
[profile.dev]
opt-level = 0
debug = false
incremental = false
strip = true
package.gpu-layout-build.opt-level = 1
";

/// A generated workspace.
pub struct Project {
    folder: PathBuf,
}

/// The root of the gpu-layout checkout that is under test.
fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this package is two folders down")
}

impl Project {
    /// Writes the workspace into the folder `differential` of Cargo's target directory.
    pub fn write(seed: u64, kernels: &[Kernel]) -> Result<Self> {
        let target = env::var_os("CARGO_TARGET_DIR").map_or(checkout().join("target"), PathBuf::from);
        let project = Self { folder: std::path::absolute(target)?.join("differential") };

        project.package("bits", &[], "")?;
        let statements =
            format!("\n/// The statements of a kernel.\npub const STATEMENTS: usize = {STATEMENTS};\n");
        project.file("bits/src/lib.rs", &(include_str!("../template/bits.rs").to_owned() + &statements))?;
        project.package("harness", &["bits"], "")?;
        project.file("harness/src/lib.rs", include_str!("../template/harness.rs"))?;
        project.file("harness/src/inputs.rs", include_str!("../template/inputs.rs"))?;
        project.file("harness/src/random.rs", include_str!("../template/random.rs"))?;

        let parts = kernels.chunks(KERNELS_PER_CRATE).enumerate();
        let tables = parts.map(|(part, kernels)| project.part(part, kernels)).collect::<Result<Vec<_>>>()?;
        let dependencies = Vec::from_iter(tables.iter().map(String::as_str).chain(["harness"]));
        project.package("compare", &dependencies, "")?;
        let cases = Vec::from_iter(tables.iter().map(|table| format!("{table}::CASES"))).join(", ");
        let main =
            format!("fn main() -> std::process::ExitCode {{\n    harness::run({seed}, &[{cases}])\n}}\n");
        project.file("compare/src/main.rs", &main)?;

        project.file(
            "Cargo.toml",
            &format!("[workspace]\nresolver = \"3\"\nmembers = [\"compare\"]\n{PROFILE}"),
        )?;
        fs::copy(checkout().join("Cargo.lock"), project.folder.join("Cargo.lock"))?;
        Ok(project)
    }

    /// Writes the two crates of some kernels, and returns the name of the one with their table.
    fn part(&self, part: usize, kernels: &[Kernel]) -> Result<String> {
        let (library, table) = (format!("kernels_{part}"), format!("cases_{part}"));
        let mut code = String::from("#![allow(warnings)]\nuse bits::*;\nuse gpu_layout::prelude::*;\n");
        let mut cases = String::from("pub static CASES: &[harness::Case] = &[\n");
        for Kernel { number, inputs, source } in kernels {
            // The host compiles a kernel for several instruction sets, but a function that it calls only once.
            // Taking a view spares the GPU build the entry point that gives a thread several records.
            code += &format!(
                "\n{source}\n#[kernel]\n\
                 pub fn kernel_{number}(&row: &u32, words: UnsafeView<u64>) {{\n    \
                 // SAFETY: the harness passes each row number once.\n    \
                 body_{number}(unsafe {{ Row::new(words, row as usize) }});\n}}\n"
            );
            let inputs = inputs.map(|ty| format!("harness::Input::{:?}({})", ty.class, ty.bits)).join(", ");
            cases += &format!(
                "    harness::Case {{ number: {number}, inputs: [{inputs}], source: {source:?}, \
                 launch: |rows, words| {library}::kernel_{number}(rows, words) }},\n"
            );
        }
        let builder = checkout().join("gpu-layout-build");
        let build = format!("\n[build-dependencies]\ngpu-layout-build = {{ path = {builder:?} }}\n");
        self.package(&library, &["bits"], &build)?;
        self.file(&format!("{library}/build.rs"), include_str!("../template/build.rs"))?;
        self.file(&format!("{library}/src/lib.rs"), &code)?;
        self.package(&table, &["harness", &library], "")?;
        self.file(&format!("{table}/src/lib.rs"), &(cases + "];\n"))?;
        Ok(table)
    }

    /// Writes the manifest of a package that depends on gpu-layout and on other packages of the workspace.
    fn package(&self, name: &str, siblings: &[&str], more: &str) -> Result<()> {
        let library = checkout().join("gpu-layout");
        let mut manifest = format!(
            "[package]\nname = \"{name}\"\nedition = \"2024\"\n\n[dependencies]\ngpu-layout = {{ path = {library:?} }}\n"
        );
        for sibling in siblings {
            manifest += &format!("{sibling} = {{ path = \"../{sibling}\" }}\n");
        }
        self.file(&format!("{name}/Cargo.toml"), &(manifest + more))
    }

    /// Leaves an unchanged file alone, so that Cargo does not build it again.
    fn file(&self, name: &str, text: &str) -> Result<()> {
        let path = self.folder.join(name);
        if !fs::read_to_string(&path).is_ok_and(|old| old == text) {
            fs::create_dir_all(path.parent().expect("a file is in a folder"))?;
            fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }

    /// Builds the program, and returns its path. A kernel that gets no GPU code fails the build.
    pub fn build(&self) -> Result<PathBuf> {
        let target = self.folder.join("target");
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
            .arg("build")
            .current_dir(&self.folder)
            .env("CARGO_TARGET_DIR", &target)
            .env("GPU_LAYOUT_REQUIRE_PTX", "1")
            .stderr(Stdio::piped())
            .spawn()
            .context("cannot start Cargo")?;
        for line in BufReader::new(cargo.stderr.take().expect("it is piped")).lines() {
            let line = line?;
            // Many kernels index an array at run time on purpose, and the build warns about each of them.
            if !(line.starts_with("warning") && line.contains("on the GPU's stack")) {
                eprintln!("{line}");
            }
        }
        ensure!(cargo.wait()?.success(), "the project in {} does not build", self.folder.display());
        Ok(target.join("debug").join(format!("compare{}", env::consts::EXE_SUFFIX)))
    }
}
