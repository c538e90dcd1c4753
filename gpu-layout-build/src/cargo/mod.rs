//! Driving Cargo: what it tells a build script, what the script tells it, and the nested build for the GPU.

mod explain;
pub(crate) mod nested;
mod package;

pub(crate) use package::Package;

/// Shows messages to the user. The level is `warning`, or `error` to fail the build.
pub(crate) fn report(level: &str, messages: impl IntoIterator<Item = impl AsRef<str>>) {
    for message in messages {
        message.as_ref().lines().for_each(|line| println!("cargo::{level}={line}"));
    }
}

/// Has the build script run again when a file, or anything in a folder, changes.
pub(crate) fn watch(path: impl AsRef<std::path::Path>) {
    println!("cargo::rerun-if-changed={}", path.as_ref().display());
}

/// Has the build script run again when an environment variable changes.
pub(crate) fn watch_variable(name: &str) {
    println!("cargo::rerun-if-env-changed={name}");
}
