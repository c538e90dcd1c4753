//! The GPU builds that `#[kernel]` runs, since Cargo will not run the build script again for them.
//!
//! That is so after `cargo check`, which shares the script's output with `cargo build`, and where the host's build has features
//! that the script could not know of. The script leaves a recipe for both cases.

use crate::{
    Result, bundle,
    cache::{create_once, digest},
    cargo::{
        Inputs, Package, WATCHED,
        features::{self, Features},
    },
    compile, compile_or_explain, complain,
};
use std::{
    env, fs, io,
    path::{Path, PathBuf},
    sync::PoisonError,
};

const RECIPE: &str = "recipe.toml";

/// `features` are those that the user's other packages had in the script's GPU build, if it ran one.
pub(crate) fn leave_recipe(
    directory: &Path,
    package: Package,
    features: Option<&Features>,
) -> io::Result<()> {
    let mut recipe = package.variables;
    recipe.extend(features.map(|features| ("features".into(), features::format(features).into())));
    fs::write(directory.join(RECIPE), recipe.to_string())
}

/// Returns the folder whose bundles suit the crate that is being compiled, as a path from the script's `directory`.
pub fn bundle_folder(directory: &Path) -> Result<PathBuf> {
    let Some(recipe) = fs::read_to_string(directory.join(RECIPE)).ok().filter(|_| makes_code()) else {
        return Ok(PathBuf::new());
    };
    let package = Package::new(recipe.parse()?)?;
    let (first, on_gpu) = match package.variables.get("features") {
        Some(features) => (None, features::parse(features.as_str().unwrap_or_default())),
        None => {
            let (kernels, features) = compile_or_explain(&package, &Features::new());
            (Some(kernels), features)
        }
    };
    let extra = if on_gpu.is_empty() { on_gpu } else { features::on_host_alone(&package, &on_gpu) };
    let with_extra = || {
        compile(&package, &extra).map(|(kernels, _)| Ok(kernels)).map_err(|error| {
            format!("the GPU's code lacks features that the host's has, since it does not build with these:\n{}{error}", features::format(&extra))
        })
    };
    // The script removes these folders whenever it runs. It watches all that its own GPU build has read, so the features are enough
    // to name a folder then. A build that it left undone has to be repeated, to see whether anything has changed.
    let (name, kernels) = match first {
        None if extra.is_empty() => return Ok(PathBuf::new()),
        None => (format!("features-{}", digest(&extra)), None),
        Some(kernels) => {
            let kernels = if extra.is_empty() { kernels } else { with_extra()? };
            complain(&kernels, false);
            (format!("late-{}", digest(&kernels)), Some(kernels))
        }
    };
    create_once(&directory.join(&name), |folder| {
        bundle::write(folder, &kernels.map_or_else(with_extra, Ok)?)?;
        // Cargo would compile the crate once more if a file that it includes were newer than the compiler's start.
        let time = fs::metadata(directory.join(RECIPE))?.modified()?;
        fs::read_dir(folder)?.try_for_each(|file| {
            Ok(fs::File::options().write(true).open(file?.path())?.set_modified(time)?)
        })
    })?;
    Ok(name.into())
}

/// Returns what those builds have read since the last call, for the compiler to depend on.
pub fn take_inputs() -> Inputs {
    std::mem::take(&mut WATCHED.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Whether this process is a compiler that writes more than metadata. An editor's is not, and nor is `rustdoc`.
fn makes_code() -> bool {
    env::args_os()
        .any(|word| word.to_str().is_some_and(|word| word.starts_with("--emit=") && word.contains("link")))
}
