//! What a kernel pays for the fields that it leaves alone, for adding a record atomically, for gathering a group, for an enum,
//! and for a struct of parameters.

use crate::harness::{Bench, RUNS, elapsed, report, samples, take_turns};
use anyhow::{Result, ensure};
use benches::{BlendArguments, Grain, Grouped, Laden, key, value};
use gpu_layout::prelude::*;

/// The launches in one measurement, each of which is short.
const LAUNCHES: usize = 100;

pub fn untouched_on_gpu(bench: &Bench) -> Result<()> {
    untouched(&bench.device, 1 << 21)
}

/// Times a kernel on one field beside a large array, against the same beside one number.
pub fn untouched(device: &Device, len: usize) -> Result<()> {
    compare("[f32; 128]", device, len, [0f32; 128])?;
    compare("[f32; 4096]", device, len, [0f32; 4096])?;
    compare("[[f64; 32]; 32]", device, len, [[0f64; 32]; 32])
}

fn compare<T: GpuLayout>(name: &str, device: &Device, len: usize, load: T) -> Result<()> {
    fn time<T: GpuLayout>(records: &mut GpuVec<Laden<T>>) -> Result<f64> {
        elapsed(|| {
            (0..LAUNCHES).try_for_each(|_| benches::advance(&mut *records))?;
            records.device().synchronize()
        })
    }
    let mut large = GpuVec::filled(device, len, Laden { x: 0.0, load })?;
    let mut small = GpuVec::filled(device, len, Laden { x: 0.0, load: 0f32 })?;
    let [ours, peer] = take_turns(|| time(&mut large), || time(&mut small))?;
    let expected = (RUNS * LAUNCHES) as f32;
    ensure!(samples(len).all(|i| large.get(i).is_ok_and(|record| record.x == expected)), "a field is wrong");
    report(&format!("beside {name} / beside f32"), ours, peer);
    Ok(())
}

/// Times the atomic addition of four floats to random nodes, as one wide column and as four plain ones.
pub fn atomics(bench: &Bench) -> Result<()> {
    let (device, len, terms) = (&bench.device, 1 << 20, 1 << 24);
    let mut values: GpuVec<f32> = GpuVec::filled(device, terms, 0.0)?;
    benches::make_values(&mut values)?;
    let mut wide: GpuVec<_> = GpuVec::filled(device, len, Whole([0f32; 4]))?;
    let mut plain: GpuVec<_> = GpuVec::filled(device, len, [0f32; 4])?;
    let term = [1.0, 2.0, 3.0, 4.0];
    let ours = bench.on_device(|| benches::scatter_add(&values, &mut wide, Whole(term)))?;
    let peer = bench.on_device(|| benches::scatter_add(&values, &mut plain, term))?;
    let (wide, plain) = (wide.to_vec()?, plain.to_vec()?);
    let total: f64 = plain.iter().map(|node| f64::from(node[0])).sum();
    ensure!(total == (RUNS * terms) as f64 && wide.iter().map(|node| node.0).eq(plain), "the sums are wrong");
    report("add Whole<[f32; 4]> / four columns", ours, peer);
    Ok(())
}

/// Times the gathering of four floats from random records, as a group and as four plain columns.
pub fn groups(bench: &Bench) -> Result<()> {
    let (device, len) = (&bench.device, 1 << 24);
    let host = Vec::from_iter((0..len).map(|i| [value(i), 2.0, 4.0, 8.0]));
    let plain: GpuVec<_> = GpuVec::from_slice(device, &host)?;
    let grouped: GpuVec<_> =
        GpuVec::from_slice(device, &Vec::from_iter(host.iter().map(|&[a, b, c, d]| Grouped(a, b, c, d))))?;
    let mut sums: GpuVec<[f32; 2]> = GpuVec::filled(device, len, [0.0; 2])?;
    let [mut first, mut second] = sums.fields_mut();
    let ours = bench.on_device(|| benches::gather_group(&mut first, &grouped))?;
    let peer = bench.on_device(|| benches::gather_columns(&mut second, &plain))?;
    let expected = |i: usize| value(key(i) as usize % len) + 2.0 + 4.0 + 8.0;
    ensure!(samples(len).all(|i| sums.get(i) == Ok([expected(i); 2])), "a sum is wrong");
    report("gather a group of 4 f32 / four columns", ours, peer);
    Ok(())
}

/// Times the count of one variant of an enum, against that of one value in a column of bytes.
pub fn enums(bench: &Bench) -> Result<()> {
    let (device, len) = (&bench.device, 1 << 26);
    let (mut grains, mut tags): (GpuVec<_>, GpuVec<_>) =
        (GpuVec::filled(device, len, Grain::Free)?, GpuVec::filled(device, len, 0)?);
    benches::make_grains(&mut grains, &mut tags)?;
    let (mut sliding, mut ones) = (Total::new(device)?, Total::new(device)?);
    let ours = bench.on_device(|| benches::count_sliding(&grains, &mut sliding))?;
    let peer = bench.on_device(|| benches::count_ones(&tags, &mut ones))?;
    let expected = (0..len).filter(|&i| key(i) % 3 == 1).count() as u32;
    ensure!([sliding.get()?, ones.get()?] == [expected; 2], "a count is wrong");
    report("count a variant of 2^26 / a u8 column", ours, peer);
    Ok(())
}

/// Times a kernel whose views and values come in a struct, against the same with separate parameters.
pub fn parameters(bench: &Bench) -> Result<()> {
    let len = 1 << 26;
    let mut columns: GpuVec<[f32; 4]> = GpuVec::filled(&bench.device, len, [0.0; 4])?;
    let [mut first, mut second, mut whole, mut parts] = columns.fields_mut();
    benches::make_values(&mut first).and_then(|()| benches::make_values(&mut second))?;
    let blend = BlendArguments { first: &first, second: &second, share: 0.5 };
    let ours = bench.on_device(|| benches::blend_in_a_struct(&mut whole, blend))?;
    let peer = bench.on_device(|| benches::blend_in_parts(&mut parts, &first, &second, 0.5))?;
    let expected = |i: usize| value(i.saturating_sub(1)) + 0.5 * value((i + 1).min(len - 1));
    ensure!(
        samples(len).all(|i| columns.get(i).is_ok_and(|row| row[2..] == [expected(i); 2])),
        "a blend is wrong"
    );
    report("a struct of views / separate parameters", ours, peer);
    Ok(())
}
