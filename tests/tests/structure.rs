//! The rules of `docs/architecture.md` that no compiler checks.

use quote::ToTokens;
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};
use syn::{Block, Item, UseTree, visit::Visit};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn sources(path: &Path) -> Vec<(PathBuf, syn::File)> {
    if path.is_dir() {
        fs::read_dir(path).unwrap().flat_map(|entry| sources(&entry.unwrap().path())).collect()
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        vec![(path.into(), syn::parse_file(&fs::read_to_string(path).unwrap()).unwrap())]
    } else {
        Vec::new()
    }
}

/// The tokens of some code, with every kind of bracket as a parenthesis.
fn words(code: impl ToTokens) -> Vec<String> {
    let flatten = |token| match token {
        proc_macro2::TokenTree::Group(group) => {
            [vec!["(".into()], words(group.stream()), vec![")".into()]].concat()
        }
        other => vec![other.to_string()],
    };
    code.into_token_stream().into_iter().flat_map(flatten).collect()
}

fn tests_for_the_target(code: impl ToTokens) -> bool {
    let words = words(code);
    words.iter().any(|word| ["gpu_build", "host_only", "target_arch"].contains(&&**word))
        || words.windows(3).any(|test| test == ["target_os", "=", "\"cuda\""])
}

#[test]
fn ten_files_at_most_test_for_the_target_and_no_function_does() {
    struct Bodies<'a>(&'a Path);
    impl Visit<'_> for Bodies<'_> {
        fn visit_block(&mut self, block: &Block) {
            assert!(!tests_for_the_target(block), "a function in {} tests for the target", self.0.display());
        }
    }
    let folders = ["runtime", "gpu-layout", "gpu-layout-abi", "gpu-layout-derive", "kernels"];
    let mut files =
        Vec::from_iter(folders.iter().flat_map(|folder| sources(&root().join(folder).join("src"))));
    files.retain(|(_, file)| tests_for_the_target(file));
    files.iter().for_each(|(path, file)| Bodies(path).visit_file(file));
    assert!((1..=10).contains(&files.len()), "{:#?}", Vec::from_iter(files.iter().map(|(path, _)| path)));
}

/// The last name of each path in a `use`.
fn imported(tree: &UseTree) -> Vec<String> {
    match tree {
        UseTree::Path(path) => imported(&path.tree),
        UseTree::Group(group) => group.items.iter().flat_map(imported).collect(),
        other => words(other).pop().into_iter().collect(),
    }
}

/// The module that each name at the crate's root comes from.
fn owners(items: Vec<Item>) -> Vec<(String, String)> {
    let each = items.into_iter().flat_map(|item| match item {
        Item::Use(syn::ItemUse { tree: UseTree::Path(path), .. }) => {
            Vec::from_iter(imported(&path.tree).into_iter().map(|name| (name, path.ident.to_string())))
        }
        Item::Mod(module) if module.content.is_none() => {
            vec![(module.ident.to_string(), module.ident.to_string())]
        }
        Item::Macro(call) if call.mac.path.is_ident("host_only") => {
            owners(call.mac.parse_body::<syn::File>().unwrap().items)
        }
        _ => Vec::new(),
    });
    each.collect()
}

/// The names that follow `crate::` in some code, in macros too.
fn names_from_the_root(words: &[String]) -> Vec<&String> {
    let starts = (3..words.len()).filter(|&at| words[at - 3..at] == ["crate", ":", ":"]);
    let mut names = Vec::new();
    for start in starts {
        let mut depth = 0;
        for at in start..words.len() {
            if at == start || depth == 1 && ["(", ","].contains(&&*words[at - 1]) {
                names.push(&words[at]);
            }
            depth += i32::from(words[at] == "(") - i32::from(words[at] == ")");
            if depth == 0 {
                break;
            }
        }
    }
    names
}

#[test]
fn the_modules_of_gpu_layout_import_each_other_in_no_circle() {
    let folder = root().join("gpu-layout/src");
    let mut owner = BTreeMap::new();
    // The macro `kernel` has the name of a module, which comes first.
    for (name, module) in owners(sources(&folder.join("lib.rs")).remove(0).1.items) {
        owner.entry(name).or_insert(module);
    }
    let mut imports = BTreeMap::<String, BTreeSet<&String>>::new();
    for (path, file) in sources(&folder) {
        let module = Path::new(path.strip_prefix(&folder).unwrap().iter().next().unwrap()).with_extension("");
        let (module, words) = (module.display().to_string(), words(file));
        let used = names_from_the_root(&words).into_iter().filter_map(|name| owner.get(name));
        let others = Vec::from_iter(used.filter(|&used| *used != module));
        imports.entry(module).or_default().extend(others);
    }
    assert!(imports["kernel"].contains(&"container".to_owned()), "the imports should have been found");
    // What imports nothing that is left is in no circle.
    while let Some(free) =
        imports.iter().find(|(_, used)| used.iter().all(|&used| !imports.contains_key(used)))
    {
        imports.remove(&free.0.clone());
    }
    assert!(imports.is_empty(), "{imports:#?}");
}

#[test]
fn the_algorithms_use_nothing_that_the_reference_hides() {
    let surface = fs::read_to_string(root().join("tests/surface.txt")).unwrap();
    let mut hidden = BTreeSet::from(["__private".to_owned(), "gpu_layout_runtime".to_owned()]);
    for (_, file) in ["gpu-layout/src", "runtime/src"].iter().flat_map(|folder| sources(&root().join(folder)))
    {
        let words = words(file);
        for at in (3..words.len()).filter(|&at| words[at - 2..=at] == ["doc", "(", "hidden"]) {
            let item = words[at..].iter().position(|word| {
                ["fn", "impl", "mod", "struct", "trait", "use", ":", "!"].contains(&&**word)
            });
            match item.map(|item| (&*words[at + item], at + item)) {
                Some(("fn", at)) => hidden.insert(words[at + 1].clone()),
                Some((":", at)) => hidden.insert(words[at - 1].clone()),
                _ => false,
            };
        }
    }
    assert!(hidden.contains("SHAPE") && hidden.contains("visit"), "the hidden items should have been found");
    let algorithms = Vec::from_iter(
        sources(&root().join("kernels/src")).into_iter().map(|(path, file)| (path, words(file))),
    );
    // A name that is also that of a public item, or of an item of the algorithms' own, proves nothing.
    let is_own = |name: &str| {
        algorithms
            .iter()
            .any(|(_, words)| words.windows(2).any(|pair| pair == ["fn", name] || pair == ["const", name]))
    };
    hidden.retain(|name| {
        !is_own(name) && !["(", "<"].iter().any(|next| surface.contains(&format!("::{name}{next}")))
    });
    for (path, words) in &algorithms {
        let mut used = words
            .windows(2)
            .filter(|pair| [".", ":", "use"].contains(&&*pair[0]) && hidden.contains(&pair[1]));
        assert_eq!(used.next(), None, "in {}", path.display());
    }
}
