//! Damages good files at random. A reader must refuse the result, or give a system that is whole.
//! `FUZZ_CASES` sets how many to try.

mod support;

use gpu_layout::{Device, random::Random};
use particles::{
    formats::{self, Trajectory},
    simulation::{Settings, Simulation, Start},
    system::System,
};
use std::{env, fs, panic::catch_unwind};
use support::*;

const WORDS: [&str; 24] = [
    "",
    "0",
    "-1",
    "2",
    "999",
    "1e308",
    "-1e308",
    "1e-320",
    "nan",
    "inf",
    "2147483647",
    "18446744073709551615",
    "\n",
    "\"",
    "=",
    ":",
    "#",
    "[",
    "é",
    "\0",
    "\nAtoms\n",
    "\nMasses\n",
    " atoms\n",
    "Properties=",
];

/// Changes one word, line or byte.
fn damage(text: &[u8], random: &mut Random) -> Vec<u8> {
    let mut below = |limit: usize| random.next_u32() as usize % limit.max(1);
    let ends: &[u8] = [&b" \n\"=:"[..], b"\n"][usize::from(below(4) == 0)];
    let mut parts = Vec::from_iter(text.split_inclusive(|byte| ends.contains(byte)).map(<[u8]>::to_vec));
    let (at, other) = (below(parts.len()), below(parts.len()));
    match (below(8), parts.get_mut(at)) {
        (_, None) => {}
        (0, _) => parts.truncate(at),
        (1, _) => parts.swap(at, other),
        (2, Some(part)) => part.extend(part.clone()),
        (3, Some(part)) => part.insert(below(part.len()), below(256) as u8),
        (_, Some(part)) => drop(part.splice(..part.len() - 1, WORDS[below(WORDS.len())].bytes())),
    }
    parts.concat()
}

fn assert_whole(system: &System) {
    let kinds = system.masses.len();
    assert!(!system.atoms.is_empty() && system.pairs.len() == kinds * kinds);
    assert!(system.sides().iter().chain(&system.masses).all(|size| *size > 0.0 && size.is_finite()));
    for pair in &system.pairs {
        assert!(
            [pair.epsilon, pair.sigma, pair.cutoff.unwrap_or(1.0)].iter().all(|x| *x >= 0.0 && x.is_finite())
        );
    }
    for atom in &system.atoms {
        assert!((atom.kind as usize) < kinds && atom.pos.iter().chain(&atom.vel).all(|x| x.is_finite()));
    }
}

fn cases(by_default: u64) -> u64 {
    env::var("FUZZ_CASES").map_or(by_default, |count| count.parse().unwrap())
}

fn four_atoms() -> System {
    let mut small = Folder::with("in.data", &data("mixture-1000.data")).system("in.data");
    small.atoms.truncate(4);
    small
}

#[test]
fn a_run_adds_to_a_damaged_trajectory_or_keeps_it_aside() {
    let system = four_atoms();
    for name in ["frames.xyz", "frames.lammpstrj"] {
        // Returns the files that there are after a run that finds this one.
        let run = |found: &[u8]| {
            let folder = Folder::with(name, "");
            fs::write(folder.path(name), found).unwrap();
            let mut frames =
                Trajectory::new(&folder.path(name), 0.005, Settings::default().truncation()).unwrap();
            [0, 7].into_iter().for_each(|step| frames.write(step, &system).unwrap());
            Vec::from_iter(folder.names().iter().map(|name| fs::read(folder.path(name)).unwrap()))
        };
        let good = run(b"").into_iter().max_by_key(Vec::len).unwrap();
        let whole = run(&good);
        assert!(whole.len() == 1 && whole[0].len() > good.len() && whole[0].starts_with(&good));
        assert_eq!(run(&[&good[..], &[0xff; 40]].concat()), whole, "what a crash has left is dropped");
        let late = String::from_utf8_lossy(&good).replace("Step=7", &format!("Step={}", u64::MAX));
        assert!(run(late.as_bytes()).iter().any(|file| file.starts_with(late.as_bytes())));

        let mut added_to = 0;
        for seed in 0..cases(400) {
            let text = damage(&good, &mut Random::new(seed, 0, 0));
            let files = run(&text);
            // Only an unfinished frame may be dropped, and that is less than half of the file.
            let kept = if files.len() == 1 { &text[..text.len() / 2] } else { &text };
            assert!(files.iter().any(|file| file.starts_with(kept)), "{name}, seed {seed}");
            added_to += u64::from(files.len() == 1);
        }
        assert!((1..cases(400)).contains(&added_to), "{added_to} tell little");
    }
}

#[test]
fn a_damaged_file_is_refused_or_runs() {
    let (folder, small, cases) = (Folder::with("unused", ""), four_atoms(), cases(4000));
    for name in ["small.data", "small.xyz"] {
        let (path, mut accepted) = (folder.path(name), 0);
        formats::write(&path, &small, Settings::default().truncation()).unwrap();
        let good = fs::read(&path).unwrap();
        for seed in 0..cases {
            let mut random = Random::new(seed, 0, 0);
            let text = (0..=seed % 3).fold(good.clone(), |text, _| damage(&text, &mut random));
            fs::write(&path, &text).unwrap();
            let read = || {
                let system = formats::read(&path, 2.5).ok()?.system;
                assert_whole(&system);
                let run = Simulation::<f32>::new(&Device::cpu(), Start::Given(system), Settings::default());
                let row = run.and_then(|mut run| run.run(2).and_then(|()| run.thermo()));
                Some(row.map(|row| assert!(row.etotal.is_finite() && row.press.is_finite())))
            };
            let outcome = catch_unwind(read)
                .unwrap_or_else(|_| panic!("seed {seed}:\n{}", String::from_utf8_lossy(&text)));
            accepted += u64::from(outcome.is_some());
        }
        assert!((cases / 50..cases / 2).contains(&accepted), "{accepted} of {cases} tell little");
    }
}
