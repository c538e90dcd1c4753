//! Faults that people have met in other programs, each against a sum over all pairs.

mod support;

use support::*;

/// A data file of a cube from 0 to `side`, with a position and a velocity for each atom.
fn cube(side: f64, atoms: &[([f64; 3], [f64; 3])]) -> String {
    let rows = |row: &dyn Fn(usize) -> String| String::from_iter((0..atoms.len()).map(row));
    let words = |vector: [f64; 3]| vector.map(|x| format!("{x:?}")).join(" ");
    format!(
        "cube\n{} atoms\n1 atom types\n0 {side} xlo xhi\n0 {side} ylo yhi\n0 {side} zlo zhi\nAtoms\n{}Velocities\n{}",
        atoms.len(),
        rows(&|i| format!("{} 1 {}\n", i + 1, words(atoms[i].0))),
        rows(&|i| format!("{} {}\n", i + 1, words(atoms[i].1))),
    )
}

/// `count`³ points, `spacing` apart, from `corner` on.
fn block(count: usize, spacing: f64, corner: f64) -> impl Iterator<Item = [f64; 3]> {
    let place = move |n: usize| {
        [n % count, n / count % count, n / count / count].map(|k| corner + spacing * k as f64)
    };
    (0..count.pow(3)).map(place)
}

/// Checks the energy of every frame of a run against all pairs, on every device, and returns it.
fn energies(input: &str, cutoff: f64, steps: u64) -> Vec<f64> {
    let mut found = Vec::new();
    for device in device_flags() {
        let folder = Folder::with("in.data", input);
        let flags = format!("--input in.data --cutoff {cutoff} --steps {steps} --thermo 10 {device}");
        let rows = folder.rows(&format!("{flags} --trajectory at-*.data --trajectory-every 10"));
        for row in &rows {
            let system = folder.system(&format!("at-{}.data", row[0]));
            let pairs = (0..system.atoms.len()).flat_map(|i| (0..i).map(move |j| (i, j)));
            let energy = pairs.map(|(i, j)| {
                let apart = [0, 1, 2].map(|k| system.atoms[i].pos[k] - system.atoms[j].pos[k]);
                let nearest = apart.iter().zip(system.sides()).map(|(d, side)| d - side * (d / side).round());
                let squared: f64 = nearest.map(|d| d * d).sum();
                if squared < cutoff * cutoff { 4.0 * (squared.powi(-6) - squared.powi(-3)) } else { 0.0 }
            });
            assert_close(
                row[2],
                energy.sum::<f64>() / system.atoms.len() as f64,
                1e-11,
                &format!("step {}", row[0]),
            );
        }
        found = rows.iter().map(|row| row[2]).collect();
    }
    found
}

#[test]
fn all_atoms_in_one_cell_have_the_right_energy() {
    let atoms = Vec::from_iter(block(6, 1.1, 1.0).map(|pos| (pos, [0.0; 3])));
    assert!(energies(&cube(1e4, &atoms), 2.5, 20)[0] < -2.0);
}

#[test]
fn a_side_of_two_cutoffs_runs_and_a_shorter_one_is_refused_by_name() {
    let atoms = Vec::from_iter(block(4, 1.2, 0.0).map(|pos| (pos, [0.3, -0.2, 0.1])));
    energies(&cube(5.0, &atoms), 2.5, 20);
    let short = cube(5.0, &atoms).replace("0 5 zlo", "0 4.99 zlo");
    assert_refused(run_on("in.data", &short, ""), "the box is 4.99 long in z");
}

#[test]
fn an_atom_that_crosses_a_side_just_under_whole_cells_keeps_its_neighbours() {
    for side in [3.0 * 2.8 - 1e-9, 4.0 * 2.8 - 1e-9] {
        let atoms =
            Vec::from_iter(block(7, side / 7.0, 0.02).map(|pos| (pos, [-3.0 + 0.1 * pos[1], 0.0, 0.0])));
        energies(&cube(side, &atoms), 2.5, 100);
    }
}

#[test]
fn the_list_grows_when_distant_atoms_crowd_together() {
    let atoms = Vec::from_iter(block(6, 3.0, 2.5).map(|pos| (pos, pos.map(|x| 1.5 * (10.0 - x)))));
    let energies = energies(&cube(20.0, &atoms), 1.122, 120);
    assert!(energies[0] == 0.0 && energies.iter().any(|&energy| energy.abs() > 0.1), "{energies:?}");
}

#[test]
fn a_list_of_more_entries_than_fit_is_refused_before_the_start() {
    for device in device_flags() {
        // 4 million atoms with 226,000 neighbours each.
        let output = command(&format!("--cells 100 --cutoff 40 {device}")).output().unwrap();
        assert!(output.stdout.is_empty());
        assert_refused(output, "4000000 atoms need more than");
    }
}

#[test]
fn two_neighbours_given_outside_the_box_are_a_pair() {
    let atoms = [([-10.5, 25.0, 0.0], [0.0; 3]), ([30.7, -5.0, 10.0], [0.0; 3])];
    assert_close(
        energies(&cube(10.0, &atoms), 2.5, 0)[0],
        2.0 * (1.2_f64.powi(-12) - 1.2_f64.powi(-6)),
        1e-12,
        "pe",
    );
}

#[test]
fn an_atom_at_minus_4_is_inside_a_box_from_minus_5_and_is_written_back_there() {
    let folder = Folder::with("in.data", &cube(10.0, &[([-4.0; 3], [0.0; 3])]).replace("0 10 ", "-5 5 "));
    for name in ["out.data", "out.xyz"] {
        folder.rows(&format!("--input in.data --steps 0 --output {name}"));
        let system = folder.system(name);
        assert_eq!((system.low, system.atoms[0].pos, system.atoms[0].image), ([-5.0; 3], [-4.0; 3], [0; 3]));
    }
}

#[test]
fn masses_and_pairs_go_by_type_number_and_not_by_row() {
    let pairs = "3 3 1 1\n1 1 1 1\n2 3 5 1.5\n1 2 1 1\n1 3 1 1\n2 2 1 1";
    let input = cube(10.0, &[([1.0; 3], [1.0, 0.0, 0.0]), ([3.0, 1.0, 1.0], [0.0, 2.0, 0.0])])
        .replace("1 atom types", "3 atom types")
        .replace("Atoms\n1 1", &format!("Masses\n1 1\n3 7\n2 3\nPairIJ Coeffs\n{pairs}\nAtoms\n1 3"))
        .replace("\n2 1 3.0", "\n2 2 3.0");
    let row = &same_on_each_device("in.data", &input, "--steps 0")[0];
    assert_close(row[2], 10.0 * (0.75_f64.powi(12) - 0.75_f64.powi(6)), 1e-14, "pe");
    assert_close(row[3], (7.0 * 1.0 + 3.0 * 4.0) / 4.0, 1e-14, "ke");
}

#[test]
fn momenta_give_the_temperature_that_they_were_written_at() {
    let header = "Lattice=\"9 0 0 0 9 0 0 0 9\" Properties=species:S:1:pos:R:3:momenta:R:3:masses:R:1";
    let input = format!("2\n{header}\nAr 0 0 0 12 0 0 4\nNe 4 4 4 0 -6 0 2\n");
    assert_close(
        same_on_each_device("in.xyz", &input, "--steps 0")[0][1],
        (36.0 + 18.0) / 3.0,
        1e-14,
        "temp",
    );
}
