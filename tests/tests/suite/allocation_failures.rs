//! Running out of memory is an error that loses nothing.

use crate::support::*;
use gpu_layout::{Error, Mirrored, Result, ZeroCopy, memory::*, prelude::*, team::GridBarrier};
use std::{
    alloc::Layout,
    sync::{
        Arc,
        atomic::{AtomicIsize, Ordering::Relaxed},
    },
};

/// A user's own resource, which fails after a number of allocations: once, or from then on.
struct Failing {
    upstream: Statistics<Pinned>,
    countdown: AtomicIsize,
    recovers: bool,
}

// SAFETY: the blocks are those of `upstream`, unchanged.
unsafe impl MemoryResource for Failing {
    fn allocate(&self, layout: Layout, stream: &Stream) -> Result<DevicePtr<u8>> {
        match self.countdown.fetch_sub(1, Relaxed) {
            left if left == 0 || (left < 0 && !self.recovers) => {
                Err(Error::OutOfMemory { requested: layout.size(), free: Some(0) })
            }
            _ => self.upstream.allocate(layout, stream),
        }
    }

    unsafe fn deallocate(&self, block: DevicePtr<u8>, layout: Layout, stream: &Stream) {
        // SAFETY: the caller's promise.
        unsafe { self.upstream.deallocate(block, layout, stream) }
    }

    fn kind(&self) -> MemoryKind {
        self.upstream.kind()
    }
}

fn grows_or_stays(buffer: &mut impl HostDeviceBuffer<u32>) -> Result<()> {
    for len in [3, 1000] {
        let mut expected = buffer.host()?.to_vec();
        let outcome = buffer.resize(len, 5).map(|()| expected.resize(len, 5));
        assert_eq!((buffer.host()?.to_vec(), buffer.device_slice()?.to_vec()?), (expected.clone(), expected));
        outcome?;
        buffer.host_mut()?[1] = 9;
    }
    Ok(())
}

fn scenario(device: &Device, resource: &Arc<Failing>) -> Result<()> {
    let (mut vector, mut model) = (GpuVec::<u32>::new_in(device, resource.clone())?, Vec::new());
    for step in 0..6 {
        let outcome = match step {
            0 => vector.extend(0..100).map(|()| model.extend(0..100)),
            1 => vector.resize(1000, 7).map(|()| model.resize(1000, 7)),
            2 => vector.reserve(5000),
            3 => vector.shrink_to_fit(),
            4 => vector.to_layout::<Aos>().map(drop),
            _ => vector
                .try_clone()
                .and_then(|copy| vector.extend_from(&copy))
                .map(|()| model.extend_from_within(..)),
        };
        assert_eq!(vector.to_vec()?, model);
        outcome?;
    }
    GpuArray2::filled_in(device, [5, 5], 1_u8, resource.clone())?.try_clone()?;
    Total::<f32>::new_in(device, resource.clone())?;
    GridBarrier::new_in(device, resource.clone())?.set_up()?;
    grows_or_stays(&mut ZeroCopy::new_in(device, Pool::new(resource.clone()))?)?;
    grows_or_stays(&mut ZeroCopy::new_in(device, Arena::new(device, resource.clone(), 1 << 16)?)?)?;
    grows_or_stays(&mut Mirrored::<u32>::new_in(device, resource.clone(), resource.clone())?)
}

#[test]
fn a_failure_at_any_allocation_keeps_the_contents_and_leaks_nothing() {
    on_each_device(|device| {
        for (allowed, recovers) in (0..).flat_map(|allowed| [(allowed, false), (allowed, true)]) {
            let resource =
                Arc::new(Failing { upstream: Statistics::default(), countdown: allowed.into(), recovers });
            let outcome = scenario(device, &resource);
            assert_eq!(resource.upstream.live_blocks(), []);
            if resource.countdown.load(Relaxed) >= 0 {
                assert!(allowed > 20, "the scenario should allocate often");
                return outcome;
            }
            // A pool or a growing vector asks again for less, and may so get past a single failure.
            assert!(
                matches!(outcome, Err(Error::OutOfMemory { .. })) || (recovers && outcome.is_ok()),
                "{allowed}: {outcome:?}"
            );
        }
        unreachable!()
    });
}

#[test]
fn asking_for_more_than_the_device_has_is_an_error_that_it_survives() {
    on_each_device(|device| {
        // Not from what is free, which grows when other tests or programs give memory back.
        let too_much = if device.is_gpu() { 1 << 40 } else { 1 << 50 };
        let mut values = upload(device, [1_u8, 2]);
        for outcome in [
            values.reserve(too_much),
            GpuVec::<u8>::with_capacity_in(device, too_much, Pool::new(DriverMemory)).map(drop),
        ] {
            let Err(Error::OutOfMemory { requested, free }) = outcome else { panic!("{outcome:?}") };
            assert!(
                requested >= too_much
                    && free.is_none_or(|free| free < requested)
                    && (free.is_some() || !device.is_gpu())
            );
        }
        gpu_layout_tests::basics::increment(&mut values)?;
        values.push(4)?;
        assert_eq!(values.to_vec()?, [2, 3, 4]);
        Ok(())
    });
}

/// Each algorithm runs out of memory at its first allocation, then at its second, and so on until it succeeds.
#[test]
fn an_algorithm_that_runs_out_of_memory_leaves_the_records_as_they_were() {
    use gpu_layout_kernels::{Population, partition, remove, sort_by_field, sort_pairs};
    type Records = GpuVec<(u32, f64)>;
    type Algorithm = fn(&mut Records, &GpuVec<bool>) -> Result<()>;
    let algorithms: [Algorithm; 4] = [
        |records, _| sort_by_field(records, |records| records.fields().0),
        |records, _| {
            let (keys, values) = records.fields_mut();
            sort_pairs(keys, values)
        },
        |records, flags| remove(records, flags).map(drop),
        |records, flags| partition(records, flags).map(drop),
    ];
    on_each_device(|device| {
        let host = Vec::from_iter((1..=300).rev().map(|size| (size, f64::from(size))));
        let flags = upload(device, host.iter().map(|record| record.0 % 3 == 0));
        let memory =
            Arc::new(Failing { upstream: Statistics::new(Pinned), countdown: 1000.into(), recovers: false });
        let fresh = || {
            memory.countdown.store(1000, Relaxed);
            let mut records = Records::new_in(device, memory.clone())?;
            records.extend_from_slice(&host).map(|()| records)
        };
        for allowed in 0..20 {
            for algorithm in algorithms {
                let mut records = fresh()?;
                memory.countdown.store(allowed, Relaxed);
                let failed = algorithm(&mut records, &flags).is_err();
                assert!(failed == (records.to_vec()? == host) && !(failed && allowed == 19), "{allowed}");
            }
            let mut sizes = Population::new(fresh()?, 600)?;
            memory.countdown.store(allowed, Relaxed);
            let failed = sizes
                .update(|live, gone, born| gpu_layout_tests::algorithms::split(live, gone, born))
                .is_err();
            assert_eq!(failed, sizes.to_vec()? == host);
        }
        Ok(())
    });
}
