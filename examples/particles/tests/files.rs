//! Input as people save it, input that is damaged, and output that a run continues from.

mod support;

use support::*;

const TWO_ATOMS: &str = "title\n\n2 atoms\n3 atom types\n-5 5 xlo xhi\n-5 5 ylo yhi\n-5 5 zlo zhi\n\n\
    Masses\n\n1 1\n3 4\n2 2\n\nPair Coeffs\n\n1 1 1\n2 9 1\n3 4 1.21\n\nAtoms\n\n70 3 -4 0 0\n8 1 14.5 0 0\n\nVelocities\n\n8 0 0 0\n70 0 3 0\n";

fn start(name: &str, text: &str) -> Vec<f64> {
    table(&stdout(run_on(name, text, "--steps 0 --device cpu"))).remove(0)
}

#[test]
fn types_go_by_number_mix_geometrically_and_atoms_outside_the_box_still_pair() {
    let row = &same_on_each_device("two.data", TWO_ATOMS, "--steps 0")[0];
    let sixth = (1.1_f64 / 1.5).powi(6);
    assert!((row[2] - 8.0 * (sixth * sixth - sixth) / 2.0).abs() < 1e-14, "{row:?}");
    assert_eq!(row[3], 9.0);
}

#[test]
fn a_file_as_people_save_it_gives_the_same_result() {
    let variants = [
        TWO_ATOMS.replace('\n', "\r\n"),
        format!("\u{feff}{}", TWO_ATOMS.replace(' ', "\t")),
        TWO_ATOMS
            .replace('\n', "  # note\n\n")
            .replace("Atoms  # note", "Atoms # atomic")
            .replace("Coeffs  # note", "Coeffs"),
        TWO_ATOMS.replace('\n', "\r"),
        TWO_ATOMS.replace("Coeffs", "Coeffs # 4*epsilon*(-sigma**6/r**6 + sigma**12/r**12)"),
        TWO_ATOMS
            .replace("Coeffs\n\n1 1 1\n2 9 1\n3", "Coeffs # hybrid\n\n1 lj/cut 1 1\n2 lj/cut 9 1\n3 lj/cut"),
        TWO_ATOMS
            .replace("title", "atom_style molecular")
            .replace("70 3 -4 0 0\n8 1", "70 1 3 -4 0 0\n8 1 1"),
        format!(
            "{}\nBond Coeffs\n\n1 30 1.5\n\nMolecules\n\n8 1\n70 2\n",
            TWO_ATOMS.replace("types\n", "types\n1 bond types\n")
        ),
        TWO_ATOMS.to_uppercase(),
        TWO_ATOMS.replace("zhi\n", "zhi\n0 0 0 xy xz yz\n0 bonds\n").trim_end().to_owned(),
    ];
    variants
        .iter()
        .for_each(|text| assert_eq!(start("two.lmp", text), start("two.data", TWO_ATOMS), "{text}"));

    let ovito = "2\r\nProperties=id:I:1:velo:R:3:other:R:2:species:S:1:mass:R:1:pos:R:3 Origin=\"-5 -5 -5\" Lattice=\"10 0 0 0 10 0 0 0 10\"\r\n\
        5 0 3 0 7 7 Ar 4 -4 0 0\r\n2 0 0 0 7 7 Ne 1 4 0 0\r\n\r\n";
    assert_eq!(start("two.XYZ", ovito)[2..4], [2.0 * (0.5_f64.powi(12) - 0.5_f64.powi(6)), 9.0]);
}

