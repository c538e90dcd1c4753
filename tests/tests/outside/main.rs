//! Crates outside the repository, built in the ways that people build them.

mod project;
mod release;
mod settings;

use project::*;
use std::{fs, path::Path, process::Command};

#[test]
fn the_sample_in_the_readme_is_the_one_that_is_built() {
    let read = |path: &str| fs::read_to_string(root().join(path)).unwrap();
    let built = ["build.rs", "src/lib.rs", "src/main.rs"]
        .map(|file| read(&format!("tests/fixtures/sample/{file}")))
        .concat();
    for line in read("README.md").split("```rust").nth(1).unwrap().split("```").next().unwrap().lines() {
        assert!(built.contains(line.split("//").next().unwrap().trim()), "{line}");
    }
    let manifest = read("tests/fixtures/sample/Cargo.toml.in");
    for line in read("README.md").split("```toml").nth(1).unwrap().split("```").next().unwrap().lines() {
        assert!(manifest.contains(line.split('{').next().unwrap()), "{line}");
    }
}

#[test]
#[ignore = "needs rust-src, git and some minutes"]
fn from_a_git_url() {
    let folder = tempfile::tempdir().unwrap();
    let source = format!("{{ git = \"{}\" }}", snapshot(root(), &folder.path().join("gpu-layout.git")));
    let project = |fixture| Project::new(folder.path(), fixture, &source);
    let sample = project("sample");
    a_check_leaves_the_gpu_build_to_the_next_build(&sample);
    the_sample_runs_and_its_mistakes_are_explained(&sample);
    the_starter_runs_and_holds_only_the_kernels_that_it_launches(&Project::starter(folder.path(), &source));
    the_sample_is_installed_from_its_own_repository(&sample, folder.path());
    a_workspace_follows_its_features_and_its_edits(&project("workspace"));
    the_traps_are_reported(&project("traps"));
    crates_that_ask_for_std_by_default_work(&project("crates"));
    settings::the_gpu_build_follows_the_hosts(&project("settings"));
    the_algorithms_are_vendored_from_git(&sample, &source);
}

fn a_check_leaves_the_gpu_build_to_the_next_build(sample: &Project) {
    // Only the GPU build reads this file, and the build script does not watch its folder.
    let (file, program) = (sample.folder.join("step.rs"), sample.target.join("debug/sample"));
    let (plain, marked) =
        ("for k in 0..3 {", "#[cfg(gpu_build)]\n{ include!(\"../step.rs\"); }\nfor k in 0..3 {");
    sample.edit("src/lib.rs", plain, marked);
    fs::create_dir(&sample.target).unwrap();
    sample.cleanly("check");
    assert!(!sample.target.join("gpu-layout").exists(), "a check compiles nothing for the GPU");
    for mark in ["440044", "660066"] {
        fs::write(&file, format!("p.id = {mark}")).unwrap();
        assert!(sample.cleanly("run").starts_with("[1.0, 1.0, 1.0] on "));
        assert!(
            embedded_ptx(&program, "sample::drift").contains(mark)
                && embedded_ptx(&program, "gpu_layout::copy").contains(".entry")
        );
    }
    assert!(!sample.cargo("build").contains("Compiling"), "editing nothing rebuilds nothing");
    sample.edit("src/lib.rs", marked, plain);
    sample.edit("Cargo.toml", "edition", "publish = false\nedition");
    assert!(
        !sample.cargo("build").contains("Compiling gpu-layout"),
        "a user's manifest is nothing to the library"
    );
}

fn the_starter_runs_and_holds_only_the_kernels_that_it_launches(starter: &Project) {
    starter.edit(
        "src/lib.rs",
        "/// Takes one",
        "#[kernel]\npub fn never_launched(x: &mut u8) { *x += 1; }\n/// Takes one",
    );
    let (log, manual) =
        (starter.cleanly("run"), fs::read_to_string(root().join("docs/first-simulation.md")).unwrap());
    let rows = Vec::from_iter(log.lines().filter(|line| line.starts_with("time ")));
    assert!(rows.len() == 3 && rows.iter().all(|row| manual.contains(row)), "{log}");
    let program =
        String::from_utf8_lossy(&fs::read(starter.target.join("debug/starter")).unwrap()).into_owned();
    assert!(
        program.contains("kernel name=starter::orbit ")
            && !program.contains("kernel name=starter::never_launched ")
    );
}

fn the_sample_is_installed_from_its_own_repository(sample: &Project, parent: &Path) {
    let (repository, root) = (snapshot(&sample.folder, &parent.join("sample.git")), parent.join("installed"));
    let mut install = sample.command("install --debug --locked --git");
    run(install
        .arg(repository)
        .arg("--root")
        .arg(&root)
        .current_dir(parent)
        .env("GPU_LAYOUT_REQUIRE_PTX", "1"));
    assert!(embedded_ptx(&root.join("bin/sample"), "sample::drift").contains(".entry"));
}

