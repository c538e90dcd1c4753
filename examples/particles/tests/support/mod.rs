//! Runs the built program.

#![allow(dead_code, reason = "each test file uses a part")]

// By its path, which spares building the kernels of the suite with these features too.
#[path = "../../../../tests/src/devices.rs"]
mod devices;

pub use devices::devices;
use std::{
    env, fs,
    path::PathBuf,
    process::{Command, Output},
};

/// Cargo sets these variables when it runs a test. Set them by hand to run a test binary on another machine.
fn from_cargo(variable: &str, built_with: &str) -> PathBuf {
    env::var_os(variable).map_or(built_with.into(), PathBuf::from)
}

pub fn folder() -> PathBuf {
    from_cargo("CARGO_MANIFEST_DIR", env!("CARGO_MANIFEST_DIR")).join("tests/data")
}

pub fn data(name: &str) -> String {
    fs::read_to_string(folder().join(name)).unwrap()
}

pub fn device_flags() -> Vec<&'static str> {
    devices().iter().map(|device| if device.is_gpu() { "--device gpu" } else { "--device cpu" }).collect()
}

pub fn command(flags: &str) -> Command {
    let mut command = Command::new(from_cargo("CARGO_BIN_EXE_particles", env!("CARGO_BIN_EXE_particles")));
    command.args(flags.split_whitespace());
    command
}

/// Lets the programs that are started from now on hear a hang-up, even under `nohup`. They would inherit an ignored signal, but not
/// a handler.
#[cfg(unix)]
pub fn pass_on_hang_ups() {
    signal_hook::flag::register(signal_hook::consts::SIGHUP, Default::default()).unwrap();
}

/// Runs on an input file with this name and text.
pub fn run_on(name: &str, text: &str, flags: &str) -> Output {
    Folder::with(name, text).command(&format!("{flags} --input {name}")).output().unwrap()
}

#[track_caller]
pub fn stdout(output: Output) -> String {
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && log.trim_end().ends_with(" atom-steps/s"), "{log}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn succeed(flags: &str) -> String {
    stdout(command(flags).output().unwrap())
}

/// The numbers of a CSV table, below its header.
pub fn table(text: &str) -> Vec<Vec<f64>> {
    text.lines().skip(1).map(|line| line.split(',').map(|number| number.parse().unwrap()).collect()).collect()
}

/// Checks that one thread and every device print the same digits, and returns them.
#[track_caller]
pub fn same_on_each_device(name: &str, text: &str, flags: &str) -> Vec<Vec<f64>> {
    let reference = stdout(run_on(name, text, &format!("{flags} --device cpu --threads 1")));
    assert!(reference.starts_with("step,temp,pe,ke,etotal,press"));
    for device in device_flags() {
        assert_eq!(stdout(run_on(name, text, &format!("{flags} {device}"))), reference, "{device}");
    }
    table(&reference)
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64, what: &str) {
    assert!(
        (found - expected).abs() <= tolerance * expected.abs().max(1.0),
        "{what}: {found} should be {expected}"
    );
}

#[track_caller]
pub fn assert_tables(found: &[Vec<f64>], expected: &[Vec<f64>], what: &str) {
    assert_eq!(found.concat().len(), expected.concat().len(), "{what}");
    for (found, expected) in found.concat().into_iter().zip(expected.concat()) {
        assert_close(found, expected, 1e-9, what);
    }
}

#[track_caller]
pub fn assert_refused(output: Output, expected: &str) {
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && log.contains(expected), "`{log}` should mention `{expected}`");
    assert!(!String::from_utf8_lossy(&output.stdout).contains("NaN"));
}

/// A temporary folder to run in.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn with(name: &str, text: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::write(folder.path(name), text).unwrap();
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn names(&self) -> Vec<String> {
        let names =
            fs::read_dir(&self.0).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        std::collections::BTreeSet::from_iter(names).into_iter().collect()
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn system(&self, name: &str) -> particles::system::System {
        particles::formats::read(&self.path(name), 2.5).unwrap().system
    }

    pub fn command(&self, flags: &str) -> Command {
        let mut command = command(&format!("--format csv {flags}"));
        command.current_dir(&self.0);
        command
    }

    /// What a run that succeeds says on standard error.
    #[track_caller]
    pub fn log(&self, flags: &str) -> String {
        let output = self.command(flags).output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        stdout(output);
        log
    }

    /// The `Step` of each frame of extended XYZ.
    pub fn steps(&self, name: &str) -> Vec<u64> {
        Vec::from_iter(
            self.text(name)
                .split("Step=")
                .skip(1)
                .map(|rest| rest.split(' ').next().unwrap().parse().unwrap()),
        )
    }

    #[track_caller]
    pub fn rows(&self, flags: &str) -> Vec<Vec<f64>> {
        table(&stdout(self.command(flags).output().unwrap()))
    }
}
