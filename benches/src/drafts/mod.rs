//! Kernels as a new user writes them, against the same algorithms in plain CUDA C++ and in hand-written loops.

mod by_hand;
mod compare;
mod cpu;
mod gpu;
mod inputs;
pub mod twins;

use crate::harness::{Bench, report};
use anyhow::{Result, ensure};
use gpu_layout::Device;
use twins::Twins;

/// The milliseconds of a draft and of its peer, and whether their results agree.
struct Outcome {
    ours: f64,
    peer: f64,
    check: Result<()>,
}

/// The name of a row, and what measures it.
type Draft<Context> = (&'static str, fn(&Context) -> Result<Outcome>);

/// Times the drafts on a GPU.
pub fn run(bench: &Bench) -> Result<()> {
    let twins = Twins::build(bench)?;
    tabulate(&gpu::drafts(), &twins, &bench.rows)?;
    if bench.rows.is_empty() {
        let Outcome { ours, peer, check } = gpu::with_fast_math(&twins)?;
        report("MPM grid to particle, with Max, fast_math", ours, peer);
        check?;
    }
    Ok(())
}

/// Times the drafts on the CPU. If there are filters, a draft's name must contain one of them.
pub fn run_on_cpu(filters: &[String]) -> Result<()> {
    tabulate(&cpu::DRAFTS, &Device::cpu(), filters)
}

/// Prints a row for each draft whose name contains one of the filters, or for all if there are none. A draft that
/// fails does not stop the others.
fn tabulate<Context>(drafts: &[Draft<Context>], context: &Context, filters: &[String]) -> Result<()> {
    let (mut ratios, mut failed) = (Vec::new(), Vec::new());
    for &(name, measure) in drafts {
        if !filters.is_empty() && !filters.iter().any(|filter| name.contains(filter)) {
            continue;
        }
        let check = measure(context).and_then(|Outcome { ours, peer, check }| {
            report(name, ours, peer);
            ratios.push((peer / ours, name));
            check
        });
        if let Err(error) = check {
            println!("  {name} FAILED: {error:#}");
            failed.push(name);
        }
    }
    if let Some((worst, name)) = ratios.iter().min_by(|a, b| a.0.total_cmp(&b.0)) {
        let mean = (ratios.iter().map(|(ratio, _)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        println!("{:68} {mean:7.3}", format!("geometric mean of {} drafts", ratios.len()));
        println!("{:68} {worst:7.3}", format!("worst: {name}"));
    }
    ensure!(failed.is_empty(), "these drafts failed: {}", failed.join("; "));
    ensure!(!ratios.is_empty(), "the name of no draft contains any of {filters:?}");
    Ok(())
}
