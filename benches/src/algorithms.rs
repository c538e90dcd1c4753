//! The algorithms against CUB's.

use crate::harness::{Bench, report, samples};
use anyhow::{Result, ensure};
use benches::{Odd, Particle, key, keyed_particle};
use gpu_layout::{
    Error, Recording,
    accumulate::Add,
    memory::{Pool, StreamOrdered},
    prelude::*,
};
use gpu_layout_kernels as kernels;
use rayon::prelude::*;

const KEYS: usize = 1 << 26;

/// They come from a pool, so that scratch space is as ready for us as it is for CUB.
fn pairs(device: &Device) -> Result<GpuVec<(u32, u32)>> {
    let mut pairs = GpuVec::new_in(device, Pool::new(StreamOrdered))?;
    pairs.resize(KEYS, (0, 0))?;
    benches::make_pairs(&mut pairs)?;
    Ok(pairs)
}

pub fn reduce_and_scan(bench: &Bench) -> Result<()> {
    let (peers, mut pairs) = (bench.twins::<2>("reduce")?, pairs(&bench.device)?);
    let (keys, mut out) = pairs.fields_mut();
    let mut total = 0_u32;
    let before = Vec::from_iter((0..KEYS).map(|i| {
        total = total.wrapping_add(key(i));
        total.wrapping_sub(key(i))
    }));
    let time = bench.on_device(|| kernels::reduce_into(out.reborrow().slice(..1)?, &keys, Add))?;
    ensure!(out.as_slice().get(0)? == total, "the sum is wrong");
    report("sum of 2^26 u32 / CUB", time, peers[0]);
    let time = bench.on_device(|| kernels::exclusive_scan_into(&mut out, &keys, Add))?;
    ensure!(out.as_slice().to_vec()? == before, "the scan is wrong");
    report("scan of 2^26 u32 / CUB", time, peers[1]);
    Ok(())
}

pub fn select(bench: &Bench) -> Result<()> {
    let (peers, mut pairs) = (bench.twins::<2>("select")?, pairs(&bench.device)?);
    let (keys, mut out) = pairs.fields_mut();
    let mut flags: GpuVec<_> = GpuVec::filled(&bench.device, KEYS, false)?;
    let mut count: GpuVec<_> = GpuVec::filled(&bench.device, 1, 0)?;
    let odd: Vec<_> = (0..KEYS).into_par_iter().map(key).filter(|key| key % 2 == 1).collect();
    benches::flag_odd(&mut flags, &keys)?;
    for (by_flags, peer) in [true, false].into_iter().zip(peers) {
        out.fill(0)?;
        let time = bench.on_device(|| match by_flags {
            true => kernels::select_into(&mut out, &mut count, &keys, &flags),
            false => kernels::select_into(&mut out, &mut count, &keys, Odd),
        })?;
        ensure!(out.as_slice().slice(..count.get(0)? as usize)?.to_vec()? == odd, "the selection is wrong");
        report(
            &format!("select from 2^26 u32 by {} / CUB", if by_flags { "flags" } else { "a test" }),
            time,
            peer,
        );
    }
    Ok(())
}

/// The lengths of the segments are spread geometrically. CUB's own segmented reduction is far slower for short ones, so its
/// reduction by key is the peer of ours.
pub fn segments(bench: &Bench) -> Result<()> {
    let (peers, mut input, mut output) =
        (bench.twins::<6>("segments")?, pairs(&bench.device)?, pairs(&bench.device)?);
    let ((values, mut keys), (mut firsts, mut totals)) = (input.fields_mut(), output.fields_mut());
    let mut count: GpuVec<_> = GpuVec::filled(&bench.device, 1, 0)?;
    for (mean, &[by_key, unique]) in [4, 64, 4096].into_iter().zip(peers.as_chunks().0) {
        let is_start = |&i: &usize| i == 0 || i == KEYS || key(KEYS + i).is_multiple_of(mean);
        let starts: Vec<_> = (0..KEYS + 1).into_par_iter().filter(is_start).map(|i| i as u32).collect();
        let (len, segments) = (starts.len() - 1, || starts.windows(2).map(|bounds| bounds[0]..bounds[1]));
        let sums =
            Vec::from_iter(segments().map(|range| range.map(|i| key(i as usize)).fold(0, u32::wrapping_add)));
        keys.upload(&Vec::from_iter(segments().flat_map(|range| range.clone().map(move |_| range.start))))?;
        let take = |found: &mut GpuSliceMut<u32>| {
            found.as_slice().slice(..len)?.to_vec().and_then(|taken| found.fill(0).map(|()| taken))
        };

        let time = bench.on_device(|| {
            kernels::reduce_by_key_into(&mut firsts, &mut totals, &mut count, &keys, &values, Add)
        })?;
        let is_right =
            count.get(0)? == len as u64 && take(&mut firsts)? == starts[..len] && take(&mut totals)? == sums;
        ensure!(is_right, "the reduction by key is wrong");
        report(&format!("reduce by key, runs of {mean} / CUB"), time, by_key);

        count.fill(0)?;
        let time = bench.on_device(|| kernels::unique_into(&mut firsts, &mut count, &keys))?;
        ensure!(
            count.get(0)? == len as u64 && take(&mut firsts)? == starts[..len],
            "the unique keys are wrong"
        );
        report(&format!("unique, runs of {mean} / CUB"), time, unique);

        let bounds: GpuVec<_> = GpuVec::from_slice(&bench.device, &starts)?;
        let time = bench.on_device(|| {
            kernels::segmented_reduce_into(totals.reborrow().slice(..len)?, &values, &bounds, Add)
        })?;
        ensure!(take(&mut totals)? == sums, "the segmented reduction is wrong");
        report(&format!("segments of {mean} / CUB by key"), time, by_key);
    }
    Ok(())
}

