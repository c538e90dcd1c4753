//! LAMMPS and ASE read what we write, and we read what they write. These need `lmp` and `ase` on the PATH.

mod support;

use particles::system::System;
use std::process::Command;
use support::*;

fn run(folder: &Folder, program: &str, arguments: &str) {
    let output =
        Command::new(program).args(arguments.split(' ')).current_dir(folder.path("")).output().unwrap();
    assert!(output.status.success(), "{program}: {output:?}");
}

/// A mixture whose atoms have crossed the sides of a box that does not start at 0.
fn written_by_us() -> Folder {
    let text = data("mixture-1000.data").replace("\n0 9.410360288810285 ", "\n-3 6.410360288810285 ");
    let folder = Folder::with("in.data", &text);
    folder
        .rows("--input in.data --steps 20 --output ours.data --trajectory ours.extxyz --trajectory-every 10");
    assert_eq!(folder.system("ours.data").low, [-3.0; 3]);
    folder
}

/// Atoms are matched by id.
fn assert_same_state(found: &System, expected: &System, tolerance: f64) {
    let state = |system: &System| {
        let mut atoms = system.atoms.clone();
        atoms.sort_by_key(|atom| atom.id);
        let numbers = atoms.into_iter().flat_map(|atom| {
            let unwrapped = [0, 1, 2].map(|k| atom.pos[k] + f64::from(atom.image[k]) * system.sides()[k]);
            [[atom.id as f64, atom.kind.into(), system.masses[atom.kind as usize]], unwrapped, atom.vel]
        });
        Vec::from_iter(numbers.chain([system.low, system.high]).flatten())
    };
    assert_eq!(found.atoms.len(), expected.atoms.len());
    state(found)
        .into_iter()
        .zip(state(expected))
        .for_each(|(a, b)| assert_close(a, b, tolerance, "the state"));
}

#[test]
#[ignore = "needs LAMMPS"]
fn lammps_reads_our_data_file_and_goes_on_as_we_do() {
    let folder = written_by_us();
    let script = "units lj\npair_style lj/cut 2.5\nread_data ours.data\nwrite_data back.data pair ij\n\
        neigh_modify every 1 delay 0\nfix 1 all nve\nrun 50\nwrite_data later.data pair ij\n";
    std::fs::write(folder.path("in.lmp"), script).unwrap();
    run(&folder, "lmp", "-in in.lmp");
    assert_same_state(&folder.system("back.data"), &folder.system("ours.data"), 1e-14);
    assert_eq!(folder.system("back.data").pairs, folder.system("ours.data").pairs);
    folder.rows("--input ours.data --steps 50 --output ours.data");
    assert_same_state(&folder.system("later.data"), &folder.system("ours.data"), 1e-9);
}

#[test]
#[ignore = "needs ASE"]
fn ase_reads_our_trajectory_and_our_data_file() {
    let folder = written_by_us();
    // ASE writes 8 decimals.
    run(&folder, "ase", "convert ours.extxyz back.extxyz");
    assert_eq!(folder.text("back.extxyz").matches("Lattice").count(), 3);
    assert_same_state(&folder.system("back.extxyz"), &folder.system("ours.data"), 2e-8);

    // ASE takes a data file's velocities to be in metal units, and its box to start at 0.
    run(&folder, "ase", "convert -i lammps-data ours.data data.extxyz");
    let (mut back, ours) = (folder.system("data.extxyz"), folder.system("ours.data"));
    back.atoms.iter_mut().for_each(|atom| atom.vel = atom.vel.map(|part| part * 98.226_947_9));
    (back.low, back.high) = (ours.low, [0, 1, 2].map(|k| ours.low[k] + back.sides()[k]));
    assert_same_state(&back, &ours, 1e-6);
}

#[test]
#[ignore = "needs ASE"]
fn we_read_the_data_file_that_ase_writes() {
    let folder = Folder::with("in.data", &data("melt-864.data"));
    run(
        &folder,
        "ase",
        "convert -i lammps-data in.data -o lammps-data ase.data --write-args velocities=True masses=True",
    );
    assert_same_state(&folder.system("ase.data"), &folder.system("in.data"), 1e-12);
}
