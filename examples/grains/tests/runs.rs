//! Whole runs of the silo.

use gpu_layout::Device;
use grains::silo::{Silo, block};
use std::process::Command;

#[test]
fn the_silo_drains_with_the_same_bits_on_each_device_and_in_any_parts() {
    let (setup, grains) = block(8, 4);
    let run = |device: Device, parts: &[usize]| {
        let mut silo = Silo::new(&device, setup, &grains).unwrap();
        parts.iter().for_each(|&steps| silo.run(steps).unwrap());
        silo.grains.to_vec().unwrap()
    };
    let left = run(Device::cpu_with_threads(1).unwrap(), &[6000]);
    let required = std::env::var("GPU_LAYOUT_REQUIRE_GPU").is_ok_and(|value| value == "1");
    let best = if required { Device::gpu(0) } else { Device::best() };
    assert!(run(best.unwrap(), &[1, 2500, 3499]) == left);

    // The outlet is under 44% of the floor.
    assert!((grains.len() / 4..grains.len() * 3 / 4).contains(&left.len()), "{} are left", left.len());
    for grain in &left {
        let sunk = 0.98 * grain.radius;
        assert!(grain.pos.truncate().abs().max_element() < setup.half_width - sunk);
        assert!(
            grain.pos.z > sunk
                || grain.pos.truncate().length() < setup.outlet_radius + grain.radius
                || grain.pos.z < -sunk
        );
    }
}

#[test]
fn the_program_takes_the_steps_that_it_is_asked_for() {
    let output = Command::new(env!("CARGO_BIN_EXE_grains")).args(["--steps", "25"]).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let row = Vec::from_iter(
        text.lines().last().unwrap().split_whitespace().map(|word| word.parse::<f64>().unwrap()),
    );
    // All are still in free fall.
    let (setup, grains) = block(12, 20);
    let mass: f32 = grains.iter().map(|grain| setup.material.mass(grain.radius)).sum();
    assert_eq!((row[0], row[2]), (25.0, 0.0));
    assert!((row[3] / f64::from(0.5 * mass * (9.8 * 25.0 * setup.dt).powi(2)) - 1.0).abs() < 1e-3);
}

#[test]
fn a_run_in_two_parts_has_the_rows_and_the_frames_of_an_unbroken_one() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &[&str]| {
        let output =
            Command::new(env!("CARGO_BIN_EXE_grains")).args(arguments).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().lines().last().unwrap().to_owned()
    };
    let whole = run(&["--side", "5", "--steps", "6000", "--series", "whole.pvd"]);
    run(&["--side", "5", "--steps", "2437", "--series", "parts.pvd", "--checkpoint", "state"]);
    // This part stands for one that is killed before its first checkpoint.
    run(&["--resume", "state", "--steps", "7", "--series", "parts.pvd"]);
    assert_eq!(run(&["--resume", "state", "--steps", "3563", "--series", "parts.pvd"]), whole);

    let frames = |name: &str| {
        let list = std::fs::read_to_string(folder.path().join(name)).unwrap();
        let files =
            list.lines().filter_map(|line| line.split('"').nth(3).filter(|file| file.ends_with(".vtp")));
        Vec::from_iter(files.map(|file| std::fs::read(folder.path().join(file)).unwrap()))
    };
    let (whole, mut parts) = (frames("whole.pvd"), frames("parts.pvd"));
    parts.remove(3);
    assert!(whole.len() == 7 && parts == whole);
}
