//! A copy of a fixture, in a folder with a space in its name.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Returns the standard output, followed by the standard error.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{command:?}: {text}");
    text
}

/// Commits a tree, as it is now, to a new repository, and returns the URL of that.
pub fn snapshot(tree: &Path, repository: &Path) -> String {
    run(Command::new("git").args(["init", "--quiet", "--bare"]).arg(repository));
    for arguments in
        ["add --all", "-c user.name=test -c user.email=test@example.org commit --quiet --message=Snapshot"]
    {
        let mut git = Command::new("git");
        run(git
            .current_dir(tree)
            .env("GIT_DIR", repository)
            .env("GIT_WORK_TREE", tree)
            .args(arguments.split(' ')));
    }
    format!("file://{}", repository.display())
}

pub struct Project {
    pub folder: PathBuf,
    /// Projects in one folder share it, so that gpu-layout is built once.
    pub target: PathBuf,
}

impl Project {
    /// `source` says where gpu-layout comes from.
    pub fn new(parent: &Path, fixture: &str, source: &str) -> Self {
        let folder = parent.join(format!("my {fixture}"));
        copy(&root().join("tests/fixtures").join(fixture), &folder, source);
        Self { folder, target: parent.join("shared target") }
    }

    /// A copy of `examples/starter`, with the profile of the other projects.
    pub fn starter(parent: &Path, source: &str) -> Self {
        let project = Self { folder: parent.join("my starter"), target: parent.join("shared target") };
        for name in ["Cargo.toml", "build.rs", "src"] {
            fs::create_dir_all(&project.folder).unwrap();
            copy(&root().join("examples/starter").join(name), &project.folder.join(name), source);
        }
        for name in ["gpu-layout", "gpu-layout-build"] {
            project.edit("Cargo.toml", &format!("{{ path = \"../../{name}\" }}"), source);
        }
        project.edit("Cargo.toml", "[profile.dev]", "[profile.dev.package.starter]");
        project
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(arguments.split(' ')).current_dir(&self.folder).env("CARGO_TARGET_DIR", &self.target);
        cargo
            .env_remove("GPU_LAYOUT_REQUIRE_PTX")
            .env_remove("GPU_LAYOUT_PTX")
            .env("CARGO_PROFILE_DEV_DEBUG", "false");
        cargo
    }

    #[track_caller]
    pub fn cargo(&self, arguments: &str) -> String {
        run(&mut self.command(arguments))
    }

    /// Runs Cargo, which must give no warning.
    #[track_caller]
    pub fn cleanly(&self, arguments: &str) -> String {
        let log = self.cargo(arguments);
        assert!(!log.contains("warning"), "{log}");
        log
    }

    /// The entry points of a kernel, as the package's build script last wrote them.
    #[track_caller]
    pub fn built_ptx(&self, package: &str, kernel: &str) -> String {
        let folders = fs::read_dir(self.target.join("debug/build")).unwrap().map(Result::unwrap);
        let folders = folders.filter(|folder| folder.file_name().to_string_lossy().starts_with(package));
        let bundles = folders.map(|folder| folder.path().join("out/ptx")).filter(|folder| folder.exists());
        let newest = bundles.max_by_key(|folder| folder.metadata().unwrap().modified().unwrap()).unwrap();
        fs::read_to_string(newest.join(format!("{kernel}.ptx"))).expect("the kernel should have GPU code")
    }

    #[track_caller]
    pub fn edit(&self, file: &str, from: &str, to: &str) {
        let text = fs::read_to_string(self.folder.join(file)).unwrap();
        assert!(text.contains(from));
        fs::write(self.folder.join(file), text.replace(from, to)).unwrap();
    }
}

/// A manifest is named `Cargo.toml.in`, so that Cargo takes no fixture for a package of ours.
fn copy(from: &Path, to: &Path, source: &str) {
    if from.is_dir() {
        fs::create_dir_all(to).unwrap();
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            copy(
                &entry.path(),
                &to.join(entry.file_name().to_str().unwrap().trim_end_matches(".in")),
                source,
            );
        }
    } else {
        fs::write(to, fs::read_to_string(from).unwrap().replace("SOURCE", source)).unwrap();
    }
}

/// The PTX that a program holds for a kernel's first entry point.
#[track_caller]
pub fn embedded_ptx(program: &Path, kernel: &str) -> String {
    let text = String::from_utf8_lossy(&fs::read(program).unwrap()).into_owned();
    let (_, rest) =
        text.split_once(&format!("//! kernel name={kernel} ")).expect("the kernel should be there");
    rest[..rest.find("\n}").unwrap()].into()
}
