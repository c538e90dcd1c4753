//! The features of the user's own packages, which may be more on the host than in the GPU build.
//!
//! Cargo gives a package every feature that anything in the build asks for. The GPU build starts from one library, so
//! it misses those that come from a program which uses the library, or from the command line. Cargo neither tells a
//! build script of them nor runs it again when they change. It does compile the library again, so `#[kernel]` asks.

use super::{Package, outer};
use crate::compiler::run;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    process::Command,
};

/// The features of each package, by its name and its folder.
pub(crate) type Features = BTreeMap<(String, PathBuf), BTreeSet<String>>;

/// With this, `cargo tree` writes a line such as `std,stiff|records v0.1.0 (/folder)`.
pub(super) const FORMAT: &str = "--format={f}|{p}";

/// Keeps the packages that are named by a path, but for gpu-layout's own, whose features change no kernel.
pub(crate) fn parse(tree: &str) -> Features {
    let packages = tree.lines().filter_map(|line| {
        let (features, package) = line.trim_end_matches(" (*)").split_once('|')?;
        let (name, folder) =
            (package.split(' ').next()?, Path::new(package.split_once(" (")?.1.strip_suffix(')')?));
        let features = features.split_terminator(',').map(String::from).collect();
        (folder.is_absolute() && !name.starts_with("gpu-layout"))
            .then(|| ((name.into(), folder.into()), features))
    });
    packages.collect()
}

/// What `parse` reads.
pub(crate) fn format(features: &Features) -> String {
    let line = |((name, folder), features): (&(String, PathBuf), &BTreeSet<String>)| {
        format!("{}|{name} v ({})\n", Vec::from_iter(features.iter().cloned()).join(","), folder.display())
    };
    features.iter().map(line).collect()
}

/// The features that packages of the GPU build have on the host alone. It is empty where the outer Cargo's command
/// line cannot be had.
pub(crate) fn on_host_alone(package: &Package, on_gpu: &Features) -> Features {
    let Some(selection) = selection(&outer::arguments()) else { return Features::new() };
    let mut cargo = Command::new(&package.cargo);
    cargo.current_dir(outer::started_in()).args(["tree", "--offline", "--quiet", "--prefix=none", FORMAT]);
    let mut on_host = parse(&run(cargo.args(selection), "").unwrap_or_default());
    on_host.retain(|name, features| on_gpu.get(name).is_some_and(|known| !features.is_subset(known)));
    on_host
}

/// The arguments with which `cargo tree` resolves features as this command line of Cargo's does.
fn selection(command: &[String]) -> Option<Vec<String>> {
    const WITH_VALUE: [&str; 7] =
        ["-p", "--package", "--exclude", "-F", "--features", "--manifest-path", "--config"];
    const SWITCHES: [&str; 4] = ["--workspace", "--all", "--all-features", "--no-default-features"];
    const WITH_TESTS: [&str; 6] = ["--test", "--bench", "--example", "--all-targets", "test", "bench"];
    let (program, arguments) = command.split_first()?;
    let is_build = Path::new(program).file_stem()? == "cargo" && !arguments.contains(&"install".into());
    let (mut arguments, mut kept, mut edges) =
        (arguments.iter().take_while(|word| *word != "--"), Vec::new(), "normal");
    while let Some(word) = arguments.next() {
        if WITH_VALUE.contains(&&**word) {
            kept.extend([word, arguments.next()?].map(String::clone));
        } else if SWITCHES.contains(&&**word) || WITH_VALUE.iter().any(|flag| word.starts_with(flag)) {
            kept.push(if word == "--all" { "--workspace" } else { word }.into());
        } else if word == "t" || WITH_TESTS.iter().any(|flag| word.starts_with(flag)) {
            edges = "normal,dev";
        }
    }
    kept.push(format!("--edges={edges},no-proc-macro"));
    is_build.then_some(kept)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_users_own_packages_are_listed() {
        let found = parse(
            "a,b|mine v1.0.0 (/my folder) (*)\nstd|theirs v1.0.0\nglam|gpu-layout v0.1.0 (/ours)\n|g v1.0.0 (https://x#1)",
        );
        assert_eq!(format(&found), "a,b|mine v (/my folder)\n");
        assert_eq!(parse(&format(&found)), found);
    }

    #[test]
    fn the_choice_of_packages_and_features_is_taken_from_the_command_line() {
        let select = |line: &str| {
            selection(&Vec::from_iter(line.split(' ').map(String::from))).map(|kept| kept.join(" "))
        };
        let run = select("/bin/cargo run --release -p app --features=a/b -- -p other");
        assert_eq!(run.unwrap(), "-p app --features=a/b --edges=normal,no-proc-macro");
        assert_eq!(
            select("cargo test --all -F x").unwrap(),
            "--workspace -F x --edges=normal,dev,no-proc-macro"
        );
        assert_eq!([select("cargo install app"), select("rust-analyzer build")], [None, None]);
    }
}