fn the_sample_runs_and_its_mistakes_are_explained(sample: &Project) {
    assert!(sample.cleanly("run").starts_with("[1.0, 1.0, 1.0] on "));
    assert!(sample.target.join("gpu-layout").exists(), "packages share a cache, whoever made the directory");
    assert!(!sample.cargo("build").contains("Compiling"), "editing nothing rebuilds nothing");
    sample.edit("src/lib.rs", "#[kernel]", "pub use std::fs;\n#[kernel]");
    let log = sample.cargo("build");
    assert!(log.contains("under #[cfg(not(gpu_build))]") && log.lines().count() < 20, "{log}");
    sample.edit("src/lib.rs", "pub use std::fs;", "#[cfg(not(gpu_build))]\npub use std::fs;");
    sample.edit("src/lib.rs", "* dt;", "* -dt;");
    assert!(sample.cleanly("run").starts_with("[-1.0, "));
    let plain = sample.built_ptx("sample", "drift");
    run(sample.command("build --lib").env("GPU_LAYOUT_LINE_INFO", "1"));
    let with_lines = sample.built_ptx("sample", "drift");
    let counts = |ptx: &str| ["ld.global", "st.global", "mul.rn"].map(|opcode| ptx.matches(opcode).count());
    assert!(
        with_lines.contains("// src/lib.rs:10:") && with_lines.contains(".file") && !plain.contains(".file"),
        "{with_lines}"
    );
    assert_eq!(counts(&with_lines), counts(&plain));

    // The build script is told of a compiler whose sysroot has no sources.
    let compiler = sample.folder.join("rustc-without-sources");
    fs::write(&compiler, "#!/bin/sh\n[ \"$*\" = --print=sysroot ] && exec pwd\nexec rustc \"$@\"\n").unwrap();
    run(Command::new("chmod").arg("+x").arg(&compiler));
    sample.edit("src/lib.rs", "-dt", "dt");
    let log = run(sample.command("run").env("RUSTC", &compiler).env("CUDA_VISIBLE_DEVICES", ""));
    assert!(log.starts_with("[1.0, ") && log.contains("run `rustup component add rust-src`"), "{log}");

    // That sysroot has no LLVM either, so here `rustc` writes the PTX, as on Windows.
    let sources =
        format!("{}/lib/rustlib/src/rust/library", run(Command::new("rustc").arg("--print=sysroot")).trim());
    let log = run(sample
        .command("check")
        .env("RUSTC", &compiler)
        .env("RUST_SRC_PATH", sources)
        .env("GPU_LAYOUT_REQUIRE_PTX", "1"));
    assert!(!log.contains("warning") && sample.built_ptx("sample", "drift").contains(".entry"), "{log}");
}

fn crates_that_ask_for_std_by_default_work(crates: &Project) {
    run(crates.command("check").env("GPU_LAYOUT_REQUIRE_PTX", "1"));
    for kernel in ["turn", "spin", "stretches"] {
        assert!(crates.built_ptx("crates", kernel).contains(".entry"));
    }
}

/// `cargo vendor` renames `runtime/`, which the algorithms' manifest reaches by its path.
fn the_algorithms_are_vendored_from_git(sample: &Project, source: &str) {
    let source = source.replace(" }", ", default-features = false }");
    sample.edit("Cargo.toml", "[dependencies]", &format!("[dependencies]\ngpu-layout-kernels = {source}"));
    let config = sample.command("vendor --respect-source-config").output().unwrap().stdout;
    fs::create_dir(sample.folder.join(".cargo")).unwrap();
    fs::write(sample.folder.join(".cargo/config.toml"), config).unwrap();
    run(sample.command("check --offline").env("GPU_LAYOUT_REQUIRE_PTX", "1"));
    assert!(sample.built_ptx("gpu-layout-kernels", "sort_pass").contains(".entry"));
}

