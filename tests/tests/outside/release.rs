//! The programs of each earlier release, unchanged, on today's library.

use crate::project::*;
use std::{fs, path::Path, process::Command};

#[test]
#[ignore = "needs rust-src, tar and some minutes"]
fn the_tutorials_and_particles_of_the_first_release_build_and_run() {
    let folder = tempfile::tempdir().unwrap();
    // In our own target directory they share the library's GPU build. With a profile of their own they wait for no other build.
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap().into();
    let project = Project { folder: folder.path().into(), target };
    let profile = "--profile=earlier --config=profile.earlier.inherits='dev' --config=profile.earlier.package.particles.opt-level=0";
    run(Command::new("tar").arg("-xf").arg(root().join("tests/releases/first.tar.gz")).current_dir(&folder));
    // Only the workspace's list of members and its paths to the library change.
    let manifest = fs::read_to_string(project.folder.join("Cargo.toml")).unwrap();
    let members = manifest.lines().find(|line| line.starts_with("members")).unwrap();
    project.edit("Cargo.toml", members, "members = [\"examples/*\"]");
    project.edit("Cargo.toml", "path = \"", &format!("path = \"{}/", root().display()));
    fs::copy(root().join("Cargo.lock"), project.folder.join("Cargo.lock")).unwrap();
    run(project.command(&format!("build --bins --examples {profile}")).env("GPU_LAYOUT_REQUIRE_PTX", "1"));

    let programs = project.target.join("earlier");
    let names = fs::read_dir(project.folder.join("examples/tutorials")).unwrap().map(Result::unwrap);
    let tutorials = Vec::from_iter(names.filter(|entry| entry.path().is_dir()));
    assert_eq!(tutorials.len(), 14);
    for tutorial in tutorials {
        // Each checks its own result.
        run(Command::new(programs.join("examples").join(tutorial.file_name())).current_dir(&folder));
    }

    let data = root().join("examples/particles/tests/data");
    let expected = fs::read_to_string(data.join("melt-864.thermo.csv")).unwrap();
    let numbers =
        |row: &str| Vec::from_iter(row.split([',', ' ']).filter_map(|word| word.parse::<f64>().ok()));
    let row_at_100 =
        |text: &str| text.lines().map(numbers).find(|row| row.len() == 6 && row[0] == 100.0).unwrap();
    for file in ["melt-864.data", "melt-864.extxyz"] {
        let log = run(Command::new(programs.join("particles"))
            .arg("--input")
            .arg(data.join(file))
            .args(["--steps", "100"]));
        let (found, expected) = (row_at_100(&log), row_at_100(&expected));
        assert!(
            found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-6),
            "{file}: {found:?} {expected:?}"
        );
    }
}
