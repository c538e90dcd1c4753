//! Crates outside the repository, which depend on a git snapshot of it.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

fn run(command: &mut Command) -> (String, String) {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let (out, log) = (text(output.stdout), text(output.stderr));
    assert!(output.status.success(), "{command:?}: {log}");
    (out, log)
}

/// Commits the working tree, as it is now, to a repository of its own.
fn snapshot(folder: &Path) -> PathBuf {
    let (repository, root) =
        (folder.join("gpu-layout.git"), Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap());
    run(Command::new("git").args(["init", "--quiet", "--bare"]).arg(&repository));
    for arguments in [
        &["add", "--all"][..],
        &[
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.org",
            "commit",
            "--quiet",
            "--message=Snapshot",
        ],
    ] {
        run(Command::new("git")
            .current_dir(root)
            .env("GIT_DIR", &repository)
            .env("GIT_WORK_TREE", root)
            .args(arguments));
    }
    repository
}

/// Copies a fixture into a folder with a space in its name, and returns a way to run Cargo there.
fn project(folder: &Path, repository: &Path, name: &str) -> (PathBuf, impl Fn(&str) -> (String, String)) {
    let (fixture, project) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name),
        folder.join(format!("my {name}")),
    );
    fs::create_dir_all(project.join("src")).unwrap();
    for file in
        ["build.rs", "src/lib.rs", "src/main.rs"].into_iter().filter(|file| fixture.join(file).exists())
    {
        fs::copy(fixture.join(file), project.join(file)).unwrap();
    }
    let source = format!("{{ git = \"file://{}\" }}", repository.display());
    let manifest = format!(
        "[package]\nname = \"{name}\"\nedition = \"2024\"\n[dependencies]\ngpu-layout = {source}\n[build-dependencies]\ngpu-layout-build = {source}\n"
    );
    fs::write(project.join("Cargo.toml"), manifest).unwrap();
    let target = folder.join("shared target");
    (project.clone(), move |action| {
        run(Command::new(env!("CARGO"))
            .arg(action)
            .current_dir(&project)
            .env("CARGO_TARGET_DIR", &target)
            .env_remove("GPU_LAYOUT_REQUIRE_PTX")
            .env_remove("GPU_LAYOUT_PTX"))
    })
}

#[test]
#[ignore = "needs rust-src, git and some minutes"]
fn the_sample_runs_and_the_traps_are_reported() {
    let folder = tempfile::tempdir().unwrap();
    let repository = snapshot(folder.path());

    let (sample, cargo) = project(folder.path(), &repository, "sample");
    let (out, log) = cargo("run");
    assert!(out.starts_with("[1.0, 1.0, 1.0] on ") && !log.contains("warning"), "{out}{log}");
    assert!(!cargo("build").1.contains("Compiling"), "editing nothing rebuilds nothing");

    let source = fs::read_to_string(sample.join("src/lib.rs")).unwrap();
    fs::write(sample.join("src/lib.rs"), source.replace("* dt;", "* std::hint::black_box(dt);")).unwrap();
    assert!(cargo("build").1.contains("In kernels use `core`"));
    fs::write(sample.join("src/lib.rs"), source.replace("+=", "-=")).unwrap();
    let (out, log) = cargo("run");
    assert!(out.starts_with("[-1.0, ") && !log.contains("warning"), "{out}{log}");

    let log = project(folder.path(), &repository, "traps").1("check").1;
    for expected in [
        "`traps::indexed_at_run_time` keeps a value of",
        "`traps::never_inlined` keeps a value of",
        "`traps::remainder` uses `%` on floats",
        "`traps::global_counter` uses `core::sync::atomic`",
        "`traps::global_variable` uses a mutable static",
        "`traps::smuggled_lane` uses `core::sync::atomic`",
        "`traps::missing_function` calls `j0f`",
    ] {
        assert!(log.contains(expected), "{expected}: {log}");
    }
    assert!(!log.contains("harmless"), "{log}");
}
