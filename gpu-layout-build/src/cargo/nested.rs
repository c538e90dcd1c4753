//! The nested Cargo build: a generated package that depends on the user's library and links it as one module.
//!
//! Going through a package of our own leaves the user's lock file alone and skips their other workspace
//! members and dev-dependencies.

use super::{
    Package,
    explain::{broken_kernels, explain},
    features::{self, Features},
    inputs,
    manifest::{manifest, read_toml},
    outer::{self, Workspace},
    watch,
};
use crate::{Result, cache::digest, compiler::run};
use gpu_layout_abi::{
    bundle_folder_variable,
    names::{BROKEN_KERNELS_VARIABLE, GPU_BUILD_CFG},
};
use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

/// What the outer build sets for this package, or for its own compiler, must not reach the nested one.
const OUTER_PREFIXES: [&str; 7] = [
    "CARGO_FEATURE_",
    "CARGO_CFG_",
    "CARGO_BUILD_",
    "CARGO_PROFILE_",
    "CLIPPY_",
    "RUSTFLAGS",
    bundle_folder_variable!(),
];

/// Cargo sets these for build scripts alone. A kernel's `env!` must see the user's own values, as it does on the host.
const SCRIPT_VARIABLES: [&str; 7] =
    ["DEBUG", "HOST", "NUM_JOBS", "OPT_LEVEL", "OUT_DIR", "PROFILE", "TARGET"];

const OWN_PACKAGES: [&str; 2] = ["gpu-layout-runtime", "gpu-layout-kernels"];

/// The GPU to compile for.
pub(crate) struct Target {
    pub triple: &'static str,
    /// What `rustc` is given for every crate.
    pub flags: Vec<String>,
    /// What it is also given for the crate that has the entry points.
    pub root_flags: &'static [&'static str],
    /// Whether `rustc` is to write assembly, and not only LLVM IR.
    pub wants_assembly: bool,
}

pub(crate) struct Compiled {
    /// The generated package, where later steps may keep files too.
    pub folder: PathBuf,
    /// Empty unless the target wants it.
    pub assembly: String,
    pub llvm_ir: String,
    /// The kernels whose bodies were left out, as the macro is told of them.
    broken: String,
}

pub(crate) struct Nested<'a> {
    package: &'a Package,
    gpu: &'a Target,
    cache: &'a Path,
    name: String,
    folder: PathBuf,
    /// Where Cargo is started, which decides the configuration that it reads.
    started_in: PathBuf,
}

impl<'a> Nested<'a> {
    /// Writes the package. `extra` has features to turn on in other packages.
    pub fn new(package: &'a Package, extra: &Features, gpu: &'a Target, cache: &'a Path) -> Result<Self> {
        let manifest_path = package.directory.join("Cargo.toml");
        watch(&manifest_path);
        if !read_toml(&manifest_path)?.contains_key("lib") && !package.directory.join("src/lib.rs").exists() {
            watch(package.directory.join("src"));
            return Err("the package has no library; move its kernels and records to src/lib.rs".into());
        }

        let name = format!("gpu_{}", digest((&package.directory, &package.features, &package.cfgs, extra)));
        let (folder, workspace) = (cache.join(&name), Workspace::find(package));
        fs::create_dir_all(&folder)?;
        write_if_changed(
            &folder.join("Cargo.toml"),
            &manifest(package, &name, workspace.as_ref(), extra, gpu.root_flags)?.to_string(),
        )?;
        write_if_changed(&folder.join("lib.rs"), "extern crate kernels;\n")?;
        if let Some(Workspace { root, lock_file }) = &workspace {
            // No setting of the user's changes our own kernels, and every crate above them would be compiled again.
            if !OWN_PACKAGES.contains(&&*package.name) {
                watch(lock_file);
                watch(root.join("Cargo.toml"));
            }
            fs::write(folder.join("Cargo.lock"), fs::read(lock_file)?)?;
        }
        let started_in = workspace.map_or(package.directory.clone(), |workspace| workspace.configuration());
        Ok(Self { package, gpu, cache, name, folder, started_in })
    }

