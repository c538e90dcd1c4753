//! Makes a short message of a failed GPU build.

use gpu_layout_abi::names::BrokenKernel;
use toml::{Table, Value};

/// The first error is shown whole, and this many more by their first two lines.
const FURTHER_ERRORS: usize = 4;

/// What the compiler says of code that needs more than the GPU build has.
const SIGNS_OF_HOST_CODE: [&str; 5] =
    ["`std`", "cannot find", "undeclared type", "unresolved import", "failed to resolve"];

/// Crates that need a feature in place of `std` to have the functions of floats.
const WITH_LIBM: [&str; 7] = ["glam", "nalgebra", "num", "num-complex", "num-traits", "simba", "euclid"];

fn errors(log: &str) -> impl Iterator<Item = &str> {
    let blocks = log.split("\n\n").filter_map(|block| Some(&block[block.find("error")?..]));
    blocks.filter(|block| block.starts_with("error[") || block.starts_with("error:"))
}

/// The files and lines that a log points at.
pub(super) fn places(log: &str) -> impl Iterator<Item = (&str, usize)> {
    log.lines().filter_map(|line| {
        let (file, line) = line.trim().strip_prefix("--> ")?.rsplit_once(':')?.0.rsplit_once(':')?;
        Some((file, line.parse().ok()?))
    })
}

/// Each error as a line that tells `#[kernel]` to leave out a body, should the error lie in one.
pub(super) fn broken_kernels(log: &str) -> impl Iterator<Item = String> {
    errors(log).filter_map(|error| {
        let ((file, line), headline) = (places(error).next()?, error.lines().next()?);
        Some(BrokenKernel::line(file, line, &format!("{file}:{line}: {headline}")).to_string())
    })
}

/// Cuts the log down to its first errors, and says what to do about the usual causes. `users` lists the packages that
/// depend on one, directly or not, and that one itself.
pub(super) fn explain(log: &str, package: &str, manifest: &Table, users: impl Fn(&str) -> String) -> String {
    let mut errors = errors(log);
    let first = errors.next().unwrap_or(log);
    let further = errors
        .filter(|error| error.contains("--> "))
        .take(FURTHER_ERRORS)
        .flat_map(|error| error.lines().take(2));
    let shown = Vec::from_iter(first.lines().take(12).chain(further)).join("\n");

    let headline = first.lines().next().unwrap_or_default();
    let advice = match log.split("could not compile `").nth(1).and_then(|rest| rest.split('`').next()) {
        None => "Cargo cannot set up the build for the GPU".to_owned(),
        Some(dependency) if dependency != package => about_dependency(dependency, manifest, &users(dependency)),
        _ if SIGNS_OF_HOST_CODE.iter().any(|sign| headline.contains(sign)) => {
            "the library does not build for the GPU, which has no operating system and launches no kernels. Move host \
             code to another crate, or under #[cfg(not(gpu_build))]"
                .to_owned()
        }
        _ => "the library does not build for the GPU".to_owned(),
    };
    format!("{advice}\n{shown}")
}

fn about_dependency(failed: &str, manifest: &Table, users: &str) -> String {
    let mut advice =
        format!("the dependency `{failed}` does not build for the GPU, which has only a part of `std`.");
    let listed = manifest.get("dependencies").and_then(Value::as_table).into_iter().flatten();
    for (key, entry) in listed {
        let name = entry.get("package").and_then(Value::as_str).unwrap_or(key);
        if !users.lines().any(|user| user.split(' ').next() == Some(name)) {
            continue;
        }
        let mut reduced = entry
            .as_table()
            .cloned()
            .unwrap_or_else(|| Table::from_iter([("version".into(), entry.clone())]));
        let mut features = reduced
            .remove("features")
            .and_then(|list| list.try_into::<Vec<String>>().ok())
            .unwrap_or_default();
        features.retain(|feature| feature != "std" && feature != "libm");
        features.extend(WITH_LIBM.contains(&name).then(|| "libm".into()));
        reduced.insert("default-features".into(), false.into());
        reduced.extend((!features.is_empty()).then(|| ("features".into(), features.into())));
        let file =
            if entry.get("workspace").is_some() { "here and in the workspace's manifest" } else { "instead" };
        advice += &format!(
            "\nIf kernels use `{key}`, turn its default features off {file}:\n    {key} = {}\n\
             If only the host does, move its line under:\n    [target.'cfg(not(gpu_build))'.dependencies]",
            Value::from(reduced)
        );
    }
    advice
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(headline: &str, failed: &str) -> String {
        let log = format!(
            "warning: unused\n\nerror[E0]: {headline}\n --> a.rs:1:1\n\nerror: second\n --> a.rs:2:1\n  |\n\n\
             error: could not compile `{failed}` (lib)\n"
        );
        let manifest = "[dependencies]\nnalgebra = \"0.34\"\nother = \"1\"".parse().unwrap();
        explain(&log, "mine", &manifest, |name| format!("{name} v1.0.0\nnalgebra v0.34.0\nmine v0.1.0"))
    }

    #[test]
    fn the_advice_fits_the_error_and_later_errors_are_named() {
        assert!(message("cannot find `fs` in `std`", "mine").contains("#[cfg(not(gpu_build))]"));
        assert_eq!(
            message("mismatched types", "mine"),
            "the library does not build for the GPU\nerror[E0]: mismatched types\n --> a.rs:1:1\nerror: second\n --> a.rs:2:1"
        );
    }

    #[test]
    fn a_failure_deep_in_a_dependency_gets_the_line_of_the_one_that_brings_it_in() {
        let advice = message("anything", "matrixmultiply");
        let line = "    nalgebra = { default-features = false, features = [\"libm\"], version = \"0.34\" }\n";
        assert!(advice.contains(line) && !advice.contains("other"), "{advice}");
    }
}
