//! `particles` on the CPU, against LAMMPS and GROMACS. Each takes turns with us, so that both meet the same noise.

use crate::{
    harness::{RUNS, heading, middle, report},
    molecules::{every_20, expect_liquid, rate},
};
use anyhow::{Context, Result, ensure};
use gpu_layout::Device;
use std::{fmt::Write, fs, io::ErrorKind, path::Path, process::Command};

/// Says so if the program is not on the PATH.
fn is_installed(program: &str) -> bool {
    let is_missing =
        Command::new(program).arg("-h").output().is_err_and(|error| error.kind() == ErrorKind::NotFound);
    if is_missing {
        println!("There is no `{program}` on the PATH, so that race is left out.");
    }
    !is_missing
}

/// Runs a command in a folder, and returns all that it prints.
fn run(folder: &Path, command: &str) -> Result<String> {
    let mut words = command.split(' ');
    let output = Command::new(words.next().unwrap_or_default())
        .args(words)
        .current_dir(folder)
        .env("GMX_MAXBACKUP", "-1")
        .output()?;
    let log = String::from_utf8([output.stdout, output.stderr].concat())?;
    ensure!(output.status.success(), "`{command}` failed:\n{log}");
    Ok(log)
}

pub fn against_lammps() -> Result<()> {
    const SCRIPT: &str = "units lj\nlattice fcc 0.8442\nregion box block 0 20 0 20 0 20\ncreate_box 1 box\n\
        create_atoms 1 box\nmass 1 1\nvelocity all create 1.44 87287 loop geom\npair_style lj/cut 2.5\n\
        pair_coeff 1 1 1 1\nneighbor 0.3 bin\nneigh_modify delay 0 every 20 check no\nfix 1 all nve\nrun 100\n";
    if !is_installed("lmp") {
        return Ok(());
    }
    let (device, folder) = (Device::cpu_with_threads(1)?, tempfile::tempdir()?);
    fs::write(folder.path().join("melt"), SCRIPT)?;
    let mut times = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let log = run(folder.path(), "lmp -sf opt -log none -in melt")?;
        let (rows, rest) =
            log.split_once("Loop time of ").with_context(|| format!("LAMMPS did not finish:\n{log}"))?;
        expect_liquid(
            "LAMMPS",
            rows.split_whitespace().nth_back(1).context("LAMMPS printed no rows")?.parse()?,
        )?;
        times.1.push(1e3 * rest.split(' ').next().unwrap_or_default().parse::<f64>()?);
        times.0.push(3200.0 / rate::<f64>(&device, 20, [0, 100], every_20(), drop)?);
    }
    heading(&device);
    report("100 steps of 32,000 atoms, f64 / LAMMPS", middle(times.0), middle(times.1));
    Ok(())
}

/// GROMACS has no reduced units, so its atoms are argon. These are in nm, kJ/mol and daltons.
const SIGMA: f64 = 0.3405;
const EPSILON: f64 = 0.996;
const MASS: f64 = 39.948;

/// Both programs take this many steps, and are timed in the second half.
const STEPS: u64 = 400;

pub fn against_gromacs() -> Result<()> {
    if !is_installed("gmx") {
        return Ok(());
    }
    for (threads, cells) in [(1, 20), (rayon::current_num_threads(), 32)] {
        let (device, folder, atoms) =
            (Device::cpu_with_threads(threads)?, tempfile::tempdir()?, 4 * cells * cells * cells);
        write_argon(folder.path(), cells)?;
        run(folder.path(), "gmx grompp -maxwarn 5")?;
        let mut times = (Vec::new(), Vec::new());
        for _ in 0..5 {
            run(
                folder.path(),
                &format!("gmx mdrun -nb cpu -ntmpi 1 -ntomp {threads} -resethway -noconfout"),
            )?;
            let log = fs::read_to_string(folder.path().join("md.log"))?;
            // The number that is `words` after the last place where a text has a label.
            let after = |text: &str, label: &str, words: usize| {
                let number = text
                    .rsplit_once(label)
                    .and_then(|(_, rest)| rest.split_whitespace().nth(words)?.parse::<f64>().ok());
                number.with_context(|| format!("the log of GROMACS has no `{label}`"))
            };
            let steps = log.split("A V E R A G E S").next().unwrap_or_default();
            expect_liquid("GROMACS", after(steps, "Total Energy", 4)? / EPSILON / atoms as f64)?;
            times.1.push(1e3 * after(&log, " Time:", 1)?);
            times.0.push(
                (atoms as u64 * STEPS / 2) as f64
                    / 1e3
                    / rate::<f32>(&device, cells, [STEPS / 2, STEPS], every_20(), drop)?,
            );
        }
        heading(&device);
        let [ours, peer] = [times.0, times.1].map(|mut times| {
            times.sort_by(f64::total_cmp);
            times[times.len() / 2]
        });
        report(&format!("200 steps of {atoms} atoms, f32 / GROMACS"), ours, peer);
    }
    Ok(())
}

/// Writes the melt in the three files that `gmx grompp` reads by default.
fn write_argon(folder: &Path, cells: usize) -> Result<()> {
    let (spacing, atoms) = ((4.0 / 0.8442_f64).cbrt() * SIGMA, 4 * cells.pow(3));
    let mut places = format!("melt\n{atoms}\n");
    for atom in 0..atoms {
        let (cell, basis) = (atom / 4, [[0, 0, 0], [1, 1, 0], [1, 0, 1], [0, 1, 1]][atom % 4]);
        let [x, y, z] = [0, 1, 2].map(|k| {
            ((cell / cells.pow(k as u32) % cells) as f64 + 0.5 * f64::from(basis[k]) + 0.25) * spacing
        });
        writeln!(places, "{0:5}AR      AR{0:5}{x:8.3}{y:8.3}{z:8.3}", atom % 99_999 + 1)?;
    }
    writeln!(places, "{0:.5} {0:.5} {0:.5}", cells as f64 * spacing)?;
    let topology = format!(
        "[defaults]\n1 2\n[atomtypes]\nAR {MASS} 0 A {SIGMA} {EPSILON}\n[moleculetype]\nAR 0\n[atoms]\n1 AR 1 AR AR 1 0\n\
         [system]\nmelt\n[molecules]\nAR {atoms}\n"
    );
    let (dt, kelvins) = (0.005 * SIGMA * (MASS / EPSILON).sqrt(), 1.44 * EPSILON / 0.008_314_462_6);
    let (cutoff, reach) = (2.5 * SIGMA, 2.8 * SIGMA);
    let settings = format!(
        "integrator=md\ndt={dt}\nnsteps={STEPS}\nnstlist=20\nverlet-buffer-tolerance=-1\nrlist={reach}\nrvdw={cutoff}\n\
         rcoulomb={cutoff}\ncoulombtype=cut-off\nvdw-modifier=none\ngen-vel=yes\ngen-temp={kelvins}\ngen-seed=1\n\
         nstcalcenergy=1000\nnstenergy=0\nnstlog=0\ncomm-mode=none\n"
    );
    let files = [("conf.gro", places), ("topol.top", topology), ("grompp.mdp", settings)];
    Ok(files.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?)
}