pub fn sort(bench: &Bench) -> Result<()> {
    let (peers, mut pairs) = (bench.twins::<2>("sort")?, pairs(&bench.device)?);
    let sort_pairs = |pairs: &mut GpuVec<(u32, u32)>| {
        let (keys, values) = pairs.fields_mut();
        kernels::sort_pairs(keys, values)
    };
    let time = bench.on_fresh(&mut pairs, |pairs| benches::make_pairs(pairs), sort_pairs)?;
    let sorted = pairs.to_vec()?;
    let is_whole = sorted.par_iter().all(|&(found, i)| found == key(i as usize));
    ensure!(is_whole && sorted.is_sorted_by(|a, b| a < b), "the pairs are not sorted");
    report("sort 2^26 pairs of u32 / CUB", time, peers[0]);

    let mut particles: GpuVec<_> = GpuVec::filled(&bench.device, 1 << 24, Particle::default())?;
    let time = bench.on_fresh(
        &mut particles,
        |particles| benches::make_keyed_particles(particles),
        |particles| kernels::sort_by_field(particles, |particles| particles.fields().id),
    )?;
    let mut expected: Vec<_> = (0..particles.len()).into_par_iter().map(keyed_particle).collect();
    expected.par_sort_by_key(|particle| particle.id);
    ensure!(particles.to_vec()? == expected, "the records are not sorted");
    report("sort 2^24 records / CUB and gathers", time, peers[1]);
    Ok(())
}

/// More records than 32 bits count: what works on them, and what is refused.
pub fn long(bench: &Bench) -> Result<()> {
    const LEN: usize = (1 << 32) + 12_345;
    let mut values: GpuVec<u64> = GpuVec::filled(&bench.device, LEN, 1)?;
    let time = bench.on_fresh(
        &mut values,
        |values| values.fill(1),
        |values| kernels::inclusive_scan(values, Add),
    )?;
    ensure!(samples(LEN).all(|i| values.get(i) == Ok(i as u64 + 1)), "the scan is wrong");
    ensure!(kernels::sum(&values)? == (LEN as u128 * (LEN as u128 + 1) / 2) as u64, "the sum is wrong");
    ensure!(kernels::argmax(&values)? == Some(LEN - 1), "the position of the maximum is wrong");
    ensure!(matches!(kernels::sort(&mut values), Err(Error::TooLarge { .. })), "the sort was not refused");
    drop(values);

    let mut bytes: GpuVec<(u8, bool, u8)> = GpuVec::filled(&bench.device, LEN, (7, true, 0))?;
    let mut count: GpuVec<u64> = GpuVec::filled(&bench.device, 1, 0)?;
    bytes.set(5, (7, false, 0))?;
    bytes.set(LEN - 1, (9, true, 0))?;
    let (source, flags, target) = bytes.fields_mut();
    kernels::select_into(target, &mut count, source, &flags)?;
    ensure!((count.get(0)?, bytes.get(LEN - 2)?.2) == (LEN as u64 - 1, 9), "the selection is wrong");
    let counts = kernels::histogram(bytes.fields().0, 7.0..10.0, 3)?.to_vec()?;
    ensure!(counts == [LEN as u64 - 1, 0, 1], "the histogram is wrong");
    let mut replay = Recording::new(&bench.device, || {
        let (mut source, _, mut target) = bytes.fields_mut();
        target.copy_from(&source).and_then(|()| source.fill(3))
    })?;
    bytes.set(LEN - 1, (8, true, 0))?;
    replay.replay(&mut bytes)?;
    ensure!([bytes.get(0)?, bytes.get(LEN - 1)?] == [(3, true, 3), (3, true, 8)], "the replay is wrong");
    drop(bytes);

    // Places of more than 30 bits take a second word between the tiles of a sort.
    let mut pairs: GpuVec<(u32, u32)> = GpuVec::filled(&bench.device, kernels::MAX_LEN, (0, 0))?;
    benches::make_pairs(&mut pairs)?;
    let (keys, values) = pairs.fields_mut();
    kernels::sort_pairs(keys, values)?;
    let mut faults = Total::new(&bench.device)?;
    benches::count_disorder(&pairs, &pairs, &mut faults)?;
    ensure!(faults.get()? == 0, "the longest sort is wrong");
    println!("{:44} {time:11.5}", "scan of 2^32 + 12,345 u64");
    Ok(())
}
