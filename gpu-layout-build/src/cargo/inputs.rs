//! Has the build script run again whenever something that the nested build has read changes.

use super::{Package, explain::places, watch, watch_variable};
use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

/// Watches the sources and included files of the library `name`, and the environment variables that any crate or
/// build script in `products` has read. That is the folder of one target and profile, which packages share.
pub(super) fn watch_all(products: &Path, name: &str, cache: &Path) {
    let sources = sources(&products.join(format!("lib{name}.d")));
    sources.iter().filter(|path| !path.starts_with(cache) && path.exists()).for_each(watch);
    let mut variables = BTreeSet::new();
    add_variables(products, &mut variables);
    // Cargo sets these for each crate, whatever its own environment holds.
    variables
        .iter()
        .filter(|name| !name.starts_with("CARGO_") && *name != "OUT_DIR")
        .for_each(|name| watch_variable(name));
}

/// Without a build there is no list of sources. A macro names the files of the build that it runs, but cannot name a folder, to
/// which a failed build may need a file added.
pub(crate) fn watch_sources(package: &Package) {
    ["Cargo.toml", "src"]
        .map(|name| package.directory.join(name))
        .iter()
        .filter(|path| path.exists())
        .for_each(watch);
}

/// After a failure the list of sources is missing or stale, so any edit may be the fix.
pub(super) fn watch_after_failure(package: &Package, log: &str, cache: &Path) {
    let entries = fs::read_dir(&package.directory).into_iter().flatten().flatten().map(|entry| entry.path());
    entries.filter(|path| !cache.starts_with(path) && !path.ends_with(".git")).for_each(watch);
    let blamed = places(log).map(|(file, _)| Path::new(file));
    blamed.filter(|path| path.is_absolute() && path.exists()).for_each(watch);
}

/// The files in a Makefile-style dependency list, in which a backslash protects a space.
fn sources(dep_info: &Path) -> Vec<PathBuf> {
    let rule = fs::read_to_string(dep_info).unwrap_or_default().replace("\\ ", "\0");
    rule.split_whitespace().skip(1).map(|path| path.replace('\0', " ").into()).collect()
}

/// `rustc` lists the variables in a crate's `.d` file, and Cargo keeps what a build script printed.
fn add_variables(folder: &Path, variables: &mut BTreeSet<String>) {
    for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if path.is_dir() {
            add_variables(&path, variables);
        } else if path.extension().is_some_and(|extension| extension == "d")
            || path.ends_with("output")
            || path.ends_with("stdout")
        {
            let text = fs::read_to_string(path).unwrap_or_default();
            let names = text.lines().filter_map(|line| {
                let request = || {
                    line.strip_prefix("cargo:")?.trim_start_matches(':').strip_prefix("rerun-if-env-changed=")
                };
                line.strip_prefix("# env-dep:").or_else(request)?.split('=').next()
            });
            variables.extend(names.map(String::from));
        }
    }
}
