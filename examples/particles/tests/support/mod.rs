//! Runs the built program.

#![allow(dead_code, reason = "each test file uses a part")]

pub use gpu_layout_tests::devices;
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

/// Runs on an input file with this name and text.
pub fn run_on(name: &str, text: &str, flags: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), text).unwrap();
    command(&format!("--format csv {flags}")).arg("--input").arg(folder.path().join(name)).output().unwrap()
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
    assert!(reference.starts_with("step,temp,pe,ke,etotal,press\n"));
    for device in device_flags() {
        assert_eq!(stdout(run_on(name, text, &format!("{flags} {device}"))), reference, "{device}");
    }
    table(&reference)
}
