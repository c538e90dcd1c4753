//! The public items of the libraries, against their record in `tests/surface.txt`. A line that goes or changes is a
//! break. `SURFACE=overwrite` renews the record.

use gpu_layout::{accumulate::Add, memory::*, prelude::*, team::*, *};
use gpu_layout_kernels::{Bricks, CellList, Cells, Domain, Jagged, Lattice, Population};
use std::{collections::BTreeSet, env, fs, path::Path, process::Command};

/// Whatever these say follows from the line that names the trait.
const IMPLIED: [&str; 7] = ["::fmt(", "::clone(", "::eq(", "::hash<", "::drop(", "::cmp(", "::partial_cmp("];

/// The auto traits that follow from the others.
const UNRECORDED: [&str; 4] = ["Freeze", "UnsafeUnpin", "marker::Unpin", "StructuralPartialEq"];

/// The record does not show the defaults of parameters, so these do.
macro_rules! defaults {
    ($($short:ty = $long:ty;)*) => { $(const _: for<'a> fn($short) -> $long = |same| same;)* };
}

defaults! {
    (GpuVec<u8>, Mirrored<u8>, Population<u8>) = (GpuVec<u8, Soa>, Mirrored<u8, Soa>, Population<u8, Soa>);
    (GpuSlice<'a, u8>, GpuSliceMut<'a, u8>) = (GpuSlice<'a, u8, usize>, GpuSliceMut<'a, u8, usize>);
    (View<'a, u8>, ViewMut<'a, u8>, Iter<'a, u8>) = (View<'a, u8, usize>, ViewMut<'a, u8, usize>, Iter<'a, u8, usize>);
    (AtomicView<'a, u8>, UnsafeView<'a, u8>) = (AtomicView<'a, u8, usize>, UnsafeView<'a, u8, usize>);
    (Total<u8>, Tile<'a, u8>, Result<u8>) = (Total<u8, Add>, Tile<'a, u8, InShared>, Result<u8, Error>);
    (Allocator<u8>, Pool, Arena) = (Allocator<u8, StreamOrdered>, Pool<DriverMemory>, Arena<StreamOrdered>);
    (Fields<'a, u8>, parameter::Finished<u8>) = (Fields<'a, u8, usize>, parameter::Finished<u8, Add>);
    (Jagged<u8>, Cells<'a, f32>) = (Jagged<u8, Soa>, Cells<'a, f32, 3>);
    (Domain, Lattice, CellList, Cells<'a>, Bricks) = (Domain<f32>, Lattice<f32>, CellList<f32>, Cells<'a, f32>, Bricks<f32>);
    (Limit, Statistics) = (Limit<StreamOrdered>, Statistics<StreamOrdered>);
    (Domain<f32>, Lattice<f32>, CellList<f32>, Bricks<f32>) = (Domain<f32, 3>, Lattice<f32, 3>, CellList<f32, 3>, Bricks<f32, 3>);
}

/// Takes the private modules out of each path in a line, so that moving a file changes nothing. A trait that the crate's
/// root exports is named from there, wherever it is defined.
fn public_paths(line: &str, modules: &BTreeSet<&str>, traits: &BTreeSet<&str>) -> String {
    let shorten = |path: &str| {
        let (Some((first, rest)), true) = (path.split_once("::"), path.starts_with("gpu_layout")) else {
            return path.into();
        };
        let (mut kept, mut is_in_item) = (first.to_owned(), false);
        for segment in rest.split_inclusive("::") {
            let longer = format!("{kept}::{}", segment.trim_end_matches("::"));
            is_in_item |= segment.starts_with(char::is_uppercase) || !segment.ends_with("::");
            if is_in_item || modules.contains(&*longer) {
                kept = longer;
            }
        }
        let is_name = |letter: char| letter.is_alphanumeric() || "_:".contains(letter);
        let is_trait = |path: &str| traits.contains(path.trim_end_matches(|letter| !is_name(letter)));
        let from_root = format!("{first}::{}", kept.rsplit("::").next().unwrap());
        if is_trait(&from_root) && !is_trait(&kept) { from_root } else { kept }
    };
    line.split_inclusive(|letter: char| !letter.is_alphanumeric() && !"_:".contains(letter))
        .map(shorten)
        .collect()
}

/// Each feature, with the version of the crate whose types it brings into the surface.
fn features(root: &Path) -> Vec<String> {
    let read = |path: &str| fs::read_to_string(root.join(path)).unwrap();
    let (workspace, mut features) = (read("Cargo.toml"), Vec::new());
    for (folder, manifest) in
        ["gpu-layout", "kernels"].map(|folder| (folder, read(&format!("{folder}/Cargo.toml"))))
    {
        for line in manifest
            .lines()
            .skip_while(|&line| line != "[features]")
            .skip(1)
            .take_while(|line| !line.is_empty())
            .filter(|line| !line.starts_with('#'))
        {
            let name = line.split(' ').next().unwrap();
            let mut entries = workspace.lines().chain(manifest.lines());
            let entry =
                entries.find(|line| line.starts_with(&format!("{name} = ")) && !line.contains("dep:"));
            let version = entry.and_then(|entry| entry.split('"').nth(1)).unwrap_or("-");
            features.push(format!(
                "feature {folder}/{name} {}",
                Vec::from_iter(version.split('.').take(2)).join(".")
            ));
        }
    }
    features
}

#[test]
#[ignore = "needs Rust 1.95, whose JSON it reads, and what the features `cust` and `mpi` need"]
fn the_public_surface_is_as_recorded() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let (mut cargo, target) =
        (Command::new(env!("CARGO")), Path::new(env!("CARGO_TARGET_TMPDIR")).join("lint"));
    cargo.env("CARGO_TARGET_DIR", &target).env_remove("GPU_LAYOUT_REQUIRE_PTX");
    cargo.current_dir(root).args(["doc", "--quiet", "--workspace", "--lib", "--no-deps", "--all-features"]);
    cargo
        .env("RUSTDOC", root.join(".ci/rustdoc-json"))
        .env("RUSTDOCFLAGS", "-Zunstable-options --output-format=json");
    assert!(cargo.status().unwrap().success());

    let mut found = BTreeSet::new();
    for name in ["gpu_layout", "gpu_layout_build", "gpu_layout_kernels", "gpu_layout_runtime"] {
        let json = target.join("doc").join(name).with_extension("json");
        let items = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build().unwrap();
        let lines = items.items().map(ToString::to_string);
        let is_news = |line: &String| !IMPLIED.iter().chain(&UNRECORDED).any(|part| line.contains(part));
        found.extend(lines.filter(is_news));
    }
    // The prelude's macro `kernel` brings the private module of that name into the list.
    found.retain(|line| {
        !line.starts_with("pub mod gpu_layout::prelude::kernel") && !line.contains("prelude::kernel::")
    });
    let modules = found.iter().filter_map(|line| line.strip_prefix("pub mod ")).collect();
    let traits = found.iter().filter_map(|line| line.strip_prefix("pub trait ")?.split([' ', '<']).next());
    let traits = traits.map(|path| path.trim_end_matches(':')).collect();
    let lines = found.iter().map(|line| public_paths(line, &modules, &traits));
    let found = BTreeSet::from_iter(lines.chain(features(root)));
    let path = root.join("tests/surface.txt");
    if env::var("SURFACE").is_ok_and(|value| value == "overwrite") {
        fs::write(&path, String::from_iter(found.iter().map(|line| format!("{line}\n")))).unwrap();
    }
    let recorded = BTreeSet::from_iter(fs::read_to_string(path).unwrap().lines().map(String::from));
    let [gone, new] = [recorded.difference(&found), found.difference(&recorded)].map(Vec::from_iter);
    assert!(gone.is_empty() && new.is_empty(), "gone: {gone:#?}\nnew: {new:#?}");
}
