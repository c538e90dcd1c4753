//! Trees and neighbour lists on uniform points and on a Plummer sphere.

use crate::harness::{Bench, random_unit, report, samples};
use anyhow::{Result, ensure};
use benches::scenes::{NEAREST, Star, count_within, find_nearest};
use gpu_layout::prelude::*;
use gpu_layout_kernels::{CellList, Domain, NeighborList, PointTree};
use rayon::prelude::*;
use std::f64::consts::{PI, TAU};

/// The points of `twins/tree.cuh`. Each radius holds 32 of them at the local density.
fn stars(len: usize, is_plummer: bool) -> Vec<Star> {
    let star = |i: usize| {
        let [a, b, c] = [0, 1, 2].map(|k| f64::from(random_unit(3 * i + k)));
        let (r, z) = (((0.999 * a + 1e-9).powf(-2.0 / 3.0) - 1.0).sqrt().recip(), 2.0 * b - 1.0);
        let ring = r * (1.0 - z * z).sqrt();
        let (pos, volume) = match is_plummer {
            true => ([ring * (TAU * c).cos(), ring * (TAU * c).sin(), r * z], (1.0 + r * r).powf(2.5)),
            false => ([a, b, c], 3.0 / (4.0 * PI)),
        };
        Star { pos: pos.map(|x| x as f32), radius: (32.0 / len as f64 * volume).cbrt() as f32 }
    };
    (0..len).into_par_iter().map(star).collect()
}

fn squared(a: &Star, b: &Star) -> f32 {
    Domain::direct_separation(a.pos, b.pos).1
}

pub fn run(bench: &Bench) -> Result<()> {
    let (device, twins) = (&bench.device, bench.twins::<20>("tree")?);
    for (twin, (millions, is_plummer)) in
        twins.chunks(5).zip([(1, false), (1, true), (10, false), (10, true)])
    {
        let len = millions * 1_000_000;
        let (mut stars, mut tree) =
            (GpuVec::<_>::from_slice(device, &stars(len, is_plummer))?, PointTree::new(device)?);
        let build = bench.on_device(|| tree.build(stars.fields().pos))?;
        tree.reorder(&mut stars)?;
        let mut answers: GpuVec<_> = GpuVec::filled(device, len, ([0; NEAREST], 0.0, 0))?;
        let (mut indices, mut farthest, mut counts) = answers.fields_mut();
        let nearest =
            bench.on_device(|| find_nearest(indices.reborrow(), farthest.reborrow(), &stars, &tree))?;
        let within = bench.on_device(|| count_within(counts.reborrow(), &stars, &tree))?;
        for ((name, ours), &peer) in
            [("build", build), ("16 nearest", nearest), ("radius", within)].into_iter().zip(twin)
        {
            report(
                &format!(
                    "tree, {millions} million {}, {name}",
                    if is_plummer { "Plummer" } else { "uniform" }
                ),
                ours,
                peer,
            );
        }

        let (stars, answers) = (stars.to_vec()?, answers.to_vec()?);
        let is_right = |&i: &usize| {
            let ((indices, farthest, count), own) = (answers[i], &stars[i]);
            let closer = |limit| stars.iter().filter(|other| squared(own, other) < limit).count();
            let found = indices.map(|j| squared(own, &stars[j as usize]));
            let all_differ = (1..NEAREST).all(|rank| !indices[..rank].contains(&indices[rank]));
            let are_nearest =
                found.is_sorted() && found[NEAREST - 1] == farthest && closer(farthest) < NEAREST;
            all_differ && are_nearest && closer(own.radius * own.radius) == count as usize
        };
        ensure!(
            Vec::from_iter(samples(len)).par_iter().all(is_right),
            "a query differs from a search of all points"
        );
        let sums = answers
            .iter()
            .fold([0.0; 2], |[a, b], each| [a + f64::from(each.1).sqrt(), b + f64::from(each.2)]);
        ensure!(
            (0..2).all(|k| (sums[k] / len as f64 / twin[3 + k] - 1.0).abs() < 1e-4),
            "the twin's means differ"
        );
    }
    Ok(())
}

/// The peer of each list of a Plummer sphere is ours of uniform points with as many pairs.
pub fn clusters(bench: &Bench) -> Result<()> {
    const LEN: usize = 1_000_000;
    let measure = |is_plummer, reach: f32| {
        let (host, device) = (stars(LEN, is_plummer), &bench.device);
        let stars: GpuVec<_> = GpuVec::from_slice(device, &host)?;
        let (low, side) = if is_plummer { (-39.0, 78.0) } else { (0.0, 1.0) };
        let mut cells = CellList::new(device, Domain::new([low; 3], [side; 3], [false; 3]), reach)?;
        let (mut list, points) = (NeighborList::new(device)?, stars.fields().pos);
        let time =
            bench.on_device(|| cells.build(points).and_then(|()| list.build(&cells, points).map(drop)))?;
        let counts = list.counts().to_vec()?;
        let count = |i: usize| {
            host.iter().filter(|other| squared(&host[i], other) < reach * reach).count() as u32 - 1
        };
        ensure!(samples(LEN).all(|i| counts[i] == count(i)), "a list has the wrong length");
        Ok((time, counts.iter().map(|&count| f64::from(count)).sum::<f64>() / LEN as f64))
    };
    for reach in [0.03, 0.05] {
        let (ours, mean) = measure(true, reach)?;
        let (peer, even) = measure(false, (3.0 * mean / (4.0 * PI * LEN as f64)).cbrt() as f32)?;
        ensure!((even / mean - 1.0).abs() < 0.05, "the two have {mean} and {even} neighbours");
        report(&format!("lists of a Plummer sphere, {mean:.0} neighbours"), ours, peer);
    }
    Ok(())
}
