//! The manifest of the generated package.

use super::{Package, features::Features, outer::Workspace};
use crate::Result;
use gpu_layout_abi::names::ROOT_CFG;
use std::{fs, path::Path};
use toml::{Table, Value, toml};

/// `extra` has the features of other packages that the host's build turns on.
pub(super) fn manifest(
    package: &Package,
    name: &str,
    workspace: Option<&Workspace>,
    extra: &Features,
    root_flags: &[&str],
) -> Result<Table> {
    let library = &package.name;
    // Only this package gets entry points. As a profile's flag, that lets Cargo keep its build beside the one
    // without them, which other packages' kernels depend on.
    let cfg = format!("--cfg={ROOT_CFG}");
    let rustflags = [root_flags, &[&cfg]].concat();
    let lines = if package.wants_line_info { "line-directives-only" } else { "none" };
    let flags = Value::from(toml! {
        rustflags = rustflags
        debug = lines
    });
    let root = Table::from_iter([(format!("{library}@{}", package.version), flags)]);
    let mut manifest = toml! {
        cargo-features = ["profile-rustflags"]

        [package]
        name = name
        edition = "2024"

        [lib]
        path = "lib.rs"
        crate-type = ["staticlib"]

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
    let mut own = dependency(library, &package.directory, &package.features);
    if let Some(source) = workspace.and_then(|workspace| vendored_git_source(package, workspace)) {
        own.remove("path");
        own.extend(source);
    }
    let others = extra
        .iter()
        .map(|((name, path), features)| (format!("with-{name}"), dependency(name, path, features)));
    let all = [("kernels".to_owned(), own)].into_iter().chain(others);
    manifest.insert(
        "dependencies".into(),
        Table::from_iter(all.map(|(name, entry)| (name, entry.into()))).into(),
    );

    if let Some(Workspace { root: workspace, .. }) = workspace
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

fn dependency<'a>(name: &str, path: &Path, features: impl IntoIterator<Item = &'a String>) -> Table {
    let (path, features) =
        (path.to_string_lossy().into_owned(), Vec::from_iter(features.into_iter().cloned()));
    toml! {
        package = name
        path = path
        default-features = false
        features = features
    }
}

/// `cargo vendor` renames the folders of a git repository's packages, and leaves the paths between them as they were.
/// So such a package resolves only under the source that the outer build knows it by.
fn vendored_git_source(package: &Package, workspace: &Workspace) -> Option<Table> {
    package.directory.join(".cargo-checksum.json").exists().then_some(())?;
    let lock = read_toml(&workspace.lock_file).ok()?;
    let text = |entry: &Value, key: &str| Some(entry.get(key)?.as_str()?.to_owned());
    let is_this = |entry: &&Value| {
        text(entry, "name") == Some(package.name.clone())
            && text(entry, "version") == Some(package.version.clone())
    };
    git_source(&text(lock.get("package")?.as_array()?.iter().find(is_this)?, "source")?)
}

/// The keys of a dependency on a lock file's source, such as `git+https://host/repo?tag=v1#commit`.
fn git_source(source: &str) -> Option<Table> {
    let address = source.strip_prefix("git+")?.split('#').next()?;
    let (url, query) = address.split_once('?').unwrap_or((address, ""));
    let reference = form_urlencoded::parse(query.as_bytes()).map(|(key, name)| (key.into(), (&*name).into()));
    Some(reference.chain([("git".into(), url.into())]).collect())
}

pub(super) fn read_toml(path: &Path) -> Result<Table> {
    Ok(fs::read_to_string(path)?.parse()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_git_source_keeps_its_branch_and_leaves_the_commit_to_the_lock_file() {
        let expected = toml! {
            git = "https://example.org/repo"
            branch = "fix/a+b"
        };
        assert_eq!(git_source("git+https://example.org/repo?branch=fix%2Fa%2Bb#0123"), Some(expected));
        assert_eq!(git_source("registry+https://example.org/index"), None);
    }
}
