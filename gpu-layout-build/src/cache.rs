//! The folder in the target directory that every package and profile shares, so that `core`, the macros and common
//! dependencies are compiled for the GPU once.

use crate::{Result, cargo::Package};
use std::{
    fs,
    path::{Path, PathBuf},
    process,
};

pub(crate) struct Cache {
    /// For what [`create_once`] makes.
    pub shared: PathBuf,
    /// No other build uses this folder meanwhile.
    pub exclusive: PathBuf,
    _lock: fs::File,
}

impl Cache {
    pub fn open(package: &Package) -> Result<Self> {
        // Cargo tags the directory only if it made it. It always keeps a lock file in each profile's folder.
        let holding = |file: &str| package.out.ancestors().find(|folder| folder.join(file).exists());
        let target = holding(".cargo-lock").and_then(Path::parent).or_else(|| holding("CACHEDIR.TAG"));
        let shared = target.unwrap_or(&package.out).join("gpu-layout");
        fs::create_dir_all(&shared)?;
        let lock = fs::File::create(shared.join("lock"))?;
        // Many clusters' file systems have no locks. There each package does its own nested build.
        let exclusive = if lock.lock().is_ok() { shared.clone() } else { package.out.join("nested") };
        Ok(Self { shared, exclusive, _lock: lock })
    }
}

/// Makes a folder with `fill`, unless it exists. It appears only when it is whole, so processes may race to make it.
pub(crate) fn create_once(folder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    if folder.exists() {
        return Ok(());
    }
    let unfinished = folder.with_extension(format!("unfinished-{}", process::id()));
    fs::create_dir_all(&unfinished)?;
    let outcome = fill(&unfinished).and_then(|()| Ok(fs::rename(&unfinished, folder)?));
    if outcome.is_err() {
        fs::remove_dir_all(unfinished)?;
    }
    if folder.exists() { Ok(()) } else { outcome }
}

/// A short name for a cache entry.
pub(crate) fn digest(value: impl std::hash::Hash) -> String {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(value))
}
