//! Barriers, shared tiles, the math functions, and what a launch costs.

use crate::harness::{Bench, RUNS, report, samples};
use anyhow::{Result, ensure};
use benches::{Body, value};
use gpu_layout::{
    prelude::*,
    team::{GridBarrier, Teams},
};

pub fn barrier(bench: &Bench) -> Result<()> {
    let [multiprocessors, peers @ ..] = bench.twins::<4>("barrier")?;
    let mut barrier = GridBarrier::new(&bench.device);
    for (each, peer) in [1, 4, 8].into_iter().zip(peers) {
        let (teams, mut done) =
            (each * multiprocessors as usize, GpuVec::<u32>::filled(&bench.device, 1, 0)?);
        barrier.set_teams(Some(teams));
        let time = bench.on_device(|| benches::barriers(&mut barrier, &mut done, 1000))?;
        ensure!(done.get(0)? as usize == 1000 * RUNS, "the barriers did not all run");
        report(&format!("1000 barriers, {teams} blocks / grid.sync"), time, peer);
    }
    Ok(())
}

pub fn nbody(bench: &Bench) -> Result<()> {
    let [peer] = bench.twins("nbody")?;
    let host: Vec<Body> = (0..131_072).map(|i| Whole([0, 1, 2, 3].map(|k| value(4 * i + k)))).collect();
    let bodies: GpuVec<_> = GpuVec::from_slice(&bench.device, &host)?;
    let mut out: GpuVec<_> = GpuVec::filled(&bench.device, host.len(), [f32::NAN; 3])?;
    let time = bench.on_device(|| benches::nbody(Teams::covering(host.len(), 256), &bodies, &mut out))?;
    for i in samples(host.len()) {
        let (mut expected, found) = ([0.0; 3], out.get(i)?);
        host.iter().for_each(|&there| benches::attract(&mut expected, host[i], there));
        let size = expected.iter().fold(1e4, |size: f32, part| size.max(part.abs()));
        ensure!(
            (0..3).all(|k| (found[k] - expected[k]).abs() < 1e-3 * size),
            "the acceleration is wrong at {i}"
        );
    }
    report("tiled n-body, 131,072 bodies", time, peer);
    Ok(())
}

pub fn math(bench: &Bench) -> Result<()> {
    type Kernel = fn(&mut GpuVec<f32>, &GpuVec<f32>) -> gpu_layout::Result<()>;
    let peers = bench.twins::<3>("math")?;
    let mut input: GpuVec<f32> = GpuVec::filled(&bench.device, 1 << 28, 0.0)?;
    let mut output = input.try_clone()?;
    benches::make_values(&mut input)?;
    let mut time = |name: &str, peer, kernel: Kernel, function: fn(f32) -> f32| {
        let time = bench.on_device(|| kernel(&mut output, &input))?;
        ensure!(samples(input.len()).all(|i| output.get(i) == Ok(function(value(i)))), "{name} is wrong");
        report(&format!("{name} of 2^28 f32"), time, peer);
        Ok(())
    };
    time("exp", peers[0], |out, x| benches::exp(out, x), math::exp)?;
    time("sin", peers[1], |out, x| benches::sin(out, x), math::sin)?;
    time("sqrt", peers[2], |out, x| benches::sqrt(out, x), math::sqrt)
}

pub fn launch(bench: &Bench) -> Result<()> {
    let [peer] = bench.twins("launch")?;
    let mut counters: GpuVec<u32> = GpuVec::filled(&bench.device, 32, 0)?;
    let time = bench.per_call(500, || benches::count(&mut counters))?;
    ensure!(counters.to_vec()? == [500 * RUNS as u32; 32], "a launch was lost");
    report("launch, host side", time, peer);
    Ok(())
}
