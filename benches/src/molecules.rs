//! `particles` on the standard melt, and its neighbour list.

use crate::harness::{Bench, RUNS, heading, middle, report, samples};
use anyhow::{Context, Result, ensure};
use gpu_layout::{
    memory::{MemoryResource, StreamOrdered},
    prelude::*,
};
use gpu_layout_kernels::{CellList, Domain, NeighborList};
use particles::simulation::{Settings, Simulation, Start};
use rayon::prelude::*;
use std::{
    io::ErrorKind,
    num::NonZeroU64,
    process::{Command, Output},
    time::Instant,
};

/// The total energy per atom of a large melt once it is liquid, and how far a run's may be from that.
const ENERGY: (f64, f64) = (-4.621, 0.003);

/// Millions of atom-steps a second, with lists that are exact or rebuilt every 20 steps. `inspect` sees the run
/// at its end.
fn rate<R: Real>(
    device: &Device,
    cells: usize,
    steps: u64,
    is_exact: bool,
    inspect: impl FnOnce(usize),
) -> Result<f64> {
    let settings =
        Settings { rebuild_every: NonZeroU64::new(20).filter(|_| !is_exact), ..Settings::default() };
    let mut simulation = Simulation::<R>::new(device, Start::melt(cells), settings)?;
    simulation.thermo()?;
    let start = Instant::now();
    simulation.run(steps)?;
    let (energy, seconds) = (simulation.thermo()?.etotal, start.elapsed().as_secs_f64());
    ensure!((energy - ENERGY.0).abs() < ENERGY.1, "the energy is {energy}");
    inspect(simulation.count());
    Ok(simulation.count() as f64 * steps as f64 / seconds / 1e6)
}

pub fn melt(bench: &Bench) -> Result<()> {
    let time = |name: &str, run: &dyn Fn() -> Result<f64>| {
        let mut rates = [run()?, run()?, run()?];
        rates.sort_by(f64::total_cmp);
        println!("{name:44} {:11.0} million atom-steps/s", rates[1]);
        Ok(())
    };
    time("1,048,576 atoms, f32, every 20", &|| rate::<f32>(&bench.device, 64, 1000, false, drop))?;
    time("1,048,576 atoms, f64, every 20", &|| rate::<f64>(&bench.device, 64, 1000, false, drop))?;
    time("1,048,576 atoms, f32, exact", &|| rate::<f32>(&bench.device, 64, 1000, true, drop))?;
    time("32,000 atoms, f32, every 20", &|| rate::<f32>(&bench.device, 20, 1000, false, drop))
}

/// The allocator keeps what is freed, so the memory missing at the end is the most that the run has needed.
pub fn huge(Bench { device, .. }: &Bench) -> Result<()> {
    device.synchronize()?;
    StreamOrdered.release(&device.stream());
    let (free, mut each) = (|| device.free_memory().unwrap_or(0), 0);
    let before = free();
    let rate = rate::<f32>(device, 293, 200, false, |atoms| each = (before - free()) / atoms)?;
    println!("{:44} {rate:11.0} million atom-steps/s, {each} bytes each", "100,615,028 atoms, f32, every 20");
    Ok(())
}

/// One core each, taking turns so that both meet the same noise.
pub fn against_lammps() -> Result<()> {
    const SCRIPT: &str = "units lj\nlattice fcc 0.8442\nregion box block 0 20 0 20 0 20\ncreate_box 1 box\n\
        create_atoms 1 box\nmass 1 1\nvelocity all create 1.44 87287 loop geom\npair_style lj/cut 2.5\n\
        pair_coeff 1 1 1 1\nneighbor 0.3 bin\nneigh_modify delay 0 every 20 check no\nfix 1 all nve\nrun 100\n";
    let (device, script) = (Device::cpu_with_threads(1)?, tempfile::NamedTempFile::new()?);
    std::fs::write(&script, SCRIPT)?;
    let mut times = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let log =
            match Command::new("lmp").args(["-sf", "opt", "-log", "none", "-in"]).arg(script.path()).output()
            {
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    println!("There is no `lmp` on the PATH, so the race with LAMMPS is left out.");
                    return Ok(());
                }
                Ok(Output { stdout, stderr, .. }) => String::from_utf8([stdout, stderr].concat())?,
                Err(error) => return Err(error.into()),
            };
        let (rows, rest) =
            log.split_once("Loop time of ").with_context(|| format!("LAMMPS did not finish:\n{log}"))?;
        let energy: f64 = rows.split_whitespace().nth_back(1).context("LAMMPS printed no rows")?.parse()?;
        ensure!((energy - ENERGY.0).abs() < ENERGY.1, "LAMMPS's energy is {energy}");
        times.1.push(1e3 * rest.split(' ').next().unwrap_or_default().parse::<f64>()?);
        times.0.push(3200.0 / rate::<f64>(&device, 20, 100, false, drop)?);
    }
    heading(&device);
    report("100 steps of 32,000 atoms, f64 / LAMMPS", middle(times.0), middle(times.1));
    Ok(())
}

/// The melt after 200 steps, in the order that a run has it in when its list is due.
pub fn neighbors(bench: &Bench) -> Result<()> {
    let mut simulation = Simulation::<f32>::new(&bench.device, Start::melt(64), Settings::default())?;
    let mut positions = |steps| {
        simulation.run(steps)?;
        let system = simulation.snapshot()?.into_system();
        Ok::<_, anyhow::Error>((system.sides(), Vec::from_iter(system.atoms.iter().map(|atom| atom.pos))))
    };
    let ((_, earlier), (sides, later)) = (positions(180)?, positions(20)?);
    let single = |point: [f64; 3]| Whole(point.map(|x| x as f32));
    let both = Vec::from_iter(
        earlier.into_iter().zip(later).map(|(earlier, later)| (single(earlier), single(later))),
    );
    let mut both: GpuVec<_> = GpuVec::from_slice(&bench.device, &both)?;
    let domain = Domain::new([0.0; 3], single(sides).0, [true; 3]);
    let (mut cells, mut list) =
        (CellList::new(&bench.device, domain, 2.8)?, NeighborList::new(&bench.device)?);
    cells.build(both.fields().0)?;
    cells.reorder(&mut both)?;

    let points = both.fields().1;
    let time = bench.on_device(|| cells.build(points).and_then(|()| list.build(&cells, points).map(drop)))?;
    let (host, counts) = (points.to_vec()?, list.counts().to_vec()?);
    for i in samples(host.len()) {
        let near = (0..host.len())
            .into_par_iter()
            .filter(|&j| j != i && cells.lattice().reaches(host[i].0, host[j].0));
        let mut found = Vec::from_iter(list.quads().column(i)?.to_vec()?.into_iter().flat_map(|quad| quad.0));
        found.truncate(counts[i] as usize);
        found.sort();
        ensure!(found == near.map(|j| j as u32).collect::<Vec<_>>(), "the neighbours of {i} are wrong");
    }
    println!("{:44} {time:11.5}", "neighbour list of 1,048,576 atoms");
    Ok(())
}