/// It has kernels in two crates, their record in a third, and a member that needs `std`.
fn a_workspace_follows_its_features_and_its_edits(workspace: &Project) {
    let expect = |features: &str, stiffness: &str| {
        assert!(
            workspace
                .cleanly(&format!("run -p app --features={features}"))
                .starts_with(&format!("x = {stiffness}\n"))
        );
        assert!(embedded_ptx(&workspace.target.join("debug/app"), "forces::kick").contains(stiffness));
        assert!(embedded_ptx(&workspace.target.join("debug/app"), "moves::shift").contains(".entry"));
    };
    expect("", "330033");
    expect("stiff", "770077");
    // The crate with the kernel does not ask for this feature, and its build script does not run again.
    expect("records/stiff", "770077");
    expect("", "330033");
    workspace.edit("records/src/lib.rs", "330033", "550055");
    expect("", "550055");
    assert!(!workspace.cargo("build -p app").contains("Compiling"), "editing nothing rebuilds nothing");
    ["check", "clippy", "doc --no-deps"].into_iter().for_each(|action| drop(workspace.cleanly(action)));

    workspace.edit(
        "moves/Cargo.toml",
        "[dependencies]",
        "[dependencies]\nhost-only = { path = \"../host-only\" }",
    );
    let log = workspace.cargo("build -p moves");
    assert!(log.contains("the dependency `host-only` does not build for the GPU"), "{log}");
    assert!(log.contains("host-only = { default-features = false, path = \"../host-only\" }"), "{log}");
}

fn the_traps_are_reported(traps: &Project) {
    let log = traps.cargo("build");
    for expected in [
        "`traps::slow::indexed` is slow at src/slow.rs:11: `p.pos` is indexed at run time",
        "copies the record to the stack. Take the record as a `RecordMut<T>`",
        "`traps::slow::in_a_helper` is slow at src/slow.rs:13: `row` is indexed",
        "`traps::slow::large` is slow at src/slow.rs:20: `s.bins` is indexed",
        "`traps::slow::large_at_a_constant` is slow at src/slow.rs:60: `s.bins` cannot be kept in registers",
        "`traps::slow::large_summed` is slow at src/slow.rs:64: an array cannot",
        "`traps::slow::wide` is slow at src/slow.rs:24: `w.bins` is indexed",
        "`traps::slow::table` is slow at src/slow.rs:27: `masses` is indexed",
        "copies the parameter to the stack. Pass that table in a `GpuVec`",
        "`traps::slow::never_inlined` is slow at src/slow.rs:33: `helper` is not inlined",
        "`traps::allocating` uses the heap",
        "`traps::printing` prints with a macro of `std`",
        "`traps::timed` does not compile for the GPU: ",
        "`Instant`",
        "`traps::calling_the_host` does not compile for the GPU: ",
        "no method named `on_the_host`",
        "`traps::beyond_llvm` cannot be compiled for the GPU, since LLVM reports: ",
        "`traps::global_counter` uses `core::sync::atomic`",
        "`traps::global_variable` uses a mutable static",
        "`traps::smuggled_lane` uses `core::sync::atomic`",
        "`traps::missing_function` calls `j0f`",
    ] {
        assert!(log.contains(expected), "{expected}: {log}");
    }
    assert!(!log.contains("harmless"), "{log}");
    assert!(traps.built_ptx("traps", "harmless").contains(".entry"), "the others' faults cost it nothing");
}

#[test]
#[ignore = "needs rust-src, tar and some minutes"]
fn from_packages_vendored_offline_through_cargo_install() {
    let folder = tempfile::tempdir().unwrap();
    let sample = Project::new(folder.path(), "sample", "\"0.1\"");
    let names =
        ["gpu-layout", "gpu-layout-abi", "gpu-layout-build", "gpu-layout-derive", "gpu-layout-runtime"];
    let packages = format!("package --no-verify --allow-dirty --exclude-lockfile -p {}", names.join(" -p "));
    run(sample.command(&packages).current_dir(root()));
    let patches = names.map(|name| {
        let package = sample.target.join(format!("package/{name}-0.1.0.crate"));
        run(Command::new("tar").arg("-xf").arg(package).current_dir(&folder));
        format!("{name} = {{ path = \"../{name}-0.1.0\" }}\n")
    });
    sample.edit(
        "Cargo.toml",
        "[dependencies]",
        &format!("[patch.crates-io]\n{}[dependencies]", patches.concat()),
    );

    sample.cargo("vendor --respect-source-config");
    fs::create_dir(sample.folder.join(".cargo")).unwrap();
    let config =
        "[source.crates-io]\nreplace-with = \"vendored\"\n[source.vendored]\ndirectory = \"vendor\"\n";
    fs::write(sample.folder.join(".cargo/config.toml"), config).unwrap();
    let (home, mut install) =
        (folder.path().join("empty home"), sample.command("install --debug --locked --offline --path ."));
    run(install.env("CARGO_HOME", &home).env("GPU_LAYOUT_REQUIRE_PTX", "1"));
    assert!(run(&mut Command::new(home.join("bin/sample"))).starts_with("[1.0, 1.0, 1.0] on "));
    assert!(embedded_ptx(&home.join("bin/sample"), "sample::drift").contains(".entry"));
}
