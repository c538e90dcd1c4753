//! The public items of the libraries, against their record in `tests/surface.txt`. A line that goes or changes is a
//! break. `SURFACE=overwrite` renews the record.

use std::{collections::BTreeSet, env, fs, path::Path, process::Command};

/// Whatever these say follows from the line that names the trait.
const IMPLIED: [&str; 7] = ["::fmt(", "::clone(", "::eq(", "::hash<", "::drop(", "::cmp(", "::partial_cmp("];

/// The auto traits that follow from the others.
const UNRECORDED: [&str; 4] = ["Freeze", "UnsafeUnpin", "marker::Unpin", "StructuralPartialEq"];

#[test]
#[ignore = "needs Rust 1.95, whose JSON it reads, and what the features `cust` and `mpi` need"]
fn the_public_surface_is_as_recorded() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(root).args(["doc", "--quiet", "--workspace", "--lib", "--no-deps", "--all-features"]);
    cargo
        .env("RUSTDOC", root.join(".ci/rustdoc-json"))
        .env("RUSTDOCFLAGS", "-Zunstable-options --output-format=json");
    assert!(cargo.status().unwrap().success());

    let mut found = BTreeSet::new();
    for name in ["gpu_layout", "gpu_layout_build", "gpu_layout_kernels", "gpu_layout_runtime"] {
        let json =
            Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("doc").join(name).with_extension("json");
        let items = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build().unwrap();
        let lines = items.items().map(ToString::to_string);
        let is_news = |line: &String| !IMPLIED.iter().chain(&UNRECORDED).any(|part| line.contains(part));
        found.extend(lines.filter(is_news));
    }
    let path = root.join("tests/surface.txt");
    if env::var("SURFACE").is_ok_and(|value| value == "overwrite") {
        fs::write(&path, String::from_iter(found.iter().map(|line| format!("{line}\n")))).unwrap();
    }
    let recorded = BTreeSet::from_iter(fs::read_to_string(path).unwrap().lines().map(String::from));
    let [gone, new] = [recorded.difference(&found), found.difference(&recorded)].map(Vec::from_iter);
    assert!(gone.is_empty() && new.is_empty(), "gone: {gone:#?}\nnew: {new:#?}");
}
