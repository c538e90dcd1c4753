//! The scene of `twins/mpm.cuh`, on `Mesh` and `Deposit`.

use crate::harness::{Bench, elapsed, random_unit, report};
use anyhow::{Result, ensure};
use benches::scenes::{Drop, transfer, update_nodes};
use glam::{Mat3, Vec3};
use gpu_layout::prelude::*;
use gpu_layout_kernels::{Deposit, Domain, Mesh};

const COUNT: usize = 1 << 21;
const START: Vec3 = Vec3::new(0.0, -3.0, 0.0);

pub fn run(bench: &Bench) -> Result<()> {
    let twins = bench.twins::<12>("mpm")?;
    let [small_tiles, large_tiles, fine] = [0, 4, 8].map(|first| &twins[first..first + 4]);
    let coarse = if small_tiles[0] < large_tiles[0] { small_tiles } else { large_tiles };
    // The first run loads the kernels.
    splash(&bench.device, 128, 8e-5, 20)?;
    for (nodes, dt, steps, twin) in [(128, 8e-5, 1000, coarse), (256, 4e-5, 2000, fine)] {
        let (ours, means) = splash(&bench.device, nodes, dt, steps)?;
        report(&format!("MLS-MPM step, 2^21 particles, {nodes}^3 nodes"), ours, twin[0]);
        println!("  mean height, volume and kinetic energy: {means:.6?}");
        let agree = means.iter().zip(&twin[1..]).all(|(ours, peer)| (ours / peer - 1.0).abs() < 1e-3);
        ensure!(agree, "the twin has {:?}", &twin[1..]);
    }
    Ok(())
}

/// The milliseconds of a step, sorts included, and the particles' mean height, volume ratio and kinetic energy at the end.
fn splash(device: &Device, nodes: usize, dt: f32, steps: usize) -> Result<(f64, [f64; 3])> {
    let drop = |i: usize| {
        let pos = Vec3::from([0, 1, 2].map(|k| random_unit(3 * i + k) * 0.4 + 0.15));
        Drop { pos, volume: 1.0, vel: START, affine: Mat3::ZERO }
    };
    let mut drops: GpuVec<_> = GpuVec::from_slice(device, &Vec::from_iter((0..COUNT).map(drop)))?;
    let mesh = Mesh::new(Domain::new([0.0; 3], [1.0 - 1.0 / nodes as f32; 3], [false; 3]), [nodes - 1; 3])?;
    let mut deposit = Deposit::new(device, mesh, Vec3::splat(4.0).extend(1.0))?;
    let mut velocities = GpuArray3::filled(device, mesh.nodes(), Whole(START))?;
    device.synchronize()?;
    let time = elapsed(|| {
        for step in 0..=steps {
            deposit.keep_sorted(&mut drops, |all| all.fields().pos)?;
            transfer(deposit.of(&mut drops)?, &velocities, if step == 0 { 0.0 } else { dt }, dt)?;
            update_nodes(deposit.collect(&mut velocities)?, dt)?;
        }
        device.synchronize()
    })?;
    let drops = drops.to_vec()?;
    let mean =
        |value: fn(&Drop) -> f32| drops.iter().map(|drop| f64::from(value(drop))).sum::<f64>() / COUNT as f64;
    Ok((
        time / steps as f64,
        [mean(|drop| drop.pos.y), mean(|drop| drop.volume), mean(|drop| 0.5 * drop.vel.length_squared())],
    ))
}
