//! The library is a guest in its user's `rayon` pool: a call that waits runs none of the user's other jobs, so
//! these neither inherit its stream or its recording, nor meet a lock that their own thread holds.

use crate::support::*;
use gpu_layout::{Error, Recording, Result, prelude::*, random::Random, team::GridBarrier};
use gpu_layout_tests::{basics::expect_positive, teams::relay};
use rayon::{ThreadPoolBuilder, prelude::*};
use std::{
    cell::Cell,
    sync::{Mutex, mpsc},
    thread,
    time::Duration,
};

/// A kernel or a transfer of this many floats is shared among the CPU's threads.
const LARGE: usize = 150_000;

/// Only a deadlock takes this long.
const WATCHDOG: Duration = Duration::from_secs(120);

/// Runs jobs `0..count` on a pool of 16 threads. Each gets a stream of its own on `device`.
fn run_jobs(device: &Device, count: u64, job: impl Fn(&Device, u64) -> Result<()> + Send + Sync + 'static) {
    thread_local! {
        static RUNNING: Cell<Option<u64>> = const { Cell::new(None) };
    }
    let (device, (report, outcome)) = (device.clone(), mpsc::channel());
    thread::spawn(move || {
        let alone_on_its_thread = |id| {
            assert_eq!(RUNNING.replace(Some(id)), None, "job {id} has started inside another");
            let outcome = Stream::new(&device).and_then(|stream| job(&stream.device(), id));
            RUNNING.set(None);
            outcome.map_err(|error| format!("job {id}: {error}"))
        };
        let pool = ThreadPoolBuilder::new().num_threads(16).build().unwrap();
        report.send(pool.install(|| (0..count).into_par_iter().try_for_each(alone_on_its_thread)))
    });
    outcome.recv_timeout(WATCHDOG).expect("the jobs should neither panic nor hang").unwrap();
}

/// Uploads, launches and downloads. The kernel panics if `fails`, and only then.
fn compute(device: &Device, len: usize, id: u64, fails: bool) -> Result<()> {
    let mut input = vec![id as f32 + 1.0; len];
    if fails {
        input[id as usize * 7919 % len] = -1.0;
    }
    let mut values: GpuVec<f32> = GpuVec::from_slice(device, &input)?;
    expect_positive(&mut values)?;
    match values.to_vec() {
        Ok(found) => assert!(!fails && found == vec![id as f32 + 2.0; len], "job {id} has the wrong result"),
        Err(Error::Panic(panic)) if fails => assert!(panic.file.ends_with("basics.rs"), "{panic}"),
        Err(error) => return Err(error),
    }
    Ok(())
}

fn record_and_replay(device: &Device, len: usize, id: u64) -> Result<()> {
    let mut values: GpuVec<f32> = GpuVec::from_slice(device, &vec![id as f32 + 1.0; len])?;
    Recording::new(device, || expect_positive(&mut values))?.replay(&mut values)?;
    assert!(values.to_vec()? == vec![id as f32 + 3.0; len], "job {id} has the wrong result");
    Ok(())
}

fn append_under_a_lock(shared: &Mutex<GpuVec<f32>>, len: usize, id: u64) -> Result<()> {
    let mut shared = shared.lock().unwrap();
    shared.truncate(0);
    shared.extend_from_slice(&vec![id as f32; len])?;
    assert_eq!(shared.get(len - 1)?, id as f32);
    Ok(())
}

/// The phases of a grid share their work from inside a kernel. Its third round panics if `fails`.
fn run_a_grid(device: &Device, fails: bool) -> Result<()> {
    const LEN: usize = 32 * 256;
    let (mut even, mut odd) = (upload(device, [0_u32; LEN]), upload(device, [0_u32; LEN]));
    let mut barrier = GridBarrier::new(device);
    barrier.set_teams(Some(2));
    relay(&mut barrier, &mut even, &mut odd, 3, if fails { LEN - 1 } else { usize::MAX })?;
    if fails {
        assert_fails(even.to_vec(), "one lane of a grid");
    } else {
        assert!(even.to_vec()? == [6; LEN]);
    }
    Ok(())
}

/// The devices of the suite, and a CPU with a pool of its own.
fn on_each_kind_of_threads(test: impl Fn(&Device) -> Result<()>) {
    on_each_device(&test);
    test(&Device::cpu_with_threads(4).unwrap()).unwrap();
}

#[test]
fn a_panic_inside_stream_run_reaches_its_own_job_and_no_other() {
    on_each_kind_of_threads(|device| {
        run_jobs(device, 480, |device, id| match id % 2 {
            0 => compute(device, LARGE, id, false),
            _ => Stream::new(device)?.run(|| compute(device, LARGE, id, true)),
        });
        Ok(())
    });
}

#[test]
fn jobs_may_hold_a_lock_across_a_large_upload() {
    on_each_kind_of_threads(|device| {
        let shared = Mutex::new(GpuVec::new(device));
        run_jobs(device, 480, move |device, id| match id % 2 {
            0 => compute(device, LARGE, id, false),
            _ => append_under_a_lock(&shared, 4 * LARGE, id),
        });
        Ok(())
    });
}

#[test]
fn a_recording_holds_the_work_of_its_own_job() {
    on_each_kind_of_threads(|device| {
        run_jobs(device, 480, |device, id| record_and_replay(device, LARGE, id));
        Ok(())
    });
}

#[test]
fn each_of_ten_thousand_mixed_jobs_gets_its_own_outcome() {
    on_each_kind_of_threads(|device| {
        let shared = Mutex::new(GpuVec::new(device));
        run_jobs(device, 10_000, move |device, id| {
            let mut random = Random::new(1, id, 0);
            let mut below = |limit: u32| random.next_u32() % limit;
            let (len, fails) = ([1, 1000, 20_000, LARGE][below(4) as usize], below(3) == 0);
            match below(16) {
                0..4 => compute(device, len, id, fails),
                4..9 => Stream::new(device)?.run(|| compute(device, len, id, fails)),
                9..12 => record_and_replay(device, len, id),
                12..15 => append_under_a_lock(&shared, len, id),
                _ => run_a_grid(device, fails),
            }
        });
        Ok(())
    });
}

#[test]
fn the_default_cpu_has_as_many_threads_as_the_pool_that_it_is_used_in() {
    let pool = ThreadPoolBuilder::new().num_threads(5).build().unwrap();
    assert_eq!(pool.install(|| Device::cpu().name()), "CPU (5 threads)");
}
