//! What Cargo tells a build script about its package.

use crate::Result;
use std::{env, path::PathBuf};
use toml::Table;

/// If this is 1, the GPU's code says which line of the package each instruction comes from.
pub(crate) const LINE_INFO_VARIABLE: &str = "GPU_LAYOUT_LINE_INFO";

/// The variables that a package is made from. Only the last two may be missing.
const VARIABLES: [&str; 13] = [
    "CARGO_PKG_NAME",
    "CARGO_PKG_VERSION",
    "CARGO_MANIFEST_DIR",
    "CARGO_CFG_FEATURE",
    "CARGO_ENCODED_RUSTFLAGS",
    "OUT_DIR",
    "CARGO",
    "RUSTC",
    "NUM_JOBS",
    "HOST",
    "TARGET",
    "RUSTC_LINKER",
    LINE_INFO_VARIABLE,
];

pub(crate) struct Package {
    pub name: String,
    pub version: String,
    pub directory: PathBuf,
    pub features: Vec<String>,
    /// The `--cfg` flags that the host's build was given, by `RUSTFLAGS` or by Cargo's configuration.
    pub cfgs: Vec<String>,
    pub out: PathBuf,
    pub cargo: String,
    pub rustc: String,
    /// The linker for programs that run on this machine, unless it is the default.
    pub linker: Option<String>,
    /// How many threads the build may use.
    pub jobs: usize,
    pub wants_line_info: bool,
    /// What it was made from.
    pub variables: Table,
}

impl Package {
    pub fn from_environment() -> Result<Self> {
        Self::new(
            VARIABLES.iter().filter_map(|&name| Some((name.into(), env::var(name).ok()?.into()))).collect(),
        )
    }

    pub fn new(variables: Table) -> Result<Self> {
        let get = |name: &str| {
            variables.get(name).and_then(|value| value.as_str()).ok_or_else(|| format!("{name} is not set"))
        };
        Ok(Self {
            name: get("CARGO_PKG_NAME")?.into(),
            version: get("CARGO_PKG_VERSION")?.into(),
            directory: get("CARGO_MANIFEST_DIR")?.into(),
            features: gpu_features(get("CARGO_PKG_NAME")?, get("CARGO_CFG_FEATURE")?),
            cfgs: cfg_flags(get("CARGO_ENCODED_RUSTFLAGS")?),
            wants_line_info: get(LINE_INFO_VARIABLE) == Ok("1"),
            out: get("OUT_DIR")?.into(),
            cargo: get("CARGO")?.into(),
            rustc: get("RUSTC")?.into(),
            linker: get("RUSTC_LINKER").ok().filter(|_| get("HOST") == get("TARGET")).map(String::from),
            jobs: get("NUM_JOBS")?.parse()?,
            variables,
        })
    }
}

/// The features that the GPU build needs. Leaving out those that only our own host code has lets builds with and without them share
/// the library's kernels.
fn gpu_features(package: &str, features: &str) -> Vec<String> {
    let is_needed = |feature: &&str| {
        package != "gpu-layout-kernels" || !["checkpoint", "default", "mpi"].contains(feature)
    };
    features.split_terminator(',').filter(is_needed).map(str::to_owned).collect()
}

/// The `--cfg` flags among some that are separated as Cargo separates them.
fn cfg_flags(flags: &str) -> Vec<String> {
    let flags = flags.replace("--cfg\x1f", "--cfg=");
    flags.split('\x1f').filter(|flag| flag.starts_with("--cfg=")).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_our_own_features_for_the_host_are_left_out() {
        assert_eq!(super::gpu_features("gpu-layout-kernels", "default,meshes,mpi"), ["meshes"]);
        assert_eq!(super::gpu_features("mine", "default,mpi"), ["default", "mpi"]);
    }

    #[test]
    fn cfgs_are_found_in_both_spellings_and_other_flags_are_left() {
        let flags =
            ["-C", "target-cpu=native", "--cfg", "a", "--cfg=b=\"c d\"", "--check-cfg=cfg(a)"].join("\x1f");
        assert_eq!(super::cfg_flags(&flags), ["--cfg=a", "--cfg=b=\"c d\""]);
    }
}
