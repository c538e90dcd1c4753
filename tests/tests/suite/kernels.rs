//! Kernels with one invocation for each record.

use crate::support::*;
use gpu_layout::{Layout, Result, prelude::*};
use gpu_layout_tests::{basics::*, records::*};
use std::{
    alloc::{GlobalAlloc, System},
    cell::Cell,
    process::Command,
};

#[test]
fn drift_gives_the_bits_of_a_plain_loop_in_every_layout() {
    fn check<L: Layout>(device: &Device) -> Result<()> {
        let particle = |i: u32| Particle {
            pos: [0.1 * i as f32, 1.0, -2.0],
            vel: [0.7, i as f32 / 3.0, 0.0],
            id: i,
            ..Particle::default()
        };
        let mut host = Vec::from_iter((0..40_001).map(particle));
        let mut particles = GpuVec::<_, L>::from_slice(device, &host)?;
        drift(&mut particles, 0.005)?;
        host.iter_mut().for_each(|p| p.pos = [0, 1, 2].map(|k| p.pos[k] + p.vel[k] * 0.005));
        assert!(particles.to_vec()? == host);
        Ok(())
    }
    on_each_device(|device| check::<Soa>(device).and(check::<Aos>(device)).and(check::<Aosoa<16>>(device)));
}

#[test]
fn long_light_kernels_reach_both_ends_at_any_alignment() {
    on_each_device(|device| {
        let len = (1 << 20) + 21;
        let mut bytes = upload(device, (0..len).map(|i| i as u8));
        increment(bytes.slice_mut(8..len - 2)?)?;
        increment(bytes.slice_mut(3..)?)?;
        let expected =
            (0..len).map(|i| (i + usize::from((8..len - 2).contains(&i)) + usize::from(i >= 3)) as u8);
        assert!(bytes.to_vec()?.into_iter().eq(expected));

        let input = upload(device, (0..len).map(|i| i as f32));
        let mut sums = input.to_layout::<Soa>()?;
        add(sums.slice_mut(..len - 4)?, input.slice(4..)?, input.slice(..len - 4)?)?;
        assert!(
            sums.to_vec()?.into_iter().eq((0..len).map(|i| if i < len - 4 { 2 * i + 4 } else { i } as f32))
        );
        Ok(())
    });
}

#[test]
fn plain_values_arrive_leaf_by_leaf() {
    fn check<T: Sample>(device: &Device) -> Result<()> {
        let (mut records, value) = (upload(device, T::many(1, 3)), T::many(2, 1)[0]);
        broadcast(&mut records, value)?;
        records.to_vec().map(|found| assert_same_bits(&found, &[value; 3]))
    }
    on_each_device(|device| check::<Zoo>(device).and(check::<Wide>(device)));
}

#[test]
fn totals_have_the_same_bits_everywhere() {
    fn check<R: Real>(len: usize) {
        let host = Vec::from_iter((0..len).map(|i| R::from_f64((i as f64 + 0.5).sin() * 1e3)));
        let (sum, least, most, count) = same_on_each_device(|device| {
            let (mut sum, mut least, mut most, mut count) =
                (Total::new(device)?, Total::new(device)?, Total::new(device)?, Total::new(device)?);
            totals::<R>(&upload(device, [R::ONE; 777]), &mut sum, &mut least, &mut most, &mut count)?;
            totals::<R>(
                &GpuVec::<R, Aosoa<8>>::from_slice(device, &host)?,
                &mut sum,
                &mut least,
                &mut most,
                &mut count,
            )?;
            let tiled = sum.get()?;
            totals::<R>(&upload(device, host.clone()), &mut sum, &mut least, &mut most, &mut count)?;
            assert_eq!(sum.get()?, tiled);
            Ok((tiled, least.get()?, most.get()?, count.get()?))
        });
        let (exact, infinity) = (host.iter().map(|x| x.to_f64()).sum::<f64>(), R::ONE / R::ZERO);
        assert!((sum.to_f64() - exact).abs() <= 1e4 * R::EPSILON.to_f64() * (len as f64).sqrt());
        assert_eq!((least, count), (host.iter().copied().fold(infinity, R::min), len as u64));
        assert_eq!(most, [host.iter().copied().fold(-infinity, R::max), -least]);
    }
    for len in [0, 1, 31, 33, 1000, 524_288, 524_289] {
        check::<f32>(len);
        check::<f64>(len);
    }
}

