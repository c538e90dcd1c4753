//! Eight threads, each with a stream, do random things to vectors that they pass among themselves, beside a model
//! of each on the host. `SOAK_SECONDS` sets for how long: on the GPU if there is one, and else on the CPU.

use gpu_layout::{
    Recording, Result,
    accumulate::Add,
    memory::{Pinned, Pool, Statistics},
    prelude::*,
    random::Random,
};
use gpu_layout_kernels::{exclusive_scan, remove, sort, sum};
use gpu_layout_tests::{
    basics::{expect_positive, slow_increment},
    devices,
};
use std::{
    env, fs,
    sync::{Arc, Mutex},
    thread,
    time::{Duration, Instant},
};

const THREADS: u64 = 8;
const LONGEST: u32 = 50_000;

/// What the pools and the allocators may still grow by, once they have met the work.
const SLACK_BYTES: usize = 96 << 20;

type Modelled = (GpuVec<u32>, Vec<u32>);

fn act((records, model): &mut Modelled, pool: &Arc<Statistics<Pool>>, random: &mut Random) -> Result<()> {
    let (device, value) = (records.device().clone(), random.next_u32() % LONGEST);
    let start = value as usize % (model.len() + 1);
    match random.next_u32() % 12 {
        0 => {
            records.resize(value as usize, value)?;
            model.resize(value as usize, value);
        }
        1 => {
            slow_increment(records.slice_mut(start..)?, 50)?;
            model[start..].iter_mut().for_each(|x| *x = x.wrapping_add(1));
        }
        2 => {
            model[..start].fill_with(|| random.next_u32());
            records.slice_mut(..start)?.upload(&model[..start])?;
        }
        3 => {
            sort(&mut *records)?;
            model.sort_unstable();
        }
        4 => {
            exclusive_scan(&mut *records, Add)?;
            model.iter_mut().fold(0_u32, |total, x| total.wrapping_add(std::mem::replace(x, total)));
        }
        5 => {
            let odd: GpuVec<_> =
                GpuVec::from_slice(&device, &Vec::from_iter(model.iter().map(|x| x % 2 == 1)))?;
            remove(records, &odd)?;
            model.retain(|x| x % 2 == 0);
        }
        6 => {
            let mut moved = match value % 8 {
                0 => GpuVec::new_in(&device, Pinned)?,
                1..4 => GpuVec::new(&device),
                _ => GpuVec::new_in(&device, pool.clone())?,
            };
            moved.extend_from(&records.to_layout::<Aosoa<32>>()?)?;
            *records = moved;
        }
        7 => {
            let mut recording = Recording::new(&device, || slow_increment(&mut *records, 1))?;
            recording.replay(&mut *records)?;
            model.iter_mut().for_each(|x| *x = x.wrapping_add(2));
        }
        8 => Stream::new(&device)?.run(|| {
            expect_positive(&mut GpuVec::<f32>::filled(&device, 100, -1.0)?)?;
            assert!(matches!(device.synchronize(), Err(gpu_layout::Error::Panic(_))));
            Result::<()>::Ok(())
        })?,
        9 => *records = records.to_device(&Device::cpu())?.to_device(&device)?,
        10 => assert_eq!(sum(&*records)?, model.iter().fold(0_u32, |total, &x| total.wrapping_add(x))),
        _ => assert!(records.to_vec()? == *model),
    }
    Ok(())
}

/// Returns how many things were done.
fn round(device: &Device, number: u64, time: Duration) -> u64 {
    let (pool, start) = (Arc::new(Statistics::new(Pool::default())), Instant::now());
    let shelf = Mutex::new(Vec::from_iter((0..2 * THREADS).map(|_| (GpuVec::new(device), Vec::new()))));
    let work = |thread: u64| {
        let (mut random, mut done) = (Random::new(number, thread, 0), 0);
        while done < 50 || start.elapsed() < time {
            let mut taken = shelf.lock().unwrap().swap_remove(random.next_u32() as usize % THREADS as usize);
            act(&mut taken, &pool, &mut random).unwrap();
            shelf.lock().unwrap().push(taken);
            done += 1;
        }
        done
    };
    let done = thread::scope(|scope| {
        let spawn = |thread| scope.spawn(move || Stream::new(device).unwrap().run(|| work(thread)));
        Vec::from_iter((0..THREADS).map(spawn)).into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    for (records, model) in shelf.into_inner().unwrap() {
        assert!(records.to_vec().unwrap() == model);
    }
    assert_eq!(pool.live_blocks(), []);
    done
}

/// The bytes that the process has resident, and that a GPU has free.
fn memory(device: &Device) -> [usize; 2] {
    device.synchronize().unwrap();
    let pages: usize =
        fs::read_to_string("/proc/self/statm").unwrap().split(' ').nth(1).unwrap().parse().unwrap();
    [pages * 4096, if device.is_gpu() { device.free_memory().unwrap() } else { 0 }]
}

/// Random values come this high in about one run of a hundred.
#[test]
fn the_increment_wraps_as_the_model_does() -> Result<()> {
    let mut records: GpuVec<u32> = GpuVec::from_slice(&Device::cpu(), &[u32::MAX - 1, u32::MAX])?;
    slow_increment(&mut records, 50)?;
    assert_eq!(records.to_vec()?, [u32::MAX, 0]);
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn results_stay_right_and_memory_stays_flat() {
    let seconds = env::var("SOAK_SECONDS").map_or(2.0, |seconds| seconds.parse().unwrap());
    let (time, devices) = (Duration::from_secs_f64(seconds / 4.0), devices());
    for (device, time) in devices.iter().rev().zip([time, Duration::ZERO]) {
        let readings = [0, 1, 2, 3].map(|number| (round(device, number, time), memory(device)));
        println!("{device}: things done, then bytes resident and free, in each quarter: {readings:?}");
        let ([resident, free], [resident_at_end, free_at_end]) = (readings[0].1, readings[3].1);
        assert!(resident_at_end <= resident + SLACK_BYTES && free <= free_at_end + SLACK_BYTES);
    }
}
