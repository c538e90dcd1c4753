//! Allocation, pitched arrays, pinned memory and overlapping streams.

use crate::harness::{Bench, elapsed, median, report, samples};
use anyhow::{Result, ensure};
use benches::value;
use gpu_layout::{
    ZeroCopy,
    memory::{DriverMemory, MemoryResource, Pool},
    prelude::*,
};
use rayon::prelude::*;

const GIBIBYTE_OF_FLOATS: usize = 1 << 28;

pub fn pool(bench: &Bench) -> Result<()> {
    let [peer] = bench.twins("pool")?;
    let (pool, stream, layout) =
        (Pool::new(DriverMemory), bench.device.stream(), std::alloc::Layout::from_size_align(4 << 20, 256)?);
    let time = bench.per_call(500, || {
        let block = pool.allocate(layout, &stream)?;
        // SAFETY: the block is unused, and has this layout.
        unsafe { pool.deallocate(block, layout, &stream) };
        Ok(())
    })?;
    ensure!(pool.reserved_bytes() == layout.size(), "the pool did not reuse its block");
    report("Pool, 4 MiB / cudaMallocAsync and free", time, peer);
    Ok(())
}

pub fn stencil(bench: &Bench) -> Result<()> {
    let ([peer], extent @ [width, height]) = (bench.twins("stencil")?, [16_001, 16_000]);
    let (mut input, mut output) =
        (GpuArray2::filled(&bench.device, extent, 0.0)?, GpuArray2::filled(&bench.device, extent, f32::NAN)?);
    benches::make_values(&mut input)?;
    let time = bench.on_device(|| benches::stencil(&mut output, &input))?;
    let at = |x: usize, y: usize| value(y.min(height - 1) * width + x.min(width - 1));
    for (x, y) in samples(width * height).map(|i| (i % width, i / width)) {
        let expected =
            0.25 * (at(x.saturating_sub(1), y) + at(x + 1, y) + at(x, y.saturating_sub(1)) + at(x, y + 1));
        ensure!(output.get([x, y])? == expected, "the stencil is wrong at {x}, {y}");
    }
    report("5-point stencil, 16001 x 16000", time, peer);
    Ok(())
}

fn pinned_values(device: &Device) -> Result<ZeroCopy<f32>> {
    let mut values = ZeroCopy::filled(device, GIBIBYTE_OF_FLOATS, 0.0)?;
    values.host_mut()?.par_iter_mut().enumerate().for_each(|(i, slot)| *slot = value(i));
    Ok(values)
}

pub fn pinned(bench: &Bench) -> Result<()> {
    let [up, down, read] = bench.twins("pinned")?;
    let mut host = pinned_values(&bench.device)?;
    let mut column: GpuVec<f32> = GpuVec::filled(&bench.device, host.len(), 0.0)?;
    report(
        "pinned upload, 1 GiB",
        bench.on_device(|| column.as_mut_slice().copy_from(host.device_slice()?))?,
        up,
    );
    host.fill(0.0)?;
    report("pinned download, 1 GiB", bench.on_device(|| host.device_slice_mut()?.copy_from(&column))?, down);
    ensure!(
        host.host()?.par_iter().enumerate().all(|(i, &found)| found == value(i)),
        "the round trip changed the values"
    );

    let mut total = Total::new(&bench.device)?;
    report(
        "zero-copy read, 1 GiB",
        bench.on_device(|| benches::sum(host.device_slice()?, &mut total))?,
        read,
    );
    // These sums are exact in f64, so their order does not matter.
    ensure!(total.get()? == host.host()?.par_iter().map(|&x| f64::from(x)).sum::<f64>(), "the sum is wrong");
    Ok(())
}

/// Uploads, computes and downloads 1 GiB in 32 chunks: on three streams, and on one.
pub fn pipeline(bench: &Bench) -> Result<()> {
    const TURNS: u32 = 1000;
    let device = &bench.device;
    let (mut input, mut output) =
        (pinned_values(device)?, ZeroCopy::filled(device, GIBIBYTE_OF_FLOATS, 0.0)?);
    let mut column: GpuVec<f32> = GpuVec::filled(device, input.len(), 0.0)?;
    let mut time = |[up, compute, down]: [Stream; 3]| {
        output.fill(0.0)?;
        let mut all_chunks = || {
            for start in (0..GIBIBYTE_OF_FLOATS).step_by(GIBIBYTE_OF_FLOATS / 32) {
                let range = start..start + GIBIBYTE_OF_FLOATS / 32;
                let mut chunk = column.slice_mut(range.clone())?;
                up.run(|| chunk.copy_from(input.device_slice()?.slice(range.clone())?))?;
                compute.run(|| benches::churn(&mut chunk, TURNS))?;
                down.run(|| output.device_slice_mut()?.slice(range)?.copy_from(&chunk))?;
            }
            down.synchronize()
        };
        let time = median(|| elapsed(&mut all_chunks))?;
        let results = output.host()?;
        ensure!(
            samples(results.len()).all(|i| results[i] == benches::churned(value(i), TURNS)),
            "the pipeline is wrong"
        );
        Ok(time)
    };
    let overlapped = time([Stream::new(device)?, Stream::new(device)?, Stream::new(device)?])?;
    report("pipeline on three streams / on one", overlapped, time([(); 3].map(|()| device.stream()))?);
    Ok(())
}
