//! Other programs read what we write, and we read what they write. `.ci/run` installs them.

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

fn python(folder: &Folder, script: &str) {
    let output = Command::new("python3").args(["-c", script]).current_dir(folder.path("")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
#[ignore = "needs OVITO, ASE, MDAnalysis and LAMMPS"]
fn other_programs_read_each_format_with_its_types() {
    let folder = written_by_us();
    folder.rows("--input in.data --steps 20 --trajectory ours.lammpstrj --trajectory-every 10");
    python(&folder, include_str!("readers.py"));

    let script = "units lj\npair_style lj/cut 2.5\nread_data in.data\nread_dump ours.lammpstrj 20 x y z vx vy vz wrapped no\n\
        run 0\nwrite_data back.data\n";
    std::fs::write(folder.path("in.lmp"), script).unwrap();
    run(&folder, "lmp", "-in in.lmp");
    assert_same_state(&folder.system("back.data"), &folder.system("ours.data"), 1e-13);

    let folder = Folder::with("in.extxyz", &data("reports/ids-from-zero.extxyz"));
    folder.rows("--input in.extxyz --steps 0 --output ours.data");
    std::fs::write(folder.path("in.lmp"), "pair_style lj/cut 2.5\nread_data ours.data\n").unwrap();
    run(&folder, "lmp", "-in in.lmp");
}

/// The mixture has no momentum, so its centre of mass stays where it is.
#[test]
#[ignore = "needs LAMMPS"]
fn the_pressure_tensor_and_the_figures_by_type_are_those_of_lammps() {
    let folder = Folder::with("in.data", &data("mixture-1000.data"));
    let script = "units lj\npair_style lj/cut 2.5\nread_data in.data\nneigh_modify every 1 delay 0\nfix 1 all nve\n\
        group a type 1\ngroup b type 2\ncompute all all msd com yes\ncompute a a msd\ncompute b b msd\n\
        compute g all rdf 100 * * 1 1 1 2 2 2 cutoff 2.5\nfix 2 all ave/time 20 5 100 c_g[*] mode vector file g.txt format ' %.15g'\n\
        thermo_style custom step temp pe ke etotal press c_all[4] c_a[4] c_b[4] pxx pyy pzz pxy pxz pyz\n\
        thermo_modify format float %.15g\nthermo 20\nrun 100\n";
    std::fs::write(folder.path("in.lmp"), script).unwrap();
    run(&folder, "lmp", "-in in.lmp");
    let numbers = |name: &str, count: usize| {
        let parse =
            |line: &str| line.split_whitespace().map(|word| word.parse().ok()).collect::<Option<Vec<f64>>>();
        Vec::from_iter(folder.text(name).lines().filter_map(parse).filter(|row| row.len() == count))
    };
    let rdf = Vec::from_iter(
        numbers("g.txt", 10).iter().map(|row| [1, 2, 4, 6, 8].map(|column| row[column]).to_vec()),
    );
    for device in device_flags() {
        let rows = folder.rows(&format!(
            "--input in.data --thermo 20 --msd --by-type --pressure-tensor --rdf g.csv {device}"
        ));
        assert_tables(&rows, &numbers("log.lammps", 15), "the rows");
        assert!(folder.text("g.csv").starts_with("r,g,g_1_1,g_1_2,g_2_2\n"));
        assert_tables(&table(&folder.text("g.csv")), &rdf, "g(r)");
    }
}
