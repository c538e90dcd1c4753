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
mod nvptx;
mod tool;

use cargo::{
    Package,
    features::{self, Features},
    nested::Nested,
    report, tell, watch,
};
use compiler::Compiler;
use gpu_layout_abi::{
    bundle_folder_variable,
    names::{GPU_BUILD_CFG, ROOT_CFG},
};
use std::{env, fs, path::Path};

/// The file beside the bundles from which a macro can run the build again.
const RECIPE: &str = "recipe.toml";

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
    let failure = if required { "error" } else { "warning" };
    let (kernels, features) = match compile(&package, &Features::new()) {
        Ok((kernels, features)) => (Ok(kernels), features),
        Err(error) => (Err(error.to_string()), Features::new()),
    };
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
    if !features.is_empty() {
        let mut recipe = package.variables;
        recipe.insert("features".into(), features::format(&features).into());
        fs::write(directory.join(RECIPE), recipe.to_string()).expect("OUT_DIR should be writable");
    }
    tell("rustc-env", format!("{}={}", bundle_folder_variable!(), directory.display()));
}

/// For `#[kernel]`: if the host's build gives the user's other packages more features than the build script's did,
/// builds the kernels again with those. It returns the folder of their bundles, as a path from `directory`.
#[doc(hidden)]
pub fn __follow_features(directory: &Path) -> Result<Option<String>> {
    let Ok(recipe) = fs::read_to_string(directory.join(RECIPE)) else { return Ok(None) };
    let package = Package::new(recipe.parse()?)?;
    let on_gpu = features::parse(package.variables["features"].as_str().unwrap_or_default());
    let extra = features::on_host_alone(&package, &on_gpu);
    if extra.is_empty() {
        return Ok(None);
    }
    // The build script removes this folder whenever anything that it was made from has changed.
    let name = format!("features-{}", cache::digest(&extra));
    cache::create_once(&directory.join(&name), |folder| {
        let (kernels, _) = compile(&package, &extra).map_err(|error| {
            format!("the GPU's code lacks features that the host's has, since it does not build with these:\n{}{error}", features::format(&extra))
        })?;
        Ok(bundle::write(folder, &Ok(kernels))?)
    })?;
    Ok(Some(name))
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