    /// A command of Cargo's on the generated package, which writes nothing outside the cache.
    fn cargo(&self, action: &str) -> Command {
        let mut command = Command::new(&self.package.cargo);
        for (variable, _) in env::vars_os() {
            if OUTER_PREFIXES.iter().any(|prefix| variable.to_string_lossy().starts_with(prefix)) {
                command.env_remove(variable);
            }
        }
        for name in SCRIPT_VARIABLES {
            command.env_remove(name).envs(outer::variable(name).map(|value| (name, value)));
        }
        let flags = [&self.gpu.flags[..], &self.package.cfgs, &[format!("--cfg={GPU_BUILD_CFG}")]].concat();
        let target = self.cache.join("target");
        command
            .current_dir(&self.started_in)
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
            .envs([("CARGO_TARGET_DIR", &target), ("CARGO_BUILD_BUILD_DIR", &target)])
            // These override the user's configuration. A wrapper may add flags that suit only the host, as for coverage.
            .env("CARGO_RESOLVER_LOCKFILE_PATH", self.folder.join("Cargo.lock"))
            .envs([("CARGO_BUILD_WARNINGS", "warn"), ("RUSTC_WRAPPER", ""), ("RUSTC_WORKSPACE_WRAPPER", "")])
            .args([action, "--quiet", "--color=never", "--target", self.gpu.triple, "--manifest-path"])
            .arg(self.folder.join("Cargo.toml"));
        command
    }

    pub fn build(&self) -> Result<Compiled> {
        let Self { package, gpu, cache, name, folder, .. } = self;
        let (mut is_offline, mut broken) = (true, BTreeSet::<String>::new());
        let failure = loop {
            let mut cargo = self.cargo("rustc");
            cargo.env(BROKEN_KERNELS_VARIABLE, String::from_iter(broken.iter().cloned()));
            cargo.arg("--profile=gpu").args(is_offline.then_some("--offline"));
            // The paths are relative to the generated package, where Cargo runs rustc: `--emit` splits one at commas.
            cargo
                .args(["--", "--emit=llvm-ir=kernels.ll"])
                .args(gpu.wants_assembly.then_some("--emit=asm=kernels.ptx"));
            let output = cargo.output()?;
            if output.status.success() {
                break None;
            }
            let (log, known) = (String::from_utf8_lossy(&output.stderr).into_owned(), broken.len());
            // An error inside a kernel's body should cost only that kernel, so the next try leaves the body out.
            broken.extend(broken_kernels(&log));
            // The outer build has fetched everything, except dependencies that only the GPU has.
            if is_offline && log.contains("offline") {
                is_offline = false;
            } else if broken.len() == known {
                break Some(log);
            }
        };

        inputs::watch_all(&cache.join("target").join(gpu.triple).join("gpu"), name, cache);
        if let Some(log) = failure {
            inputs::watch_after_failure(package, &log, cache);
            let manifest = read_toml(&package.directory.join("Cargo.toml"))?;
            let users = |name: &str| self.tree(&["--invert", name, "--format={p}"]).unwrap_or_default();
            return Err(explain(&log, &package.name, &manifest, users).into());
        }
        let read = |file: &str| fs::read_to_string(folder.join(file));
        let assembly = if gpu.wants_assembly { read("kernels.ptx")? } else { String::new() };
        Ok(Compiled {
            assembly,
            llvm_ir: read("kernels.ll")?,
            folder: folder.clone(),
            broken: String::from_iter(broken),
        })
    }

    /// Repeats a build that has succeeded, with line tables for the user's package. Cargo keeps both builds.
    pub fn llvm_ir_with_lines(&self, compiled: &Compiled) -> Result<String> {
        let Package { name, version, .. } = self.package;
        let mut cargo = self.cargo("rustc");
        cargo.env(BROKEN_KERNELS_VARIABLE, &compiled.broken).args(["--profile=gpu", "--offline", "--config"]);
        cargo.arg(format!("profile.gpu.package.'{name}@{version}'.debug='line-tables-only'"));
        run(cargo.args(["--", "--emit=llvm-ir=lines.ll"]), "the build with line tables failed")?;
        Ok(fs::read_to_string(self.folder.join("lines.ll"))?)
    }

    /// The features that the user's other packages have in this build.
    pub fn features(&self) -> Result<Features> {
        let mut found = features::parse(&self.tree(&[features::FORMAT])?);
        found.retain(|(name, _), _| ![&self.name, &self.package.name].contains(&name));
        Ok(found)
    }

    fn tree(&self, arguments: &[&str]) -> Result<String> {
        let mut cargo = self.cargo("tree");
        run(
            cargo.args(["--offline", "--prefix=none", "--edges=normal,no-proc-macro"]).args(arguments),
            "`cargo tree` failed",
        )
    }
}

/// Keeps the time stamp of an unchanged file, so that the nested build stays fresh.
fn write_if_changed(path: &Path, text: &str) -> Result<()> {
    if !fs::read_to_string(path).is_ok_and(|old| old == text) {
        fs::write(path, text)?;
    }
    Ok(())
}