#[test]
fn a_generic_kernel_is_instantiated_from_another_crate() {
    on_each_device(|device| {
        let mut values = upload(device, [1.5_f32]);
        upstream::scale(&mut values, 2.0)?;
        assert_eq!(values.to_vec()?, [3.0]);
        Ok(())
    });
}

#[kernel]
fn outside_the_library(value: &mut u32) {
    *value += 1;
}

#[test]
fn a_kernel_without_gpu_code_runs_on_the_cpu_and_names_the_cure_on_a_gpu() {
    on_each_device(|device| {
        let (mut counts, mut reals) = (upload(device, [0_u32]), upload(device, [1.0_f64]));
        let outcomes = [
            outside_the_library(&mut counts),
            upstream::never_compiled(&mut counts),
            upstream::scale(&mut reals, 2.0),
        ];
        for (outcome, cure) in
            outcomes.into_iter().zip(["move this one to src/lib.rs", "a build.rs that calls", "instantiate!"])
        {
            if device.is_gpu() { assert_fails(outcome, cure) } else { outcome? }
        }
        assert_eq!((counts.get(0)?, reals.get(0)?), if device.is_gpu() { (0, 1.0) } else { (2, 2.0) });
        Ok(())
    });
}

#[test]
fn arguments_must_agree_in_length_and_device() {
    on_each_device(|device| {
        let (mut out, short, on_cpu) =
            (upload(device, [0.0; 3]), upload(device, [1.0; 2]), upload(&Device::cpu(), [1.0; 3]));
        assert_fails(add(&mut out, &short, &short), "kernel `add`: `out` has 3 records, but `a` has 2");
        if device.is_gpu() {
            assert_fails(
                add(&mut out, &on_cpu, &on_cpu),
                "`out` and `a` of kernel `add` are on different devices",
            );
        } else {
            add(&mut out, &on_cpu, &on_cpu)?;
        }
        Ok(())
    });
}

#[test]
fn a_gpu_that_is_not_there_is_an_error() {
    assert_fails(Device::gpu(Device::gpu_count().unwrap()), "no usable GPU");
    assert_eq!(Device::best().unwrap().is_gpu(), Device::gpu_count().unwrap() > 0);
    assert_fails(Device::cpu_with_threads(0), "1 to 4096 threads");
}

#[test]
fn a_kernel_prints() {
    if std::env::var_os("PRINT_FROM_KERNEL").is_some() {
        return on_each_device(|device| announce(&upload(device, [0.125, -7.0])).and(device.synchronize()));
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output = child
        .args(["--exact", "kernels::a_kernel_prints", "--nocapture"])
        .env("PRINT_FROM_KERNEL", "1")
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stdout).matches("value 1 is -7.00, 100%s\n").count(),
        devices().len()
    );
}

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call goes to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: std::alloc::Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: std::alloc::Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static COUNTING: Counting = Counting;

#[test]
fn a_launch_allocates_nothing_even_while_another_thread_takes_a_profile() -> Result<()> {
    let launch = |device: &Device| {
        let (mut out, input) = (upload(device, [0.0; 100]), upload(device, [1.0; 100]));
        add(&mut out, &input, &input)?;
        let before = ALLOCATIONS.get();
        (0..100).try_for_each(|_| add(&mut out, &input, &input))?;
        assert_eq!(ALLOCATIONS.get(), before);
        Ok(())
    };
    let profile = gpu_layout::profile::Profile::of(|| {
        std::thread::scope(|scope| _ = scope.spawn(|| on_each_device(launch)));
        Ok(())
    })?;
    assert!(profile.rows().is_empty());
    Ok(())
}

#[test]
fn what_the_gpu_build_saw_differently_is_refused() {
    fn copy<T: GpuLayout>(device: &Device, record: T) -> gpu_layout::Result<()> {
        assign::<T>(&mut upload(device, [record]), &upload(device, [record]))
    }
    on_each_device(|device| {
        let block = other_block(&mut upload(device, [0; 1000]));
        for outcome in [copy(device, OtherSize(1, 2, 3)), copy(device, OtherFields(true)), block] {
            if device.is_gpu() { assert_fails(outcome, "on the GPU than on the host") } else { outcome? }
        }
        Ok(())
    });
}