#[test]
fn what_is_damaged_or_unsupported_is_refused_with_the_line_and_the_cause() {
    for (from, to, expected) in [
        ("70 3 -4", "70 3 nan", "two.data: line 23: expected a finite number, found `nan`"),
        ("8 1 14.5", "70 1 14.5", "line 24: atom id 70 is repeated"),
        ("8 1 14.5", "8 4 14.5", "line 24: atom type 4 is not between 1 and 3"),
        ("70 0 3 0\n", "", "line 26: `Velocities` has 1 rows, and the header calls for 2"),
        ("70 0 3 0", "71 0 3 0", "line 29: atom id 71"),
        ("2 atoms", "99999999999 atoms", "line 3: 99999999999 atoms are past the limit"),
        ("zhi\n", "zhi\n0.5 0 0 xy xz yz\n", "line 8: the box is tilted"),
        ("Atoms\n", "Atoms # sphere\n", "line 21: `Atoms` is in style `sphere`"),
        ("Atoms\n", "Atoms # full\n", "line 23: expected [7, 10] columns"),
        (
            "70 3 -4 0 0\n8 1",
            "70 3 0 -4 0 0\n8 1 -0.5",
            "line 24: atom 8 has the charge -0.5, and charges are not",
        ),
        (
            "70 3 -4 0 0\n8 1",
            "70 3 1 -4 0 0\n8 1 1",
            "line 21: the third column of `Atoms` may be a charge or a type",
        ),
        ("2 atoms", "2 molecules", "it is no data file; --input takes"),
        ("title", "\0", "it is not text"),
        ("title", "ITEM: TIMESTEP", "it is a LAMMPS dump"),
        ("Pair Coeffs", "Pair Coeffs # lj/class2", "only `lj/cut` is supported"),
        ("3 4\n", "3 0\n", "line 12: expected a mass above zero"),
        ("3 4\n", "1 4\n", "line 12: `1` has a row already"),
        ("-5 5 ylo", "-2 2 ylo", "the box is 4 long in y, less than twice the cutoff of 2.5"),
        ("14.5 0 0", "1e300 0 0", "atom 8 is more than a billion boxes away"),
        ("14.5 0 0", "6 0 0", "blown up by step 0"),
    ] {
        assert_refused(run_on("two.data", &TWO_ATOMS.replace(from, to), "--device cpu"), expected);
    }
    let melt = data("melt-864.extxyz");
    assert_refused(
        run_on("cut.xyz", &melt.lines().take(100).collect::<Vec<_>>().join("\n"), ""),
        "the file ends after 98 of 864 atoms",
    );
    assert_refused(run_on("open.xyz", &melt.replace("T T T", "T T F"), ""), "line 2: `pbc` has an open axis");
}

#[test]
fn impossible_flags_are_refused() {
    for (flags, expected) in [
        ("--cells 0", "does not give between 1 and"),
        ("--cells 99999999", "does not give between 1 and"),
        ("--cells 800", "atoms need more than"),
        ("--dt nan", "above zero"),
        ("--skin -1", "not negative"),
        ("--output state.txt", "end the name in"),
        ("--output no/such/folder.data", "cannot write"),
        ("--thermostat langevin", "--temperature"),
        ("--thermostat nose-hoover --temperature 0", "above zero"),
        ("--input tests/data/melt-864.data --temperature 1", "without --thermostat"),
        ("--checkpoint-every 5", "--checkpoint <FILE>"),
        ("--checkpoint a.xyz --output a.xyz", "named for two things"),
        ("--resume tests/data/melt-864.data", "not a checkpoint"),
        ("--trajectory frames.data", "put a * for the step"),
        ("--trajectory a.xyz --output ./a.xyz", "named for two things"),
        ("--trajectory ../particles/f*.data --input f100.data", "f100.data is named for two things"),
        ("--picture melt.png", "in .svg"),
        ("--input no-such.data", "no-such.data"),
    ] {
        assert_refused(command(flags).output().unwrap(), expected);
    }
    for device in device_flags() {
        assert_refused(
            command(&format!("--cells 4 --dt 0.5 {device}")).output().unwrap(),
            "blown up by step",
        );
    }
}

#[test]
fn a_run_continues_from_its_own_output_in_either_format() {
    let folder = Folder::with("in.data", &data("mixture-1000.data"));
    let straight = folder.rows("--input in.data --steps 40").remove(1);
    for name in ["half.data", "half.extxyz"] {
        folder.rows(&format!("--steps 20 --input in.data --output {name}"));
        let continued = folder.rows(&format!("--steps 20 --input {name}")).remove(1);
        assert!((1..6).all(|k| (continued[k] - straight[k]).abs() < 1e-10), "{name}: {continued:?}");
    }
}

#[test]
fn a_run_from_its_own_output_warns_of_another_cutoff_or_shift() {
    let folder = Folder::with("in.data", TWO_ATOMS);
    for name in ["out.data", "out.xyz"] {
        folder.rows(&format!("--input in.data --steps 0 --cutoff 3 --shift --output {name}"));
        for (flags, warns) in [("--shift", true), ("--cutoff 3", true), ("--cutoff 3 --shift", false)] {
            assert_eq!(
                folder
                    .log(&format!("--input {name} --steps 0 {flags}"))
                    .contains("had --cutoff 3 and --shift"),
                warns
            );
        }
    }
}

#[test]
fn output_keeps_ids_the_box_and_images() {
    let folder = Folder::with("in.data", TWO_ATOMS);
    folder.rows("--steps 0 --input in.data --output in.data");
    assert!(folder.text("in.data").contains("\n70 3 -4.0 0.0 0.0 0 0 0\n8 1 4.5 0.0 0.0 1 0 0\n"));
}
