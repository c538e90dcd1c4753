//! Runs each benchmark beside its peer, checks both results, and prints the ratio of their speeds.

mod algorithms;
mod contacts;
mod cooperation;
mod cpu;
mod drafts;
mod harness;
mod layouts;
mod memory;
mod meshes;
mod molecules;
mod programs;
mod records;
mod trees;

use clap::Parser;
use gpu_layout::Device;
use harness::Bench;

/// Times gpu-layout against hand-written peers. The GPU's benchmarks need `nvcc`, and 70 GB of memory.
#[derive(Parser)]
struct Arguments {
    /// Run only the groups whose names contain one of these
    filters: Vec<String>,
    /// The program that nvcc has made of twins/main.cu, to spare building it again
    #[arg(long, value_name = "FILE")]
    twins: Option<std::path::PathBuf>,
    /// Of the drafts, run only those whose names contain this; it may be repeated
    #[arg(long = "row", value_name = "TEXT")]
    rows: Vec<String>,
}

type Group = (&'static str, fn(&Bench) -> anyhow::Result<()>);

const GPU_GROUPS: [Group; 30] = [
    ("drift", layouts::drift),
    ("convert", layouts::convert),
    ("bytes", layouts::bytes),
    ("untouched", records::untouched_on_gpu),
    ("atomics", records::atomics),
    ("groups", records::groups),
    ("enums", records::enums),
    ("parameters", records::parameters),
    ("transfer", layouts::transfer),
    ("pool", memory::pool),
    ("stencil", memory::stencil),
    ("pinned", memory::pinned),
    ("pipeline", memory::pipeline),
    ("barrier", cooperation::barrier),
    ("nbody", cooperation::nbody),
    ("math", cooperation::math),
    ("launch", cooperation::launch),
    ("drafts", drafts::run),
    ("reduce", algorithms::reduce_and_scan),
    ("select", algorithms::select),
    ("segments", algorithms::segments),
    ("sort", algorithms::sort),
    ("neighbors", molecules::neighbors),
    ("clusters", trees::clusters),
    ("tree", trees::run),
    ("contacts", contacts::run),
    ("mpm", meshes::run),
    ("melt", molecules::melt),
    ("huge", molecules::huge),
    ("long", algorithms::long),
];

fn main() -> anyhow::Result<()> {
    let Arguments { filters, twins, rows } = Arguments::parse();
    let is_wanted = |name: &str| filters.is_empty() || filters.iter().any(|filter| name.contains(filter));
    // The filter `drafts` means those of the GPU alone.
    let wants_cpu_drafts = is_wanted("cpu")
        || filters.iter().any(|filter| filter.starts_with("cpu-") && "cpu-drafts".contains(filter));
    let groups: Vec<_> = GPU_GROUPS.iter().filter(|(name, _)| is_wanted(name)).collect();
    anyhow::ensure!(
        is_wanted("cpu")
            || wants_cpu_drafts
            || is_wanted("lammps")
            || is_wanted("gromacs")
            || !groups.is_empty(),
        "the groups are cpu, cpu-drafts, lammps, gromacs, {}",
        GPU_GROUPS.map(|group| group.0).join(", ")
    );

    if is_wanted("cpu") {
        harness::heading(&Device::cpu());
        cpu::run()?;
    }
    if wants_cpu_drafts {
        harness::heading(&Device::cpu());
        if rows.is_empty() {
            cpu::drift_in_tiles()?;
            records::untouched(&Device::cpu(), 1 << 16)?;
        }
        drafts::run_on_cpu(&rows)?;
    }
    if is_wanted("lammps") {
        programs::against_lammps()?;
    }
    if is_wanted("gromacs") {
        programs::against_gromacs()?;
    }
    if groups.is_empty() {
    } else if Device::gpu_count()? == 0 {
        println!("There is no GPU, so its benchmarks are left out.");
    } else {
        let mut bench = Bench::new(Device::gpu(0)?, twins)?;
        bench.rows = rows;
        harness::heading(&bench.device);
        groups.iter().try_for_each(|(_, group)| group(&bench))?;
    }
    Ok(())
}
