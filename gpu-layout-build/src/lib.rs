//! Compiles the kernels of a crate's library to PTX, with the Rust compiler that builds the crate.
//!
//! A `build.rs` needs one statement in its `main`:
//!
//! ```no_run
//! gpu_layout_build::compile_kernels();
//! ```

mod bundle;
mod cargo;
mod compiler;
mod nvptx;
mod tool;

use cargo::{Package, report, watch};
use compiler::Compiler;
use gpu_layout_abi::{
    bundle_folder_variable,
    names::{GPU_BUILD_CFG, ROOT_CFG},
};
use std::{env, fs};

/// Every failure ends up as text in a warning, so text is all that an error needs to be.
type Result<T> = std::result::Result<T, Error>;

type Error = Box<dyn std::error::Error + Send + Sync>;

/// Builds this crate's library a second time, for the GPU, and hands the PTX to `#[kernel]`.
///
/// It needs the `rust-src` component. When the GPU build is impossible or fails, the crate still builds:
/// Cargo shows the reason as a warning, the kernels run on the CPU, and launching one on a GPU returns an
/// error with the same reason. Set `GPU_LAYOUT_REQUIRE_PTX=1` to make that a build error.
///
/// The GPU build has no `std`, and sets the `cfg` named `gpu_build`. So mark what only the host needs with
/// `#[cfg(not(gpu_build))]`, and list such dependencies under `[target.'cfg(not(gpu_build))'.dependencies]`.
///
/// # Panics
///
/// When called outside a build script, or when `OUT_DIR` cannot be written.
pub fn compile_kernels() {
    let package = Package::from_environment();
    println!("cargo::rustc-check-cfg=cfg({GPU_BUILD_CFG}, {ROOT_CFG})");
    if env::var_os(format!("CARGO_CFG_{}", GPU_BUILD_CFG.to_uppercase())).is_some() {
        // Without a file to watch, Cargo would watch the whole package.
        watch(package.directory.join("Cargo.toml"));
        return;
    }

    cargo::watch_variable("GPU_LAYOUT_REQUIRE_PTX");
    let required = env::var("GPU_LAYOUT_REQUIRE_PTX").is_ok_and(|value| value == "1");
    let failure = if required { "error" } else { "warning" };
    let kernels = compile(&package).map_err(|error| error.to_string());
    match &kernels {
        Ok(kernels) => {
            report("warning", bundle::distinct(kernels, |kernel| kernel.warning.as_ref()));
            report(failure, bundle::distinct(kernels, |kernel| kernel.code.as_ref().err()));
        }
        Err(reason) if required => report(failure, [reason]),
        Err(reason) => report(failure, [format!("kernels will run on the CPU only: {reason}")]),
    }
    let directory = package.out.join("ptx");
    bundle::write(&directory, &kernels).expect("OUT_DIR should be writable");
    println!("cargo::rustc-env={}={}", bundle_folder_variable!(), directory.display());
}

fn compile(package: &Package) -> Result<Vec<bundle::Kernel>> {
    let compiler = Compiler::new(package.rustc.clone())?;
    report("warning", compiler::untested_warning(&compiler.version));
    let cache = package.cache_directory();
    fs::create_dir_all(&cache)?;
    let lock = fs::File::create(cache.join("lock"))?;
    lock.lock()?;
    let tool = tool::prepare(&compiler, package.linker.as_deref(), &cache)?;
    let backend = nvptx::Backend::new(&compiler, &tool, &cache)?;
    backend.kernels(&cargo::nested::build(package, &backend.target, &cache)?, package.jobs)
}

/// A short name for a cache entry.
fn digest(value: impl std::hash::Hash) -> String {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(value))
}
