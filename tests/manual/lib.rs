//! The pages of the manual that have samples in Rust. Each sample is a test.

macro_rules! pages {
    ($($name:ident)*) => {$(
        #[cfg(all(doctest, feature = "slow-tests"))]
        #[doc = include_str!(concat!("../../docs/", stringify!($name), ".md"))]
        mod $name {}
    )*};
}

pages!(records kernels teams algorithms neighbours grids files profiling);

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    fn root() -> &'static Path {
        Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
    }

    fn read(path: &str) -> String {
        fs::read_to_string(root().join(path)).unwrap()
    }

    /// The text of all files below a folder.
    fn all_text(path: &Path) -> String {
        match fs::read_dir(path) {
            Ok(entries) => entries.map(|entry| all_text(&entry.unwrap().path())).collect(),
            Err(_) => fs::read_to_string(path).unwrap(),
        }
    }

    fn samples<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
        let blocks = page.split("```").skip(1).step_by(2);
        blocks.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
    }

    #[test]
    fn the_first_simulation_is_the_starter() {
        let page = read("docs/first-simulation.md");
        let file = |name: &str| read(&format!("examples/starter/{name}"));
        assert_eq!(samples(&page, "rust"), ["build.rs", "src/lib.rs", "src/main.rs"].map(file));
        assert_eq!(samples(&page, "toml"), [file("Cargo.toml").replace("../../", "../gpu-layout/")]);
        assert!(samples(&read("README.md"), "toml")[0].lines().all(|line| page.contains(line)));
    }

    #[test]
    fn every_other_sample_is_compiled_here_or_in_the_python_package() {
        let (compiled, python) =
            (include_str!("lib.rs").split("pages!(").nth(1).unwrap(), read("examples/python/src/lib.rs"));
        let compiled = Vec::from_iter(compiled.split(')').next().unwrap().split(' '));
        for path in fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.file_name().unwrap().to_str().unwrap().strip_suffix(".md");
            if let Some(name) = name.filter(|name| !compiled.contains(name) && *name != "first-simulation") {
                let page = fs::read_to_string(&path).unwrap();
                assert!(samples(&page, "rust").iter().all(|sample| python.contains(sample)), "{name}");
            }
        }
    }

    #[test]
    fn each_error_in_the_manual_is_one_that_a_user_can_get() {
        let folders = [
            "runtime",
            "gpu-layout",
            "gpu-layout-build",
            "gpu-layout-derive",
            "kernels",
            "examples/particles",
        ];
        let sources = String::from_iter(folders.map(|folder| all_text(&root().join(folder).join("src"))));
        let (sources, page) =
            (sources + &all_text(&root().join("tests/mistakes/cases")), read("docs/errors.md"));
        let messages =
            Vec::from_iter(page.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()));
        let unknown = Vec::from_iter(messages.iter().filter(|message| !sources.contains(**message)));
        assert!(messages.len() > 30 && unknown.is_empty(), "{unknown:#?}");
    }
}
