//! `particles` on the standard melt, and its neighbour list.

use crate::harness::{Bench, samples};
use anyhow::{Result, ensure};
use gpu_layout::{
    memory::{MemoryResource, StreamOrdered},
    prelude::*,
};
use gpu_layout_kernels::{CellList, Domain, NeighborList};
use particles::{
    simulation::{Settings, Simulation, Start},
    thermostat::{Bath, Thermostat},
};
use rayon::prelude::*;
use std::{num::NonZeroU64, time::Instant};

/// Checks that an energy per atom is that of a large melt once it is liquid.
pub fn expect_liquid(whose: &str, energy: f64) -> Result<()> {
    ensure!((energy + 4.621).abs() < 0.003, "the energy of {whose} is {energy}");
    Ok(())
}

/// The rule of LAMMPS's benchmark: lists every 20 steps, unchecked.
pub fn every_20() -> Settings {
    Settings { rebuild_every: NonZeroU64::new(20), ..Settings::default() }
}

/// Millions of atom-steps a second, in the steps from the first number to the second. `inspect` sees the number of atoms while
/// the run still holds its memory.
pub fn rate<R: Real>(
    device: &Device,
    cells: usize,
    [first, last]: [u64; 2],
    settings: Settings,
    inspect: impl FnOnce(usize),
) -> Result<f64> {
    let mut simulation = Simulation::<R>::new(device, Start::melt(cells), settings)?;
    simulation.run(first)?;
    simulation.thermo()?;
    let start = Instant::now();
    simulation.run(last - first)?;
    let (end, seconds) = (simulation.thermo()?, start.elapsed().as_secs_f64());
    match settings.bath {
        Some(bath) => {
            ensure!((end.temp / bath.temperature - 1.0).abs() < 0.1, "the temperature is {}", end.temp)
        }
        None => expect_liquid("our melt", end.etotal)?,
    }
    inspect(simulation.count());
    Ok(simulation.count() as f64 * (last - first) as f64 / seconds / 1e6)
}

pub fn melt(Bench { device, .. }: &Bench) -> Result<()> {
    fn time<R: Real>(device: &Device, name: &str, cells: usize, settings: Settings) -> Result<f64> {
        let run = || rate::<R>(device, cells, [0, 1000], settings, drop);
        let mut rates = [run()?, run()?, run()?];
        rates.sort_by(f64::total_cmp);
        println!("{name:44} {:11.0} million atom-steps/s", rates[1]);
        Ok(rates[1])
    }
    time::<f64>(device, "1,048,576 atoms, f64, every 20", 64, every_20())?;
    time::<f32>(device, "4,000 atoms, f32, every 20", 10, every_20())?;
    // The bath holds the temperature that the melt settles at, so that the lists last as long in both runs.
    let bath = Some(Bath { thermostat: Thermostat::NoseHoover, temperature: 0.7, damping: 0.5 });
    for (atoms, cells) in [("32,000", 20), ("1,048,576", 64)] {
        time::<f32>(device, &format!("{atoms} atoms, f32, every 20"), cells, every_20())?;
        let plain = time::<f32>(device, &format!("{atoms} atoms, f32, exact"), cells, Settings::default())?;
        let name = format!("{atoms} atoms, f32, exact, Nosé-Hoover");
        let held = time::<f32>(device, &name, cells, Settings { bath, ..Settings::default() })?;
        println!("  that is {:.2} of the rate at constant energy", held / plain);
    }
    Ok(())
}

/// The allocator keeps what is freed, so the memory missing at the end is the most that the run has needed.
pub fn huge(Bench { device, .. }: &Bench) -> Result<()> {
    device.synchronize()?;
    StreamOrdered.release(&device.stream());
    let (free, mut each) = (|| device.free_memory().unwrap_or(0), 0);
    let before = free();
    let rate = rate::<f32>(device, 293, [0, 200], every_20(), |atoms| each = (before - free()) / atoms)?;
    println!("{:44} {rate:11.0} million atom-steps/s, {each} bytes each", "100,615,028 atoms, f32, every 20");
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
