//! A program that is killed, or runs out of room, while it writes checkpoints. The program is this one, started again.

#![cfg(target_os = "linux")]

use gpu_layout::{
    Result,
    checkpoint::{Reader, Writer},
    prelude::*,
    random::Random,
};
use std::{
    env, fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
    thread,
    time::Instant,
};

/// Both its vectors follow from its step, so parts of two checkpoints cannot pass for one.
fn save(path: &Path, step: u64) -> Result<()> {
    let (mut out, device) = (Writer::create(path)?, Device::cpu());
    out.save("first", &GpuVec::<_>::filled(&device, 20_000 + step as usize % 7, step)?)?;
    out.save_value("step", step)?;
    out.save("second", &GpuVec::<_>::filled(&device, 10_000, !step)?)?;
    out.commit()
}

fn load(path: &Path) -> Result<u64> {
    let (mut saved, device) = (Reader::open(path)?, Device::cpu());
    let step: u64 = saved.load_value("step")?;
    assert!(saved.load::<u64, Soa>(&device, "first")?.to_vec()? == vec![step; 20_000 + step as usize % 7]);
    assert!(saved.load::<u64, Soa>(&device, "second")?.to_vec()? == [!step; 10_000]);
    Ok(step)
}

/// Runs a test as the program that writes, after a line for the shell.
fn program(test: &str, first: &str, path: &Path) -> Command {
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &format!("{first} exec \"$0\" --exact {test} --nocapture --quiet")])
        .arg(env::current_exe().unwrap());
    shell.env("CHECKPOINT", path).stdout(Stdio::piped());
    shell
}

#[test]
fn killed_at_200_random_moments_it_always_resumes() -> Result<()> {
    if let Some(path) = env::var_os("CHECKPOINT") {
        for step in load(path.as_ref())? + 1.. {
            save(path.as_ref(), step)?;
            println!("saved {step}");
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let (path, mut random) = (folder.path().join("state"), Random::new(1, 0, 0));
    save(&path, 0)?;
    for _ in 0..200 {
        let mut child = program("killed_at_200_random_moments_it_always_resumes", "", &path).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut steps = lines.filter_map(|line| line.ok()?.strip_prefix("saved ")?.parse::<u64>().ok());
        // The second checkpoint shows how long one takes, and the kill comes anywhere in about that time.
        let (_, start, second) = (steps.next(), Instant::now(), steps.next().unwrap());
        thread::sleep(start.elapsed().mul_f64(1.5 * random.uniform::<f64>()));
        child.kill().unwrap();
        child.wait().unwrap();
        let last = steps.last().unwrap_or(second);
        assert!((last..=last + 1).contains(&load(&path)?));
    }
    Ok(())
}

#[test]
fn with_no_room_at_any_point_the_old_checkpoint_stays() -> Result<()> {
    if let Some(path) = env::var_os("CHECKPOINT") {
        save(path.as_ref(), 2).unwrap_or_else(|error| println!("{error}"));
        return Ok(());
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    save(&path, 2)?;
    let blocks = (fs::metadata(&path).unwrap().len() - 1) / 512;
    save(&path, 1)?;
    // A limit on the size of files makes a write fail as a full disk does.
    for limit in [0, 1, blocks / 2, blocks - 1, blocks] {
        let first = format!("trap '' XFSZ; ulimit -f {limit};");
        let output =
            program("with_no_room_at_any_point_the_old_checkpoint_stays", &first, &path).output().unwrap();
        let said = String::from_utf8(output.stdout).unwrap();
        assert!(said.contains("state: File too large") && output.stderr.is_empty(), "{said}");
        assert_eq!((load(&path)?, fs::read_dir(&folder).unwrap().count()), (1, 1));
    }
    Ok(())
}
