//! Compiles the kernels of a crate's library to PTX, with the Rust compiler that builds the crate.
//!
//! A `build.rs` needs one statement in its `main`:
//!
//! ```no_run
//! gpu_layout_build::compile_kernels();
//! ```

mod bundle;
mod cache;
mod cargo;
mod compiler;
mod late;
mod nvptx;
mod tool;

use cargo::{Package, features::Features, nested::Nested, report, tell, watch};
use compiler::Compiler;
use gpu_layout_abi::{
    bundle_folder_variable,
    names::{GPU_BUILD_CFG, ROOT_CFG},
};
use std::env;

#[doc(hidden)]
pub use {
    compiler::problems as __problems,
    late::{bundle_folder as __bundle_folder, take_inputs as __take_inputs},
};

/// Every failure ends up as text in a warning, so text is all that an error needs to be.
type Result<T> = std::result::Result<T, Error>;

type Error = Box<dyn std::error::Error + Send + Sync>;

/// Builds this crate's library a second time, for the GPU, and hands the PTX to `#[kernel]`.
///
/// It needs the `rust-src` component. When the GPU build is impossible or fails, the crate still builds:
/// Cargo shows the reason as a warning, the kernels run on the CPU, and launching one on a GPU returns an
/// error with the same reason. Set `GPU_LAYOUT_REQUIRE_PTX=1` to make that a build error. Set
/// `GPU_LAYOUT_LINE_INFO=1` to give Nsight and `compute-sanitizer` the source line of each instruction.
///
/// `cargo check`, `cargo clippy` and `cargo doc` leave the GPU build to the next command that compiles the crate, unless
/// `GPU_LAYOUT_REQUIRE_PTX` is 1.
///
/// The GPU build has `core`, `alloc` and the methods of floats, but nothing of `std` that needs an operating system.
/// It sets the `cfg` named `gpu_build`. So mark what only the host needs with `#[cfg(not(gpu_build))]`, and list such
/// dependencies under `[target.'cfg(not(gpu_build))'.dependencies]`.
///
/// # Panics
///
/// When called outside a build script, or when `OUT_DIR` cannot be written.
pub fn compile_kernels() {
    cargo::connect();
    let package = Package::from_environment().expect("`compile_kernels` should be called from build.rs");
    tell("rustc-check-cfg", format!("cfg({GPU_BUILD_CFG}, {ROOT_CFG})"));
    if env::var_os(format!("CARGO_CFG_{}", GPU_BUILD_CFG.to_uppercase())).is_some() {
        // Without a file to watch, Cargo would watch the whole package.
        watch(package.directory.join("Cargo.toml"));
        return;
    }

    cargo::watch_variable(cargo::LINE_INFO_VARIABLE);
    cargo::watch_variable("GPU_LAYOUT_REQUIRE_PTX");
    let required = env::var("GPU_LAYOUT_REQUIRE_PTX").is_ok_and(|value| value == "1");
    // Without `rust-src` the build fails at once, and has Cargo watch for its arrival.
    let is_deferred = !required
        && cargo::only_checks()
        && Compiler::new(package.rustc.clone().into()).is_ok_and(|compiler| compiler.library().is_ok());
    let (kernels, features) = if is_deferred {
        cargo::watch_sources(&package);
        (Err("`cargo check` does not compile kernels".into()), Features::new())
    } else {
        let (kernels, features) = compile_or_explain(&package, &Features::new());
        complain(&kernels, required);
        (kernels, features)
    };
    let directory = package.out.join("ptx");
    bundle::write(&directory, &kernels).expect("OUT_DIR should be writable");
    if is_deferred || !features.is_empty() {
        late::leave_recipe(&directory, package, (!is_deferred).then_some(&features))
            .expect("OUT_DIR should be writable");
    }
    tell("rustc-env", format!("{}={}", bundle_folder_variable!(), directory.display()));
}

/// Shows what is slow or cannot be compiled. With `required`, the latter fails the build.
fn complain(kernels: &bundle::Kernels, required: bool) {
    let failure = if required { "error" } else { "warning" };
    match kernels {
        Ok(kernels) => {
            report("warning", bundle::distinct(kernels, |kernel| kernel.warning.as_ref()));
            report(failure, bundle::distinct(kernels, |kernel| kernel.code.as_ref().err()));
        }
        Err(reason) if required => report(failure, [reason]),
        Err(reason) => report(failure, [format!("kernels will run on the CPU only: {reason}")]),
    }
}

fn compile_or_explain(package: &Package, extra: &Features) -> (bundle::Kernels, Features) {
    match compile(package, extra) {
        Ok((kernels, features)) => (Ok(kernels), features),
        Err(error) => (Err(error.to_string()), Features::new()),
    }
}

/// Returns the entry points, and the features that the user's other packages had.
fn compile(package: &Package, extra: &Features) -> Result<(Vec<bundle::Kernel>, Features)> {
    let compiler = Compiler::new(package.rustc.clone().into())?;
    report("warning", compiler::untested_warning(&compiler.version));
    let cache = cache::Cache::open(package)?;
    let tool = tool::prepare(&compiler, package.linker.as_deref(), &cache.shared)?;
    let backend = nvptx::Backend::new(&compiler, &tool, &cache.shared)?;
    let nested = Nested::new(package, extra, &backend.target, &cache.exclusive)?;
    Ok((backend.kernels(&nested, package)?, nested.features()?))
}
