//! Compiles the kernels of a crate's library to PTX, with the Rust compiler that builds the crate.
//!
//! A `build.rs` needs one statement in its `main`:
//!
//! ```no_run
//! gpu_layout_build::compile_kernels();
//! ```

mod audit;
mod bundle;
mod explain;
mod package;
mod ptx;
mod shim;
mod spaces;
mod sysroot;

use package::Package;
use std::{env, fs};

const TARGET: &str = "nvptx64-nvidia-cuda";

/// Every failure ends up as text in a warning, so text is all that an error needs to be.
type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Builds this crate's library a second time, for the GPU, and hands the PTX to `#[kernel]`.
///
/// It needs the `rust-src` component. When the GPU build is impossible or fails, the crate still builds:
/// Cargo shows the reason as a warning, the kernels run on the CPU, and launching one on a GPU returns an
/// error with the same reason. Set `GPU_LAYOUT_REQUIRE_PTX=1` to make that a build error.
///
/// # Panics
///
/// When called outside a build script, or when `OUT_DIR` cannot be written.
pub fn compile_kernels() {
    let package = Package::from_environment();
    println!("cargo::rustc-check-cfg=cfg(gpu_layout_root)");
    if env::var("TARGET").is_ok_and(|target| target == TARGET) {
        // Without a file to watch, Cargo would watch the whole package.
        watch(package.directory.join("Cargo.toml"));
        return;
    }

    println!("cargo::rerun-if-env-changed=GPU_LAYOUT_REQUIRE_PTX");
    let required = env::var("GPU_LAYOUT_REQUIRE_PTX").is_ok_and(|value| value == "1");
    let failure = if required { "error" } else { "warning" };
    let kernels = compile(&package).map_err(|error| error.to_string());
    match &kernels {
        Ok(kernels) => {
            report("warning", bundle::distinct(kernels, |kernel| &kernel.warning));
            report(failure, bundle::distinct(kernels, |kernel| &kernel.refusal));
        }
        Err(reason) if required => report(failure, [reason]),
        Err(reason) => report(failure, [format!("kernels will run on the CPU only: {reason}")]),
    }
    let directory = package.out.join("ptx");
    bundle::write(&directory, &kernels).expect("OUT_DIR should be writable");
    println!("cargo::rustc-env=GPU_LAYOUT_PTX={}", directory.display());
}

fn compile(package: &Package) -> Result<Vec<bundle::Kernel>> {
    let cache = package.cache_directory();
    fs::create_dir_all(&cache)?;
    let lock = fs::File::create(cache.join("lock"))?;
    lock.lock()?;
    let sysroot = sysroot::prepare(&package.rustc, &cache)?;
    let output = shim::build(package, &sysroot, &cache)?;
    bundle::split(&ptx::Module::parse(&output.ptx), &output.llvm_ir)
}

fn report(level: &str, messages: impl IntoIterator<Item = impl AsRef<str>>) {
    for message in messages {
        message.as_ref().lines().for_each(|line| println!("cargo::{level}={line}"));
    }
}

fn watch(path: impl AsRef<std::path::Path>) {
    println!("cargo::rerun-if-changed={}", path.as_ref().display());
}

/// A short name for a cache entry.
fn digest(value: impl std::hash::Hash) -> String {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(value))
}
