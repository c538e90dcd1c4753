//! Makes a short message of a failed GPU build.

/// The first error is shown whole, and this many more by their first two lines.
const FURTHER_ERRORS: usize = 4;

/// What the compiler says of code that needs `std`.
const SIGNS_OF_STD: [&str; 4] = ["`std`", "`alloc`", "cannot find", "undeclared type"];

/// Cuts the log down to its first errors, and says what to do about the usual causes.
pub(crate) fn explain(log: &str, package: &str) -> String {
    let blocks = log.split("\n\n").filter_map(|block| Some(&block[block.find("error")?..]));
    let mut errors = blocks.filter(|block| block.starts_with("error[") || block.starts_with("error:"));
    let first = errors.next().unwrap_or(log);
    let further = errors
        .filter(|error| error.contains("--> "))
        .take(FURTHER_ERRORS)
        .flat_map(|error| error.lines().take(2));
    let shown = Vec::from_iter(first.lines().take(12).chain(further)).join("\n");

    let headline = first.lines().next().unwrap_or_default();
    let advice = match log.split("could not compile `").nth(1).and_then(|rest| rest.split('`').next()) {
        None => "Cargo cannot set up the build for the GPU".to_owned(),
        Some(dependency) if dependency != package => format!(
            "the dependency `{dependency}` does not build for the GPU, which has no `std`. If only the host \
             needs it, list it, or the crate that brings it in, under \
             [target.'cfg(not(gpu_build))'.dependencies]"
        ),
        _ if headline.contains("for type `f32`") || headline.contains("for type `f64`") => {
            "on the GPU, a float has only the methods of `core` and of `gpu_layout::Real`. For the others, call \
             the functions of `gpu_layout::math`"
                .to_owned()
        }
        _ if SIGNS_OF_STD.iter().any(|sign| headline.contains(sign)) => {
            "the library does not build for the GPU, which has no `std`. In kernels use `core`; move host code \
             to another crate or under #[cfg(not(gpu_build))]"
                .to_owned()
        }
        _ => "the library does not build for the GPU".to_owned(),
    };
    format!("{advice}\n{shown}")
}

#[cfg(test)]
mod tests {
    use super::explain;

    #[test]
    fn the_advice_fits_the_error_and_later_errors_are_named() {
        let message = |headline: &str| {
            let log = format!(
                "warning: unused\n\nerror[E0]: {headline}\n --> a.rs:1:1\n\nerror: second\n --> a.rs:2:1\n  |\n\n\
                 error: could not compile `mine` (lib)\n"
            );
            explain(&log, "mine")
        };
        assert!(message("no method named `powi` found for type `f64`").contains("`gpu_layout::math`"));
        assert!(message("cannot find macro `println`").contains("In kernels use `core`"));
        assert_eq!(
            message("mismatched types"),
            "the library does not build for the GPU\nerror[E0]: mismatched types\n --> a.rs:1:1\nerror: second\n --> a.rs:2:1"
        );
    }
}
