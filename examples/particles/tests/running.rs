//! Thermostats, measurements, trajectories, and being stopped.

mod support;

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};
use support::*;

fn mean(rows: &[Vec<f64>], column: usize) -> f64 {
    rows.iter().map(|row| row[column]).sum::<f64>() / rows.len() as f64
}

/// Each figure is LAMMPS's, from `data/thermostats.csv`. The tolerances are four standard errors of a run this short.
#[test]
fn thermostats_give_the_averages_of_lammps() {
    let expected = table(&data("thermostats.csv"));
    for (thermostat, expected) in ["langevin", "nose-hoover"].into_iter().zip(expected) {
        let flags =
            format!("--thermostat {thermostat} --temperature 1.2 --damping 0.2 --steps 3000 --thermo 10");
        let rows = table(&succeed(&format!("--cells 4 --format csv {flags}")));
        for (column, place, tolerance) in [(1, 0, 0.027), (2, 2, 0.009), (5, 4, 0.07)] {
            assert_close(mean(&rows[60..], column), expected[place], tolerance, thermostat);
        }
    }
}

#[test]
fn the_bits_follow_from_the_seed_and_not_from_the_device_or_the_output() {
    let (melt, folder) = (data("melt-864.data"), Folder::with("in.data", &data("melt-864.data")));
    for thermostat in ["langevin", "nose-hoover"] {
        let flags = format!("--steps 30 --thermostat {thermostat} --temperature 2 --precision f32");
        let last = same_on_each_device("in.data", &melt, &format!("{flags} --msd")).remove(1);
        let watched = folder
            .rows(&format!("--input in.data {flags} --thermo 7 --trajectory t.xyz --trajectory-every 4"));
        assert_eq!(watched[5], last[..6]);
        let reseeded = folder.rows(&format!("--input in.data {flags} --seed 1"));
        assert_eq!(reseeded[1] == last[..6], thermostat == "nose-hoover");
    }
    let [first, second] =
        [1, 2].map(|seed| folder.rows(&format!("--cells 4 --steps 1 --temperature 0.5 --seed {seed}")));
    assert_close(first[0][1], 0.5, 1e-12, "a lattice's temperature");
    assert_ne!(first[1], second[1]);
}

#[test]
fn the_shifted_potential_the_msd_and_the_rdf_are_those_of_lammps() {
    let folder = Folder::with("in.data", &data("melt-864.data"));
    for device in device_flags() {
        let rows = folder
            .rows(&format!("--input in.data --steps 200 --thermo 20 --shift --msd --rdf g.csv {device}"));
        for (found, expected) in
            [(rows, "melt-864.shifted.csv"), (table(&folder.text("g.csv")), "melt-864.rdf.csv")]
        {
            let expected = table(&data(expected));
            assert_eq!(found.len(), expected.len());
            found
                .concat()
                .into_iter()
                .zip(expected.concat())
                .for_each(|(found, expected)| assert_close(found, expected, 1e-9, device));
        }
    }
}

#[test]
fn a_trajectory_has_each_frame_unwrapped_and_a_run_continues_from_it() {
    let folder = Folder::with("in.data", &data("mixture-1000.data"));
    let straight = folder.rows("--input in.data --steps 60 --thermo 50 --msd");
    folder.rows("--input in.data --steps 50 --trajectory t.extxyz --trajectory-every 20");
    assert_eq!(folder.steps("t.extxyz"), [0, 20, 40, 50]);

    let (before, after) = (folder.system("in.data"), folder.system("t.extxyz"));
    let moved = before.atoms.iter().zip(&after.atoms).map(|(old, new)| {
        assert_eq!((old.id, old.kind), (new.id, new.kind));
        (0..3)
            .map(|k| (new.pos[k] - old.pos[k] - f64::from(old.image[k]) * before.sides()[k]).powi(2))
            .sum::<f64>()
    });
    assert_close(moved.sum::<f64>() / 1000.0, straight[1][6], 1e-12, "msd");
    let continued = folder.rows("--input t.extxyz --steps 10");
    (1..6).for_each(|k| assert_close(continued[1][k], straight[2][k], 1e-10, "after 60 steps"));
    assert_eq!(folder.names(), ["in.data", "t.extxyz"]);
}

