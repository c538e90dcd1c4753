//! The nested Cargo build: a generated package that depends on the user's library and links it as one module.
//!
//! Going through a package of our own leaves the user's lock file alone and skips their other workspace
//! members and dev-dependencies.

use super::{Package, explain::explain, watch};
use crate::{Result, digest};
use gpu_layout_abi::names::{GPU_BUILD_CFG, ROOT_CFG};
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};
use toml::{Table, Value, toml};

/// What the outer build sets for this package, or for its own compiler, must not reach the nested one.
const OUTER_VARIABLES: [&str; 7] = [
    "CARGO_FEATURE_",
    "CARGO_CFG_",
    "CARGO_BUILD_",
    "CARGO_PROFILE_",
    "RUSTC_WORKSPACE_WRAPPER",
    "CLIPPY_",
    "RUSTFLAGS",
];

/// The GPU to compile for.
pub(crate) struct Target {
    pub triple: &'static str,
    /// What `rustc` is given for every crate.
    pub flags: Vec<String>,
    /// Whether `rustc` is to write assembly, and not only LLVM IR.
    pub wants_assembly: bool,
}

pub(crate) struct Compiled {
    /// The generated package, where later steps may keep files too.
    pub folder: PathBuf,
    /// Empty unless the target wants it.
    pub assembly: String,
    pub llvm_ir: String,
}

pub(crate) fn build(package: &Package, gpu: &Target, cache: &Path) -> Result<Compiled> {
    let manifest_path = package.directory.join("Cargo.toml");
    watch(&manifest_path);
    if !read_toml(&manifest_path)?.contains_key("lib") && !package.directory.join("src/lib.rs").exists() {
        watch(package.directory.join("src"));
        return Err("the package has no library; move its kernels and records to src/lib.rs".into());
    }

    let name = format!("gpu_{}", digest((&package.directory, &package.features)));
    let folder = cache.join(&name);
    fs::create_dir_all(&folder)?;
    let workspace = package.outer_workspace();
    write_if_changed(
        &folder.join("Cargo.toml"),
        &manifest(package, &name, workspace.as_deref())?.to_string(),
    )?;
    write_if_changed(&folder.join("lib.rs"), "extern crate kernels;\n")?;
    if let Some(workspace) = &workspace {
        watch(workspace.join("Cargo.lock"));
        watch(workspace.join("Cargo.toml"));
        fs::write(folder.join("Cargo.lock"), fs::read(workspace.join("Cargo.lock"))?)?;
    }

    let target = cache.join("target");
    let (ptx, llvm_ir) = (folder.join("kernels.ptx"), folder.join("kernels.ll"));
    let cargo = |network: &[&str]| -> std::io::Result<Output> {
        let mut command = Command::new(&package.cargo);
        for (variable, _) in env::vars_os() {
            if OUTER_VARIABLES.iter().any(|prefix| variable.to_string_lossy().starts_with(prefix)) {
                command.env_remove(variable);
            }
        }
        let flags = gpu.flags.join("\x1f");
        command
            .current_dir(workspace.as_ref().unwrap_or(&package.directory))
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CARGO_ENCODED_RUSTFLAGS", format!("{flags}\x1f--cfg={GPU_BUILD_CFG}"))
            .env("CARGO_TARGET_DIR", &target)
            .env("CARGO_BUILD_BUILD_DIR", &target)
            .args(["rustc", "--quiet", "--color=never", "--profile=gpu", "--target", gpu.triple])
            .args(network)
            .arg("--manifest-path")
            .arg(folder.join("Cargo.toml"))
            // Relative to the generated package, where Cargo runs rustc: `--emit` splits a path at commas.
            .args(["--", "--emit=llvm-ir=kernels.ll"])
            .args(gpu.wants_assembly.then_some("--emit=asm=kernels.ptx"))
            .output()
    };
    // The outer build has fetched everything, except dependencies that only the GPU has.
    let mut output = cargo(&["--offline"])?;
    if !output.status.success() && String::from_utf8_lossy(&output.stderr).contains("offline") {
        output = cargo(&[])?;
    }

    let sources = sources(&target.join(gpu.triple).join(format!("gpu/lib{name}.d")));
    sources.iter().filter(|path| !path.starts_with(cache) && path.exists()).for_each(watch);
    if !output.status.success() {
        // The list of sources is missing or stale, so any edit may be the fix.
        let entries = fs::read_dir(&package.directory)?.flatten().map(|entry| entry.path());
        entries.filter(|path| !cache.starts_with(path) && !path.ends_with(".git")).for_each(watch);
        let log = String::from_utf8_lossy(&output.stderr);
        let blamed = log.lines().filter_map(|line| line.trim().strip_prefix("--> ")?.rsplitn(3, ':').last());
        blamed.filter(|path| Path::new(path).is_absolute() && Path::new(path).exists()).for_each(watch);
        return Err(explain(&log, &package.name).into());
    }
    let assembly = if gpu.wants_assembly { fs::read_to_string(ptx)? } else { String::new() };
    Ok(Compiled { assembly, llvm_ir: fs::read_to_string(llvm_ir)?, folder })
}

fn manifest(package: &Package, name: &str, workspace: Option<&Path>) -> Result<Table> {
    let (library, features) = (package.name.as_str(), package.features.clone());
    let path = package.directory.to_string_lossy().into_owned();
    // Only this package gets entry points. As a profile's flag, that lets Cargo keep its build beside the one
    // without them, which other packages' kernels depend on.
    let flag = format!("--cfg={ROOT_CFG}");
    let flags = Value::from(toml! { rustflags = [flag] });
    let root = Table::from_iter([(format!("{library}@{}", package.version), flags)]);
    let mut manifest = toml! {
        cargo-features = ["profile-rustflags"]

        [package]
        name = name
        edition = "2024"

        [lib]
        path = "lib.rs"
        crate-type = ["staticlib"]

        [dependencies.kernels]
        package = library
        path = path
        default-features = false
        features = features

        [profile.gpu]
        inherits = "release"
        opt-level = 3
        debug = false
        debug-assertions = false
        overflow-checks = false
        incremental = false
        lto = "fat"
        codegen-units = 1
        panic = "abort"
        package = root

        [workspace]
    };
    if let Some(workspace) = workspace
        && let Some(Value::Table(mut sources)) = read_toml(&workspace.join("Cargo.toml"))?.remove("patch")
    {
        let patches = sources.iter_mut().filter_map(|(_, source)| source.as_table_mut());
        for (_, patch) in patches.flat_map(Table::iter_mut) {
            if let Some(Value::String(path)) = patch.get_mut("path") {
                *path = workspace.join(&*path).to_string_lossy().into_owned();
            }
        }
        manifest.insert("patch".into(), sources.into());
    }
    Ok(manifest)
}

/// The files in a Makefile-style dependency list, in which a backslash protects a space.
fn sources(dep_info: &Path) -> Vec<PathBuf> {
    let rule = fs::read_to_string(dep_info).unwrap_or_default().replace("\\ ", "\0");
    rule.split_whitespace().skip(1).map(|path| path.replace('\0', " ").into()).collect()
}

fn read_toml(path: &Path) -> Result<Table> {
    Ok(fs::read_to_string(path)?.parse()?)
}

/// Keeps the time stamp of an unchanged file, so that the nested build stays fresh.
fn write_if_changed(path: &Path, text: &str) -> Result<()> {
    if !fs::read_to_string(path).is_ok_and(|old| old == text) {
        fs::write(path, text)?;
    }
    Ok(())
}
