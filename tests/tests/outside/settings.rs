//! The GPU build sees what the host's sees, under settings that real projects have, and writes none of their files.

use crate::project::*;
use std::{fs, process::Command};

/// The fixture is a `cdylib` too, denies warnings, has a `cfg` in its configuration, and keeps its lock file elsewhere.
pub fn the_gpu_build_follows_the_hosts(project: &Project) {
    let cargo = |action: &str| {
        let mut cargo = project.command(action);
        cargo.envs([
            ("RUSTC_BOOTSTRAP", "1"),
            ("GPU_LAYOUT_REQUIRE_PTX", "1"),
            ("GRID_SIDE", "110000"),
            ("STEP_COUNT", "210000"),
        ]);
        cargo.env_remove("RUSTFLAGS").env_remove("PROFILE");
        cargo
    };
    let expect = |cargo: &mut Command, numbers: &[&str]| {
        run(cargo);
        let ptx = project.built_ptx("settings", "show");
        assert!(numbers.iter().all(|number| ptx.contains(&format!(" {number};"))), "{numbers:?} in {ptx}");
    };
    run(&mut cargo("generate-lockfile"));
    let lock_file = || fs::read_to_string(project.folder.join("locks/Cargo.lock")).unwrap();
    let lock_before = lock_file();

    expect(&mut cargo("check"), &["110000", "210000", "310000", "410000", "510000"]);
    assert!(!run(&mut cargo("check")).contains("Compiling"), "changing nothing rebuilds nothing");
    assert!(lock_file() == lock_before && !project.folder.join("Cargo.lock").exists());
    expect(cargo("check").env("GRID_SIDE", "120000"), &["120000"]);
    expect(cargo("check").env("GRID_SIDE", "120000").env("STEP_COUNT", "220000"), &["220000"]);

    // `cargo llvm-cov` has such a wrapper. The GPU has no runtime for the flag.
    let wrapper = project.folder.join("with-coverage");
    let script =
        "#!/bin/sh\n[ \"$CARGO_CRATE_NAME\" = settings ] && exec \"$@\" -Cinstrument-coverage\nexec \"$@\"\n";
    fs::write(&wrapper, script).unwrap();
    run(Command::new("chmod").arg("+x").arg(&wrapper));
    project.edit("src/table.txt", "41", "42");
    expect(cargo("check").env("RUSTC_WRAPPER", wrapper), &["420000"]);

    // This makes every file system one without locks.
    let source = "#include <errno.h>\nint flock(int file, int how) { errno = ENOSYS; return -1; }\n";
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("no_locks.c"), source).unwrap();
    run(Command::new("cc")
        .args(["-shared", "-fPIC", "no_locks.c", "-o", "no_locks.so"])
        .current_dir(&folder));
    project.edit("src/table.txt", "42", "43");
    expect(cargo("check").env("LD_PRELOAD", folder.path().join("no_locks.so")), &["430000"]);
}