#[test]
fn a_run_that_blows_up_keeps_its_frames_and_the_old_output() {
    let folder = Folder::with("out.data", "precious");
    let output = folder
        .command("--cells 4 --dt 0.05 --output out.data --trajectory t.xyz --trajectory-every 1")
        .output();
    assert_refused(output.unwrap(), "blown up by step");
    assert_eq!((folder.text("out.data"), folder.system("t.xyz").atoms.len()), ("precious".into(), 256));
    assert_eq!(folder.names(), ["out.data", "t.xyz"]);
}

#[test]
#[cfg(unix)]
fn a_signal_saves_the_state_at_the_last_row() {
    pass_on_hang_ups();
    for (signal, output) in [("INT", "--output saved.data"), ("TERM", ""), ("HUP", ""), ("USR1", "")] {
        let folder = Folder::with("unrelated", "");
        let mut command = folder.command(&format!("--cells 4 --steps 1000000000 --thermo 0 {output}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        let header = lines.next().unwrap();
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{signal} {}", child.id())])
                .status()
                .unwrap()
                .success()
        );
        let last = table(&format!("{header}\n{}", lines.last().unwrap())).remove(0);
        assert_eq!(child.wait().unwrap().code(), Some(130));

        let name =
            if output.is_empty() { format!("stopped-at-{}.data", last[0]) } else { "saved.data".into() };
        let restarted = folder.rows(&format!("--input {name} --steps 0"));
        (1..6).for_each(|k| assert_close(restarted[0][k], last[k], 1e-12, &name));
    }
}

#[test]
fn a_closed_pipe_does_not_lose_the_state() {
    let folder = Folder::with("unrelated", "");
    let mut command = folder.command("--cells 4 --steps 1000000000 --thermo 1 --output saved.data");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().take(5).count(), 5);
    assert!(!child.wait().unwrap().success());
    assert_eq!(folder.system("saved.data").atoms.len(), 256);
}

#[test]
fn a_picture_has_the_atoms_and_both_plots() {
    let folder =
        Folder::with("one.xyz", "1\nLattice=[[9, 0, 0], [0, 9, 0], [0, 0, 9]] pbc=[T, T, T]\nAr 1 1 1\n");
    for (flags, atoms) in [("--cells 4 --steps 20 --thermo 5", 20), ("--input one.xyz --steps 0", 1)] {
        folder.rows(&format!("{flags} --picture p.svg"));
        let svg = folder.text("p.svg");
        assert!(svg.matches("<circle").count() >= atoms && svg.contains("g(r)") && svg.contains("kinetic"));
        assert!(svg.trim_end().ends_with("</svg>") && !svg.contains("NaN"));
        fs::remove_file(folder.path("p.svg")).unwrap();
    }
}

/// Scripts depend on these. Add to the list, and take nothing from it.
#[test]
fn each_released_flag_is_offered_with_its_default() {
    const FLAGS: &str = "input cells=20 steps=100 dt=0.005 cutoff=2.5 shift skin=0.3 rebuild-every thermostat temperature \
        damping=0.5 seed=87287 thermo=100 format=table msd output trajectory trajectory-every=100 rdf picture \
        precision=f64 device=auto threads density minimize resume pressure-tensor by-type checkpoint checkpoint-every=10000";
    let help = String::from_utf8(command("-h").output().unwrap().stdout).unwrap();
    for flag in FLAGS.split(' ') {
        let (name, default) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let mut entries = help.split("\n      --");
        let entry = entries.find(|entry| entry.split_whitespace().next() == Some(name)).expect(name);
        assert_eq!(
            entry
                .split("[default: ")
                .nth(1)
                .and_then(|rest| rest.split(']').next())
                .filter(|_| name != "threads"),
            default
        );
    }
}
