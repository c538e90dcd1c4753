//! The CPU back end against loops over plain slices, on the same threads and with the same instructions.

use crate::harness::{RUNS, elapsed, middle, race, report, take_turns, vectorised};
use anyhow::{Result, ensure};
use benches::{keyed_particle, particle};
use gpu_layout::{
    memory::{Statistics, StreamOrdered},
    prelude::*,
    random::Random,
};
use gpu_layout_kernels::sort_by_field;
use rayon::prelude::*;
use std::{hint::black_box, sync::Arc};

/// The peers hand each thread runs of this many records.
const CHUNK: usize = 16_384;

pub fn run() -> Result<()> {
    drift("20 drifts, 2^22 records", 1 << 22, 20)?;
    drift("500 drifts, 4096 records in cache", 4096, 500)?;
    gather("gather 3 columns, 2^22 records", 1 << 22)?;
    sort("sort 10^6 records / rayon", 1_000_000)?;
    sort("sort 10^7 records / rayon", 10_000_000)
}

fn sort(name: &str, len: usize) -> Result<()> {
    let host: Vec<_> = (0..len).into_par_iter().map(keyed_particle).collect();
    let (memory, mut structs) = (Arc::new(Statistics::new(StreamOrdered)), host.clone());
    let mut particles: GpuVec<_> = GpuVec::new_in(&Device::cpu(), memory.clone())?;
    particles.extend_from_slice(&host)?;
    let mut turn = || {
        particles.as_mut_slice().upload(&host)?;
        structs.copy_from_slice(&host);
        let ours = elapsed(|| sort_by_field(&mut particles, |particles| particles.fields().id))?;
        let peer = elapsed(|| {
            structs.par_sort_by_key(|particle| particle.id);
            Ok(())
        })?;
        Ok((ours, peer))
    };
    let times: (Vec<_>, Vec<_>) = (0..RUNS).map(|_| turn()).collect::<Result<_>>()?;
    ensure!(particles.to_vec()? == structs, "the sorts disagree");
    report(name, middle(times.0), middle(times.1));
    println!("  at most {:.1} bytes for each record", memory.usage().peak_bytes as f64 / len as f64);
    Ok(())
}

/// Times one kernel in tiles of 16 records against itself in plain columns.
pub fn drift_in_tiles() -> Result<()> {
    tiles_and_columns("Aosoa<16> / Soa, 2^22 records", 1 << 22, 1)?;
    tiles_and_columns("Aosoa<16> / Soa, 4096 records in cache", 4096, 500)
}

fn tiles_and_columns(name: &str, len: usize, repeats: usize) -> Result<()> {
    let host: Vec<_> = (0..len).into_par_iter().map(particle).collect();
    let mut columns: GpuVec<_> = GpuVec::from_slice(&Device::cpu(), &host)?;
    let mut tiles = columns.to_layout::<Aosoa<16>>()?;
    let [ours, peer] = take_turns(
        || elapsed(|| (0..repeats).try_for_each(|_| benches::drift(&mut tiles, 1e-3))),
        || elapsed(|| (0..repeats).try_for_each(|_| benches::drift(&mut columns, 1e-3))),
    )?;
    ensure!(tiles.to_vec()? == columns.to_vec()?, "the drifts differ between the layouts");
    report(name, ours, peer);
    Ok(())
}

fn drift(name: &str, len: usize, repeats: usize) -> Result<()> {
    let host: Vec<_> = (0..len).map(particle).collect();
    let mut particles: GpuVec<_> = GpuVec::from_slice(&Device::cpu(), &host)?;
    let mut pos = [0, 1, 2].map(|k| Vec::from_iter(host.iter().map(|p| p.pos[k])));
    let vel = [0, 1, 2].map(|k| Vec::from_iter(host.iter().map(|p| p.vel[k])));
    let axpy = |pos: &mut [f32], vel: &[f32], dt: f32| {
        vectorised(
            #[inline(always)]
            || pos.iter_mut().zip(vel).for_each(|(x, v)| *x += v * dt),
        )
    };
    let mut by_hand = |dt| {
        let [x, y, z] = &mut pos;
        if len <= CHUNK {
            return [x, y, z].into_iter().zip(&vel).for_each(|(pos, vel)| axpy(pos, vel, dt));
        }
        (x.par_chunks_mut(CHUNK), y.par_chunks_mut(CHUNK), z.par_chunks_mut(CHUNK))
            .into_par_iter()
            .enumerate()
            .for_each(|(n, (x, y, z))| {
                [x, y, z].into_iter().zip(&vel).for_each(|(pos, vel)| axpy(pos, &vel[n * CHUNK..], dt));
            });
    };
    let ours = || (0..repeats).try_for_each(|_| benches::drift(&mut particles, 1e-3));
    let [ours, peer] = race(ours, || (0..repeats).for_each(|_| by_hand(black_box(1e-3))))?;
    report(name, ours, peer);
    ensure!(
        particles.to_vec()?.iter().enumerate().all(|(i, p)| p.pos == pos.each_ref().map(|column| column[i])),
        "the drifts differ"
    );
    Ok(())
}

/// Each record reads a partner within 1000 places of it, as after a spatial sort.
fn gather(name: &str, len: usize) -> Result<()> {
    let (device, host) = (Device::cpu(), Vec::from_iter((0..len).map(particle)));
    let partners = Vec::from_iter(
        (0..len).map(|i| ((i + Random::new(2, i as u64, 0).next_u32() as usize % 1000) % len) as u32),
    );
    let (mut particles, indices) =
        (GpuVec::<_>::from_slice(&device, &host)?, GpuVec::<_>::from_slice(&device, &partners)?);
    let pos = [0, 1, 2].map(|k| Vec::from_iter(host.iter().map(|p| p.pos[k])));
    let mut force = pos.clone();
    let ours = || {
        let fields = particles.fields_mut();
        benches::pull(fields.force, &indices, fields.pos)
    };
    let [ours, peer] = race(ours, || {
        let ([x, y, z], [from_x, from_y, from_z]) = (&mut force, pos.each_ref().map(|column| &column[..len]));
        let chunks = (
            x.par_chunks_mut(CHUNK),
            y.par_chunks_mut(CHUNK),
            z.par_chunks_mut(CHUNK),
            partners.par_chunks(CHUNK),
        );
        chunks.into_par_iter().for_each(|(x, y, z, partners)| {
            for (((x, y), z), &j) in x.iter_mut().zip(y).zip(z).zip(partners) {
                (*x, *y, *z) = (from_x[j as usize], from_y[j as usize], from_z[j as usize]);
            }
        });
    })?;
    report(name, ours, peer);
    ensure!(
        particles
            .to_vec()?
            .iter()
            .enumerate()
            .all(|(i, p)| p.force == force.each_ref().map(|column| column[i])),
        "the gathers differ"
    );
    Ok(())
}
