//! Writes random kernels, builds them, and compares their results on the CPU and the GPU bit for bit.

mod control;
mod expressions;
mod kernel;
mod operations;
mod project;
#[path = "../template/random.rs"]
mod random;
mod types;

use anyhow::Result;
use clap::Parser;
use kernel::{FULL_ROUND, Kernel};
use project::Project;
use std::process::{Command, ExitCode};

/// Writes random kernels, builds them, and compares their results on the CPU and the GPU bit for bit.
#[derive(Parser)]
struct Options {
    /// How many kernels to write. The default is enough for every operation of every type.
    #[arg(long, default_value_t = FULL_ROUND)]
    kernels: usize,
    /// Decides the kernels and their inputs.
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Prints the path of the program instead of running it. The program needs no other file, and takes the
    /// numbers of the kernels to run if you do not want all.
    #[arg(long)]
    build_only: bool,
}

fn main() -> Result<ExitCode> {
    let Options { kernels, seed, build_only } = Options::parse();
    anyhow::ensure!(kernels > 0, "--kernels must be at least 1");
    let kernels = Vec::from_iter((0..kernels).map(|number| Kernel::generate(seed, number)));
    let program = Project::write(seed, &kernels)?.build()?;
    if build_only {
        println!("{}", program.display());
        return Ok(ExitCode::SUCCESS);
    }
    let status = Command::new(&program).status()?;
    anyhow::ensure!(status.code().is_some(), "{} ended with {status}", program.display());
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
