//! Kernels in each layout, conversions between layouts, and transfers of structs.

use crate::harness::{Bench, RUNS, elapsed, median, report, samples};
use anyhow::{Result, ensure};
use benches::{Cell, Particle, particle};
use gpu_layout::{Layout, prelude::*};
use rayon::prelude::*;

const RECORDS: usize = 1 << 26;

fn particles<L: Layout>(device: &Device) -> Result<GpuVec<Particle, L>> {
    let mut particles = GpuVec::filled(device, RECORDS, Particle::default())?;
    benches::make_particles(&mut particles)?;
    Ok(particles)
}

pub fn drift(bench: &Bench) -> Result<()> {
    fn time<L: Layout>(bench: &Bench) -> Result<f64> {
        let mut particles = particles::<L>(&bench.device)?;
        let time = bench.on_device(|| benches::drift(&mut particles, 1e-3))?;
        for i in samples(RECORDS) {
            let mut expected = particle(i);
            (0..3 * RUNS).for_each(|n| expected.pos[n % 3] += expected.vel[n % 3] * 1e-3);
            ensure!(particles.get(i)? == expected, "drift is wrong at {i}");
        }
        Ok(time)
    }
    let [soa, aos, aosoa] = bench.twins("drift")?;
    report("drift, Soa", time::<Soa>(bench)?, soa);
    report("drift, Aos", time::<Aos>(bench)?, aos);
    report("drift, Aosoa<32>", time::<Aosoa<32>>(bench)?, aosoa);
    Ok(())
}

pub fn convert(bench: &Bench) -> Result<()> {
    fn time<From: Layout, To: Layout>(bench: &Bench) -> Result<f64> {
        let (from, mut to) = (
            particles::<From>(&bench.device)?,
            GpuVec::<_, To>::filled(&bench.device, RECORDS, Particle::default())?,
        );
        let time = bench.on_device(|| to.as_mut_slice().copy_from(&from))?;
        ensure!(samples(RECORDS).all(|i| to.get(i) == Ok(particle(i))), "a conversion is wrong");
        Ok(time)
    }
    let [copy, _] = bench.twins("copy")?;
    report("Aos to Soa / device copy", time::<Aos, Soa>(bench)?, copy);
    report("Soa to Aos / device copy", time::<Soa, Aos>(bench)?, copy);
    report("Aos to Aosoa<32> / device copy", time::<Aos, Aosoa<32>>(bench)?, copy);
    report("Aosoa<32> to Aos / device copy", time::<Aosoa<32>, Aos>(bench)?, copy);
    report("Soa to Aosoa<32> / device copy", time::<Soa, Aosoa<32>>(bench)?, copy);
    report("Aosoa<32> to Soa / device copy", time::<Aosoa<32>, Soa>(bench)?, copy);
    Ok(())
}

pub fn bytes(bench: &Bench) -> Result<()> {
    let [_, copy] = bench.twins("copy")?;
    let mut cells: GpuVec<Cell> = GpuVec::filled(&bench.device, 1 << 30, Cell::default())?;
    benches::make_cells(&mut cells)?;
    let before = samples(cells.len()).map(|i| cells.get(i)).collect::<gpu_layout::Result<Vec<_>>>()?;
    let time = bench.on_device(|| benches::grow_older(&mut cells))?;
    for (i, cell) in samples(cells.len()).zip(before) {
        ensure!(
            cells.get(i)? == Cell { age: cell.age.wrapping_add(RUNS as u8), ..cell },
            "the age is wrong at {i}"
        );
    }
    report("one u8 field of 2^30 / device copy", time, copy);
    Ok(())
}

pub fn transfer(bench: &Bench) -> Result<()> {
    let [up, down] = bench.twins("pageable")?;
    let host: Vec<_> = (0..(1 << 30) / size_of::<Particle>()).into_par_iter().map(particle).collect();
    let mut back = vec![Particle::default(); host.len()];
    let mut columns: GpuVec<Particle> = GpuVec::from_slice(&bench.device, &back)?;
    let upload = median(|| {
        elapsed(|| columns.as_mut_slice().upload(&host).and_then(|()| bench.device.synchronize()))
    })?;
    let download = median(|| elapsed(|| columns.as_slice().download(&mut back)))?;
    ensure!(back == host, "the round trip changed the records");
    report("upload 1 GiB to Soa / pageable copy", upload, up);
    report("download 1 GiB from Soa / pageable copy", download, down);
    Ok(())
}
