//! Driving Cargo: what it tells a build script, what the script tells it, and the nested build for the GPU.

mod explain;
pub(crate) mod features;
mod inputs;
mod manifest;
pub(crate) mod nested;
mod outer;
mod package;

pub(crate) use inputs::watch_sources;
pub(crate) use outer::only_checks;
pub(crate) use package::{LINE_INFO_VARIABLE, Package};

use std::{
    collections::BTreeSet,
    fmt::Display,
    path::{Path, PathBuf},
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

/// Whether Cargo reads this process's output. It does not when a macro runs the build.
static IS_LISTENING: AtomicBool = AtomicBool::new(false);

/// Says that this process is a build script.
pub(crate) fn connect() {
    IS_LISTENING.store(true, Ordering::Relaxed);
}

pub(crate) fn tell(instruction: &str, value: impl Display) {
    if IS_LISTENING.load(Ordering::Relaxed) {
        println!("cargo::{instruction}={value}");
    }
}

/// Shows messages to the user. The level is `warning`, or `error` to fail the build.
pub(crate) fn report(level: &str, messages: impl IntoIterator<Item = impl AsRef<str>>) {
    for message in messages {
        match IS_LISTENING.load(Ordering::Relaxed) {
            true => message.as_ref().lines().for_each(|line| tell(level, line)),
            // A macro has no other way to warn.
            false => eprintln!("{level}: {}", message.as_ref()),
        }
    }
}

/// What a GPU build has read.
#[derive(Default)]
pub struct Inputs {
    /// Files and folders.
    pub paths: BTreeSet<PathBuf>,
    /// Environment variables.
    pub variables: BTreeSet<String>,
}

/// What has been watched so far. A macro hands it to the compiler, since Cargo does not listen to it.
pub(crate) static WATCHED: Mutex<Inputs> =
    Mutex::new(Inputs { paths: BTreeSet::new(), variables: BTreeSet::new() });

/// Has the build run again when a file, or anything in a folder, changes.
pub(crate) fn watch(path: impl AsRef<Path>) {
    tell("rerun-if-changed", path.as_ref().display());
    WATCHED.lock().unwrap_or_else(PoisonError::into_inner).paths.insert(path.as_ref().into());
}

/// Has the build run again when an environment variable changes.
pub(crate) fn watch_variable(name: &str) {
    tell("rerun-if-env-changed", name);
    WATCHED.lock().unwrap_or_else(PoisonError::into_inner).variables.insert(name.into());
}
