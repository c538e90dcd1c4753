//! Whole runs of the tank.

use gpu_layout::Device;
use splash::{
    COURANT, GRAVITY, Matter, SOUND, WALL,
    tank::{Tank, dam_break},
};
use std::process::Command;

const CELLS: usize = 16;

#[test]
fn the_dam_breaks_with_the_same_bits_on_each_device() {
    let run = |device: Device| {
        let mut tank = Tank::new(&device, CELLS, &dam_break(CELLS)).unwrap();
        tank.run(1).unwrap();
        let start = tank.means().unwrap();
        tank.run(400).unwrap();
        (tank.particles.to_vec().unwrap(), tank.clock.get(0).unwrap(), [start, tank.means().unwrap()])
    };
    let found = run(Device::cpu_with_threads(1).unwrap());
    let required = std::env::var("GPU_LAYOUT_REQUIRE_GPU").is_ok_and(|value| value == "1");
    assert!(run(if required { Device::gpu(0) } else { Device::best() }.unwrap()) == found);

    let (particles, clock, [start, end]) = found;
    assert!(clock.next_step < 0.98 * COURANT / CELLS as f32 / SOUND, "the step has not adapted");
    let energy = |[height, kinetic]: [f64; 2]| f64::from(GRAVITY) * height + kinetic;
    assert!(
        end[0][0] < 0.7 * start[0][0]
            && energy(end[0]) < energy(start[0])
            && energy(end[1]) < energy(start[1])
    );
    for particle in particles {
        assert!((particle.pos - 0.5).abs().max_element() < 0.5 - (WALL - 1) as f32 / CELLS as f32);
        let volume = match particle.matter {
            Matter::Water { volume } => volume,
            Matter::Jelly { shape } => shape.determinant(),
        };
        assert!((0.8..1.2).contains(&volume), "{particle:?}");
    }
}

#[test]
fn in_the_program_the_jelly_falls_freely() {
    let output =
        Command::new(env!("CARGO_BIN_EXE_splash")).args(["--steps", "95", "--cells", "16"]).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let row = Vec::from_iter(
        text.lines().last().unwrap().split_whitespace().map(|word| word.parse::<f32>().unwrap()),
    );
    let speed = GRAVITY * row[1];
    assert_eq!(row[0], 95.0);
    assert!(
        (row[5] - 0.5 + 0.5 * speed * row[1]).abs() < 2e-3 && (row[6] - 0.5 * speed * speed).abs() < 2e-3,
        "{row:?}"
    );
}

#[test]
fn a_run_in_two_parts_has_the_rows_and_the_frames_of_an_unbroken_one() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &[&str]| {
        let output =
            Command::new(env!("CARGO_BIN_EXE_splash")).args(arguments).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().lines().last().unwrap().to_owned()
    };
    let whole = run(&["--cells", "16", "--steps", "300", "--series", "whole.pvd"]);
    run(&["--cells", "16", "--steps", "121", "--series", "parts.pvd", "--checkpoint", "state"]);
    // This part stands for one that is killed before its first checkpoint.
    run(&["--resume", "state", "--steps", "7", "--series", "parts.pvd"]);
    assert_eq!(run(&["--resume", "state", "--steps", "179", "--series", "parts.pvd"]), whole);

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
