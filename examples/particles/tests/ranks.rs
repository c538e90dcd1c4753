//! The program under `mpirun`, on every device. A GPU is shared by two ranks.

mod support;

use std::{
    collections::BTreeSet,
    fs,
    io::{BufRead, BufReader},
    process::{Command, Output, Stdio},
};
use support::*;

fn mpirun(folder: &Folder, ranks: usize, flags: &str) -> Output {
    mpirun_through(&[], folder, ranks, flags).output().expect("mpirun should be installed")
}

fn mpirun_through(wrapper: &[&str], folder: &Folder, ranks: usize, flags: &str) -> Command {
    let alone = folder.command(flags);
    let mut command = Command::new("mpirun");
    command.args(["--allow-run-as-root", "--oversubscribe", "--timeout", "120", "-n", &ranks.to_string()]);
    command.args(wrapper).arg(alone.get_program()).args(alone.get_args()).current_dir(folder.path(""));
    command
}

/// Each device, with the numbers of ranks to try on it.
fn jobs(on_cpu: &[usize]) -> Vec<(usize, &'static str)> {
    let counts = |device: &str| if device.ends_with("gpu") { &[2] } else { on_cpu };
    device_flags()
        .into_iter()
        .flat_map(|device| counts(device).iter().map(move |&ranks| (ranks, device)))
        .collect()
}

/// Runs on several ranks and on one, and compares the rows and every atom of the final state.
fn assert_as_alone(folder: &Folder, ranks: usize, flags: &str) -> Vec<Vec<f64>> {
    let rows = table(&stdout(mpirun(folder, ranks, &format!("{flags} --output split.data"))));
    assert_tables(
        &rows,
        &folder.rows(&format!("{flags} --output alone.data")),
        &format!("{ranks} ranks, {flags}"),
    );
    let [split, alone] = ["split.data", "alone.data"].map(|name| {
        let system = folder.system(name);
        Vec::from_iter(system.atoms.iter().map(|atom| {
            let unwrapped = [0, 1, 2].map(|k| atom.pos[k] + f64::from(atom.image[k]) * system.sides()[k]);
            [&[atom.id as f64, atom.kind.into()][..], &unwrapped, &atom.vel].concat()
        }))
    });
    assert_tables(&split, &alone, "the final state");
    rows
}

#[test]
fn any_number_of_ranks_gives_the_rows_of_lammps_and_keeps_every_atom() {
    for case in ["melt-864", "mixture-1000"] {
        let folder = Folder::with("in.data", &data(&format!("{case}.data")));
        for (ranks, device) in jobs(&[1, 2, 3, 4, 8]) {
            let rows =
                assert_as_alone(&folder, ranks, &format!("--input in.data --steps 200 --thermo 10 {device}"));
            assert_tables(
                &rows,
                &table(&data(&format!("{case}.thermo.csv"))),
                &format!("{case}, {ranks} ranks"),
            );
        }
    }
}

#[test]
fn bricks_thinner_than_the_cutoff_give_the_nist_energy() {
    let (folder, expected) =
        (Folder::with("in.data", &data("nist-lj-1.data")), table(&data("nist-lj-1.expected.csv")));
    let [cutoff, .., pe, press] = expected[expected.len() - 1][..] else { panic!("seven columns") };
    for (ranks, device) in jobs(&[1, 2, 3, 4, 7, 8]) {
        let rows = table(&stdout(mpirun(
            &folder,
            ranks,
            &format!("--input in.data --steps 0 --cutoff {cutoff} {device}"),
        )));
        assert_tables(&[vec![rows[0][2], rows[0][5]]], &[vec![pe, press]], &format!("{ranks} ranks"));
    }
}

#[test]
fn the_msd_the_rdf_and_the_frames_are_of_all_ranks() {
    let folder = Folder::with("in.data", &data("melt-864.data"));
    for (ranks, device) in jobs(&[3]) {
        let flags = format!(
            "--input in.data --steps 200 --thermo 20 --shift --msd --rdf g.csv --trajectory t.xyz {device}"
        );
        assert_tables(
            &table(&stdout(mpirun(&folder, ranks, &flags))),
            &table(&data("melt-864.shifted.csv")),
            "rows",
        );
        assert_tables(&table(&folder.text("g.csv")), &table(&data("melt-864.rdf.csv")), "g(r)");
        assert_eq!(folder.text("t.xyz").lines().count(), 3 * (864 + 2));
    }
}

#[test]
fn a_lattice_and_its_thermostats_do_not_depend_on_the_ranks() {
    let folder = Folder::with("unused", "");
    for (ranks, device) in jobs(&[6]) {
        for flags in ["langevin --rebuild-every 10", "nose-hoover"] {
            assert_as_alone(
                &folder,
                ranks,
                &format!("--cells 7 --steps 40 --temperature 2 --thermostat {flags} {device}"),
            );
        }
    }
}

