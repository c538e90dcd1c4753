//! The outer build: the Cargo that the user started, its workspace and its lock file. Cargo names none of them.

use super::Package;
use crate::compiler::run;
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

/// What Linux knows of the process that started this one.
fn parent(what: &str) -> Option<PathBuf> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let id = status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim();
    Some(Path::new("/proc").join(id).join(what))
}

fn parents_list(what: &str) -> Option<Vec<String>> {
    let bytes = fs::read(parent(what)?).ok()?;
    Some(String::from_utf8_lossy(&bytes).split_terminator('\0').map(String::from).collect())
}

/// Cargo's command line, where the system tells.
pub(super) fn arguments() -> Vec<String> {
    parents_list("cmdline").unwrap_or_default()
}

/// Whether Cargo was asked for no code. A wrong answer costs only time.
pub(crate) fn only_checks() -> bool {
    let action = arguments().into_iter().skip(1).find(|word| !word.starts_with(['-', '+']));
    matches!(action.as_deref(), Some("check" | "c" | "clippy" | "doc" | "d" | "fix" | "rustdoc"))
}

/// The value that a variable had before Cargo set its own, where the system tells.
pub(super) fn variable(name: &str) -> Option<String> {
    parents_list("environ")?
        .iter()
        .find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
}

/// Only a shell keeps `PWD` true, so that is the second choice.
pub(super) fn started_in() -> PathBuf {
    let folder = parent("cwd").and_then(|link| fs::read_link(link).ok());
    folder.or_else(|| env::var_os("PWD").map(PathBuf::from)).unwrap_or_default()
}

/// The workspace being built, whose lock file and patches the GPU build has to follow.
pub(super) struct Workspace {
    pub root: PathBuf,
    pub lock_file: PathBuf,
}

impl Workspace {
    /// Unless Cargo is configured to keep it elsewhere, the lock file is the nearest one that lists this package:
    /// from the target directory, from where Cargo was started, or from the package itself.
    pub fn find(package: &Package) -> Option<Self> {
        let (entry, started_in) = (format!("name = \"{}\"", package.name), started_in());
        let folders =
            [&package.out, &started_in, &package.directory].into_iter().flat_map(|start| start.ancestors());
        let usual = folders.map(|folder| Self { root: folder.into(), lock_file: folder.join("Cargo.lock") });
        let mut candidates = Self::configured(package, &started_in).into_iter().chain(usual);
        candidates.find(|workspace| {
            fs::read_to_string(&workspace.lock_file).is_ok_and(|lock| lock.contains(&entry))
        })
    }

    /// The workspace whose lock file is at `resolver.lockfile-path`, if that is set.
    fn configured(package: &Package, started_in: &Path) -> Option<Self> {
        let cargo = |arguments: &str| {
            let mut command = Command::new(&package.cargo);
            run(command.current_dir(started_in).env("RUSTC_BOOTSTRAP", "1").args(arguments.split(' ')), "")
                .ok()
        };
        // The answer reads `resolver.lockfile-path = "path" # origin`.
        let answer = cargo("-Zunstable-options config get --show-origin resolver.lockfile-path")?;
        let setting: toml::Table = answer.parse().ok()?;
        let origin = Path::new(answer.trim_end().rsplit_once(" # ")?.1);
        let base = origin.ancestors().nth(2).filter(|_| origin.is_file()).unwrap_or(started_in);
        let manifest = cargo("locate-project --workspace --message-format=plain");
        let root = manifest
            .as_ref()
            .and_then(|path| Path::new(path.trim_end()).parent())
            .unwrap_or(&package.directory);
        Some(Self {
            root: root.into(),
            lock_file: base.join(setting.get("resolver")?.get("lockfile-path")?.as_str()?),
        })
    }

    /// A folder from which Cargo finds the outer build's configuration.
    pub fn configuration(&self) -> PathBuf {
        Some(started_in()).filter(|folder| folder.starts_with(&self.root)).unwrap_or(self.root.clone())
    }
}
