//! Files as other programs and people write them, from `data/reports`.

mod support;

use std::{fs, io::Write};
use support::*;

/// A folder with a report's input, the input's name, and the flags that run it.
fn report(name: &str) -> (Folder, String, String) {
    let mut inputs = ["data", "extxyz"].into_iter().map(|ending| format!("{name}.{ending}"));
    let input = inputs.find(|input| folder().join("reports").join(input).exists()).unwrap();
    let flags = format!("--input {input} {}", data(&format!("reports/{name}.args")));
    (Folder::with(&input, &data(&format!("reports/{input}"))), input, flags)
}

fn names_ending_in(ending: &str) -> Vec<String> {
    let names = fs::read_dir(folder().join("reports"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    Vec::from_iter(names.filter_map(|name| Some(name.strip_suffix(ending)?.to_owned())))
}

#[test]
fn each_input_with_a_table_gives_the_rows_of_lammps() {
    let names = names_ending_in(".thermo.csv");
    assert_eq!(names.len(), 13);
    for (name, device) in
        names.iter().flat_map(|name| device_flags().into_iter().map(move |device| (name, device)))
    {
        let (folder, _, flags) = report(name);
        let flags = format!("{flags} {device}");
        assert_tables(&folder.rows(&flags), &table(&data(&format!("reports/{name}.thermo.csv"))), name);
        assert_eq!(folder.log(&flags).contains("warning"), name == "stale-velo-new-momenta", "{name}");
    }
}

#[test]
fn every_input_gives_the_same_when_it_is_saved_in_another_way() {
    for name in names_ending_in(".args") {
        let (folder, input, flags) = report(&name);
        let original = folder.text(&input);
        let run = |flags: &str| {
            folder
                .command(&format!("{flags} --device cpu"))
                .output()
                .map(|output| (output.status, output.stdout))
                .unwrap()
        };
        let expected = run(&flags);
        for text in [
            original.replace('\n', "\r\n"),
            original.replace('\n', "\r"),
            format!("\u{feff}{}\n\n", original.replace(' ', " \t")),
            original.trim_end().into(),
            original.to_uppercase(),
            original.to_lowercase(),
        ] {
            fs::write(folder.path(&input), &text).unwrap();
            assert!(run(&flags) == expected, "{name}:\n{text}");
        }
        let packed = fs::File::create(folder.path(&format!("{input}.GZ"))).unwrap();
        flate2::write::GzEncoder::new(packed, flate2::Compression::fast())
            .write_all(original.as_bytes())
            .unwrap();
        assert!(run(&flags.replacen(&input, &format!("{input}.GZ"), 1)) == expected, "{name}, packed");
    }
}

#[test]
fn what_may_be_a_mistake_runs_with_a_warning() {
    for (name, warning) in [
        ("argon-real-units", "it names `units real`"),
        ("cutoff-flag-ignored", "--cutoff does nothing"),
        ("sigma-over-default-cutoff", "the cutoff of 2.5 is too short for a sigma of 3.405"),
        ("last-frame-cut", "its last frame, from line 29, is cut short"),
        ("ids-from-zero", "the atoms are numbered from 1"),
    ] {
        let (folder, _, flags) = report(name);
        assert!(folder.log(&flags).contains(warning), "{name}: {}", folder.log(&flags));
    }
    let header = "Lattice=\"9 0 0 0 9 0 0 0 9\" Properties=species:S:1:pos:R:3";
    for (column, values, warning) in [
        (":initial_charges:R:1", ["0.5", "0"], "its column `initial_charges` is not used"),
        (":move_mask:L:3", ["T T F", "T T T"], "only some axes"),
        (":selective_dynamics:L:1", ["F", "F"], "its column `selective_dynamics` is not used"),
        (":id:I:1", ["4", "4"], "its ids are repeated"),
        (":type:I:1", ["1", "1"], "differ in `species`"),
        (":velo_mag:R:1 sigma=1.0 units=reduced", ["1", "2"], ""),
        (":type:I:1", ["0", "1"], "its types count from 0"),
        (":momenta:R:3", ["1 0 0", "0 0 0"], "`A` is no element"),
        (" sigma=3.4", ["", ""], "its key `sigma` is not used"),
        (":forces:R:1:initial_charges:R:1 note=\"a \\\" sigma=2\"", ["1 0", "2 0"], ""),
    ] {
        let folder = Folder::with(
            "in.xyz",
            &format!("2\n{header}{column}\nA 0 0 0 {}\nAr 2 0 0 {}\n", values[0], values[1]),
        );
        let log = folder.log("--input in.xyz --steps 0");
        assert!(log.contains(warning) && log.contains("warning") != warning.is_empty(), "{column}: {log}");
    }
}

#[test]
fn a_trajectory_that_is_cut_anywhere_in_its_last_frame_gives_the_frame_before() {
    let (folder, input, _) = report("last-frame-cut");
    let text = folder.text(&input);
    let start = text.rfind("\n12\n").unwrap() + 1;
    let cut_at =
        |end: usize| fs::write(folder.path(&input), &text[..end]).map(|()| folder.system(&input)).unwrap();
    let expected = cut_at(start);
    (start..=text.len()).for_each(|end| assert!(cut_at(end) == expected, "at {end}"));
}

#[test]
fn bonds_and_a_run_that_has_blown_up_are_refused() {
    for device in device_flags() {
        for (name, cause) in
            [("bead-spring", "bonds are not supported"), ("blown-up-status-0", "blown up by step")]
        {
            let (folder, input, flags) = report(name);
            assert_refused(folder.command(&format!("{flags} {device}")).output().unwrap(), cause);
            assert_eq!(folder.names(), [input]);
        }
    }
}

#[test]
fn atoms_that_the_move_mask_holds_stay_where_they_are() {
    let (folder, input, flags) = report("frozen-atoms");
    for device in device_flags() {
        // This is LAMMPS's figure, with `fix nve` on the others.
        assert_close(folder.rows(&format!("{flags} {device}"))[5][2], -1.888_896, 3e-7, "pe");
        folder.rows(&format!(
            "{flags} {device} --minimize --thermostat langevin --temperature 1 --output out.xyz"
        ));
        let (before, after) = (folder.system(&input), folder.system("out.xyz"));
        assert_eq!(after.atoms.iter().filter(|atom| atom.is_fixed).count(), 4);
        before.atoms.iter().zip(&after.atoms).for_each(|(old, new)| assert_eq!(old == new, old.is_fixed));
    }
}

#[test]
fn types_keep_their_numbers_and_names_and_each_gets_an_element() {
    let (folder, _, flags) = report("numbered-species");
    folder.rows(&flags);
    assert_eq!(
        (folder.system("out.data").atoms[0].kind, folder.system("out.data").masses),
        (1, vec![1.0, 2.5])
    );

    for (name, names, elements) in [
        ("two-types-in-ovito", ["", ""], ["He", "H"]),
        ("type-names-column", ["A", "B"], ["B", "H"]),
        ("type-labels-atoms", ["Ar", "Kr"], ["Kr", "Ar"]),
    ] {
        let (folder, input, _) = report(name);
        folder.rows(&format!("--input {input} --steps 0 --output out.data"));
        folder.rows("--input out.data --steps 0 --output out.xyz");
        assert_eq!(folder.system("out.xyz").species, names);
        assert!(
            folder
                .text("out.xyz")
                .lines()
                .skip(2)
                .take(2)
                .map(|line| line.split(' ').next().unwrap())
                .eq(elements)
        );
    }
}

#[test]
fn langevin_in_parts_diffuses_as_in_theory() {
    let (folder, input, flags) = report("langevin-in-parts");
    folder.rows(&flags);
    (1..20).for_each(|_| drop(folder.rows(&flags.replace(&input, "next.data"))));
    let (before, after) = (folder.system(&input), folder.system("next.data"));
    let moved = before
        .atoms
        .iter()
        .zip(&after.atoms)
        .flat_map(|(old, new)| [0, 1, 2].map(|k| after.unwrapped(new)[k] - old.pos[k]));
    // The mean of 72 squares has a standard deviation of a sixth, and this is three of those.
    assert_close(moved.map(|x| x * x).sum::<f64>() / 24.0, 150.0, 0.5, "the mean squared displacement");
}

#[test]
fn a_run_adds_to_the_trajectory_that_it_continues_and_moves_any_other_aside() {
    let (folder, input, flags) = report("trajectory-replaced");
    folder.rows(&flags);
    folder.rows(&flags.replace(&input, "next.data"));
    assert_eq!(folder.steps("run.extxyz"), [0, 100, 200, 300, 400, 500, 600]);
    assert!(folder.log(&flags).contains("run.old-1.extxyz"));
    assert_eq!((folder.steps("run.extxyz").len(), folder.steps("run.old-1.extxyz").len()), (4, 7));

    for name in ["run.lammpstrj", "at-*.data", "at-*.dump"] {
        folder.rows(&format!("--input {input} --trajectory {name} --output next.data"));
        assert!(
            folder.log(&format!("--input next.data --trajectory {name}")).contains("go on from step 100")
        );
        assert!(folder.log(&format!("--input {input} --trajectory {name}")).contains("warning: the earlier"));
    }
    assert_eq!(folder.text("run.old-1.lammpstrj").matches("TIMESTEP").count(), 3);
    assert!(
        ["frames.old-1/at-200.data", "frames.old-2/at-0.dump", "at-100.dump"]
            .iter()
            .all(|name| folder.path(name).exists())
    );
    assert!(!folder.path("at-200.data").exists());

    let text = folder.text("run.extxyz");
    fs::write(folder.path("run.extxyz"), format!("{}\0\0", &text[..text.len() - 300])).unwrap();
    folder.rows("--input run.extxyz --trajectory run.extxyz --steps 50");
    assert_eq!(
        (folder.steps("run.extxyz"), folder.system("run.extxyz").atoms.len()),
        (vec![0, 100, 200, 250], 12)
    );
}