#[test]
fn a_run_resumes_to_the_bit_on_as_many_ranks_and_to_rounding_on_others() {
    let folder = Folder::with("in.data", &data("mixture-1000.data"));
    for ((ranks, device), thermostat) in
        jobs(&[3]).into_iter().flat_map(|job| [(job, "langevin"), (job, "nose-hoover")])
    {
        let flags = format!(
            "--input in.data --thermostat {thermostat} --temperature 1 --thermo 20 --msd --by-type --pressure-tensor --rdf g.csv {device}"
        );
        let run = |ranks, flags: &str| {
            (table(&stdout(mpirun(&folder, ranks, flags))).pop().unwrap(), table(&folder.text("g.csv")))
        };
        let whole = run(ranks, &format!("{flags} --steps 60"));
        run(ranks, &format!("{flags} --steps 27 --checkpoint state"));
        assert_eq!(run(ranks, &format!("--resume state --steps 33 --rdf g.csv {device}")), whole);
        for others in [1, 4] {
            let (row, rdf) = run(others, "--resume state --steps 33 --rdf g.csv --device cpu");
            assert_tables(
                &[vec![row], rdf].concat(),
                &[vec![whole.0.clone()], whole.1.clone()].concat(),
                thermostat,
            );
        }
    }
}

/// Three atoms start in one corner and cross the box, so ranks lose their last atom and gain their first.
#[test]
fn ranks_without_atoms_work() {
    let atoms = "Ar 1 1 1 9 9 9\nAr 2.1 1 1 9 9 9\nAr 1 2.2 1 9 9 9\n";
    let folder = Folder::with(
        "in.xyz",
        &format!("3\nLattice=\"20 0 0 0 20 0 0 0 20\" Properties=species:S:1:pos:R:3:velo:R:3\n{atoms}"),
    );
    for (ranks, device) in jobs(&[2, 8]) {
        let rows = assert_as_alone(&folder, ranks, &format!("--input in.xyz --steps 500 --msd {device}"));
        assert!(rows[5][6] < 2.0 && rows[5][2] < 0.0 && folder.system("split.data").atoms[0].image == [1; 3]);
    }
}

#[test]
fn an_error_ends_all_ranks_and_is_printed_once() {
    let folder = Folder::with("in.data", &data("melt-864.data"));
    for (flags, expected) in [
        ("--input absent.data", "absent.data"),
        ("--steps many", "invalid value"),
        ("--output absent/out.data", "absent/out.data"),
        ("--cells 2", "less than twice the cutoff"),
        ("--input in.data --dt 0.5 --trajectory t.xyz", "blown up"),
    ] {
        let output = mpirun(&folder, 3, &format!("{flags} --device cpu"));
        assert_eq!(String::from_utf8_lossy(&output.stderr).matches("error: ").count(), 1, "{output:?}");
        assert_refused(output, expected);
    }
    assert_eq!(folder.names(), ["in.data", "t.xyz"]);
}

#[test]
fn a_signal_to_one_rank_saves_the_state_of_all() {
    let folder = Folder::with("rank.sh", "echo $$ > pid-$OMPI_COMM_WORLD_RANK; exec \"$@\"");
    let flags = "--cells 6 --steps 1000000000 --thermo 0 --device cpu --output saved.data";
    let mut command = mpirun_through(&["sh", "rank.sh"], &folder, 2, flags);
    let mut job = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(job.stdout.take().unwrap()).lines().map(Result::unwrap);
    let header = lines.next().unwrap();
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill {}", folder.text("pid-1"))])
            .status()
            .unwrap()
            .success()
    );
    let last = table(&format!("{header}\n{}", lines.take(2).last().unwrap())).remove(0);
    assert!(!job.wait().unwrap().success());
    let restarted = folder.rows("--input saved.data --steps 0 --device cpu");
    assert_tables(&[restarted[0][1..].into()], &[last[1..].into()], "the saved state");
}

/// Builds a `libcuda.so.1` with one GPU, which has no room for a context.
fn build_driver_of_a_full_gpu(folder: &Folder) {
    let bindings = include_str!("../../../runtime/src/backend/cuda/sys.rs");
    let words = bindings.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let functions = BTreeSet::from_iter(words.filter(|word| word.starts_with("cu")));
    let source = String::from_iter(functions.into_iter().map(|name| {
        let body = match name {
            "cuDriverGetVersion" | "cuDeviceGetAttribute" => "*out = 13000; return 0;",
            "cuDeviceGetCount" => "*out = 1; return 0;",
            "cuDevicePrimaryCtxRetain" => "return 2;",
            _ => "return 0;",
        };
        format!("int {name}(int *out) {{ {body} }}\n")
    }));
    fs::write(folder.path("driver.c"), source).unwrap();
    let flags = ["-shared", "-fPIC", "driver.c", "-o", "libcuda.so.1"];
    assert!(Command::new("cc").args(flags).current_dir(folder.path("")).status().unwrap().success());
}

#[test]
fn a_rank_that_cannot_open_its_gpu_ends_the_job_and_names_the_way_round() {
    let script = "[ $OMPI_COMM_WORLD_RANK = 0 ] || export LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH; exec \"$@\"";
    let folder = Folder::with("rank.sh", script);
    build_driver_of_a_full_gpu(&folder);
    let flags = "--cells 6 --steps 10 --device cpu";
    let mut job = mpirun_through(&["sh", "rank.sh"], &folder, 2, flags);
    assert_refused(job.env("GPU_LAYOUT_STAGE_MPI", "0").output().unwrap(), "set GPU_LAYOUT_STAGE_MPI=1");
    let rows = table(&stdout(job.env("GPU_LAYOUT_STAGE_MPI", "1").output().unwrap()));
    assert_tables(&rows, &folder.rows(flags), "without the GPU");
}
