//! What Cargo tells a build script about its package, and where the outer build lives.

use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

pub(crate) struct Package {
    pub name: String,
    pub version: String,
    pub directory: PathBuf,
    pub features: Vec<String>,
    pub out: PathBuf,
    pub cargo: OsString,
    pub rustc: OsString,
    /// The linker for programs that run on this machine, unless it is the default.
    pub linker: Option<String>,
    /// How many threads the build may use.
    pub jobs: usize,
}

impl Package {
    pub fn from_environment() -> Self {
        let variable = |name: &str| {
            env::var_os(name).unwrap_or_else(|| panic!("{name} is not set: call this from build.rs"))
        };
        let features = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
        Self {
            name: variable("CARGO_PKG_NAME").to_string_lossy().into_owned(),
            version: variable("CARGO_PKG_VERSION").to_string_lossy().into_owned(),
            directory: variable("CARGO_MANIFEST_DIR").into(),
            features: features.split_terminator(',').map(str::to_owned).collect(),
            out: variable("OUT_DIR").into(),
            cargo: variable("CARGO"),
            rustc: variable("RUSTC"),
            linker: env::var("RUSTC_LINKER").ok().filter(|_| variable("HOST") == variable("TARGET")),
            jobs: variable("NUM_JOBS").to_string_lossy().parse().unwrap_or(1),
        }
    }

    /// A folder in the target directory that every package and profile shares, so that `core` and the
    /// macros are compiled for the GPU once.
    pub fn cache_directory(&self) -> PathBuf {
        // Cargo tags the directory only if it made it. It always keeps a lock in each profile's folder.
        let holding = |file: &str| self.out.ancestors().find(|folder| folder.join(file).exists());
        let target = holding(".cargo-lock").and_then(Path::parent).or_else(|| holding("CACHEDIR.TAG"));
        target.unwrap_or(&self.out).join("gpu-layout")
    }

    /// The root of the workspace being built, whose lock file and patches the GPU build has to follow.
    /// Cargo does not name it, so this takes the nearest lock file that lists this package: from the target
    /// directory, from where Cargo was started, or from the package itself.
    pub fn outer_workspace(&self) -> Option<PathBuf> {
        let entry = format!("name = \"{}\"", self.name);
        let started_in = started_in().unwrap_or_default();
        [&self.out, &started_in, &self.directory]
            .into_iter()
            .flat_map(|start| start.ancestors())
            .find(|folder| {
                fs::read_to_string(folder.join("Cargo.lock")).is_ok_and(|lock| lock.contains(&entry))
            })
            .map(Path::to_owned)
    }
}

/// Only a shell keeps `PWD` true, so Linux is asked for the folder of Cargo's process.
fn started_in() -> Option<PathBuf> {
    #[cfg(target_os = "linux")]
    return fs::read_link(format!("/proc/{}/cwd", std::os::unix::process::parent_id())).ok();
    #[cfg(not(target_os = "linux"))]
    env::var_os("PWD").map(PathBuf::from)
}
