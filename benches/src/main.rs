//! Runs each benchmark beside its peer, checks both results, and prints the ratio of their speeds.

mod cooperation;
mod cpu;
mod harness;
mod layouts;
mod memory;

use clap::Parser;
use gpu_layout::Device;
use harness::Bench;

/// Times gpu-layout against hand-written peers. The GPU's benchmarks need `nvcc`, and 20 GB of memory.
#[derive(Parser)]
struct Arguments {
    /// Run only the groups whose names contain one of these
    filters: Vec<String>,
}

type Group = (&'static str, fn(&Bench) -> anyhow::Result<()>);

const GPU_GROUPS: [Group; 12] = [
    ("drift", layouts::drift),
    ("convert", layouts::convert),
    ("bytes", layouts::bytes),
    ("transfer", layouts::transfer),
    ("pool", memory::pool),
    ("stencil", memory::stencil),
    ("pinned", memory::pinned),
    ("pipeline", memory::pipeline),
    ("barrier", cooperation::barrier),
    ("nbody", cooperation::nbody),
    ("math", cooperation::math),
    ("launch", cooperation::launch),
];

fn main() -> anyhow::Result<()> {
    let Arguments { filters } = Arguments::parse();
    let is_wanted = |name: &str| filters.is_empty() || filters.iter().any(|filter| name.contains(filter));
    let groups: Vec<_> = GPU_GROUPS.iter().filter(|(name, _)| is_wanted(name)).collect();
    anyhow::ensure!(
        is_wanted("cpu") || !groups.is_empty(),
        "the groups are cpu, {}",
        GPU_GROUPS.map(|group| group.0).join(", ")
    );

    if is_wanted("cpu") {
        harness::heading(&Device::cpu());
        cpu::run()?;
    }
    if groups.is_empty() {
    } else if Device::gpu_count()? == 0 {
        println!("There is no GPU, so its benchmarks are left out.");
    } else {
        let bench = Bench::new(Device::gpu(0)?)?;
        harness::heading(&bench.device);
        groups.iter().try_for_each(|(_, group)| group(&bench))?;
    }
    Ok(())
}
