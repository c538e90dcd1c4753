//! What every memory resource and adaptor must do.

use crate::support::*;
use gpu_layout::{Error, Result, memory::*, prelude::*, random::Random};
use gpu_layout_tests::basics::slow_increment;
use std::{
    alloc::Layout,
    any::Any,
    sync::{Arc, Barrier},
    thread,
};

type Resource = Arc<dyn MemoryResource>;
type Make<'a> = &'a dyn Fn(&Device) -> Resource;

fn layout(size: usize, align: usize) -> Layout {
    Layout::from_size_align(size, align).unwrap()
}

fn at_once_on_threads(work: impl Fn(u32) + Sync) {
    let (start, work) = (&Barrier::new(8), &work);
    thread::scope(|scope| {
        for number in 0..8 {
            scope.spawn(move || {
                start.wait();
                work(number);
            });
        }
    });
}

/// Containers on a GPU refuse the host's heap.
fn serves_containers(resource: &Resource, device: &Device) -> bool {
    let serves = !device.is_gpu() || resource.kind() != MemoryKind::Host;
    assert_eq!(GpuVec::<u8>::new_in(device, resource.clone()).is_ok(), serves);
    serves
}

fn blocks_are_aligned_and_disjoint(resource: &Resource, stream: &Stream) -> Result<()> {
    let layouts = [0, 1, 255, 257, 5000]
        .into_iter()
        .flat_map(|size| (0..=12).map(move |power| layout(size, 1 << power)));
    let mut blocks =
        layouts.map(|layout| Ok((resource.allocate(layout, stream)?, layout))).collect::<Result<Vec<_>>>()?;
    blocks.sort_by_key(|&(block, _)| block);
    let mut end = 0;
    for (block, layout) in blocks {
        assert_eq!(block.addr() % layout.align(), 0);
        if layout.size() != 0 {
            assert!(block.addr() >= end);
            end = block.addr() + layout.size();
        }
        // SAFETY: the block is unused, and has this layout.
        unsafe { resource.deallocate(block, layout, stream) };
    }
    Ok(())
}

fn absurd_sizes_are_errors(resource: &Resource, stream: &Stream) {
    for layout in
        [layout(1 << 60, 8), layout(isize::MAX as usize, 1), layout(isize::MAX as usize - 4095, 4096)]
    {
        let outcome = resource.allocate(layout, stream);
        assert!(
            matches!(outcome, Err(Error::OutOfMemory { requested, .. }) if requested == layout.size()),
            "{outcome:?}"
        );
    }
    assert_fails(
        Allocator::<u64, _>::new(resource.clone()).allocate(usize::MAX / 4, stream),
        "past the limit",
    );
}

fn threads_never_share_a_block(resource: &Resource, device: &Device) {
    let work = |thread: u32| -> Result<()> {
        let (own, mut random) = (Stream::new(device)?.device(), Random::new(0, thread.into(), 0));
        let mut held: Vec<(GpuVec<u32>, u32)> = Vec::new();
        for turn in 0..12 {
            let (mut vector, mark) = (GpuVec::new_in(&own, resource.clone())?, 1000 * thread + turn);
            vector.resize(1 + random.next_u32() as usize % 3000, mark)?;
            held.push((vector, mark));
            if turn % 3 == 2 {
                let (vector, mark) = held.swap_remove(random.next_u32() as usize % held.len());
                assert!(vector.to_vec()?.iter().all(|&found| found == mark));
            }
        }
        held.iter().try_for_each(|(vector, mark)| {
            vector.to_vec().map(|all| assert!(all.iter().all(|found| found == mark)))
        })
    };
    at_once_on_threads(|thread| work(thread).unwrap());
}

/// A block is freed on a second stream, which is then dropped, while a slow kernel still writes it.
fn a_block_in_use_is_not_handed_out(resource: &Resource, device: &Device) -> Result<()> {
    let filled = |device: &Device, value| {
        let mut vector = GpuVec::<u32>::new_in(device, resource.clone())?;
        vector.resize(2000, value).map(|()| vector)
    };
    let mut first = filled(device, 0)?;
    let busy = Stream::new(device)?;
    busy.run(|| slow_increment(&mut first, slow_turns(device)))?;
    let finished = busy.record()?;
    drop((first, busy));
    let second = filled(&Stream::new(device)?.device(), 7)?;
    finished.wait()?;
    assert_eq!(second.to_vec()?, [7; 2000]);
    Ok(())
}

fn any_order_of_dropping_works(make: Make, device: &Device) -> Result<()> {
    for mut order in 0..24 {
        let handle = Stream::new(device)?.device();
        let (stream, resource) = (Stream::new(&handle)?, Arc::new(Statistics::new(make(&handle))));
        let (mut vector, gone) =
            (GpuVec::<u32>::new_in(&handle, resource.clone())?, Arc::downgrade(&resource));
        stream.run(|| vector.resize(500, 1).and_then(|()| slow_increment(&mut vector, 1000)))?;
        let mut parts: Vec<Box<dyn Any>> =
            vec![Box::new(handle), Box::new(stream), Box::new(resource), Box::new(vector)];
        while !parts.is_empty() {
            if let Some(vector) =
                parts.iter().find_map(|part| part.downcast_ref::<GpuVec<u32>>()).filter(|_| parts.len() == 1)
            {
                assert_eq!(vector.get(499)?, 2);
            }
            let count = parts.len();
            drop(parts.remove(order % count));
            order /= count;
        }
        assert!(gone.upgrade().is_none());
    }
    device.synchronize()
}

fn conforms(make: Make) {
    on_each_device(|device| {
        let (resource, stream) = (Arc::new(Statistics::new(make(device))), device.stream());
        let erased: Resource = resource.clone();
        blocks_are_aligned_and_disjoint(&erased, &stream)?;
        at_once_on_threads(|_| absurd_sizes_are_errors(&erased, &Stream::new(device).unwrap()));
        if serves_containers(&erased, device) {
            threads_never_share_a_block(&erased, device);
            a_block_in_use_is_not_handed_out(&erased, device)?;
            any_order_of_dropping_works(make, device)?;
        }
        resource.release(&stream);
        assert_eq!(resource.live_blocks(), []);
        Ok(())
    });
}

macro_rules! resources {
    ($($name:ident: |$device:pat_param| $resource:expr;)*) => {$(
        #[test]
        fn $name() {
            conforms(&|$device| Arc::new($resource));
        }
    )*};
}

#[test]
fn managed() {
    if devices().iter().all(has_managed_memory) {
        conforms(&|_| Arc::new(Managed));
    }
}

resources! {
    driver_memory: |_| DriverMemory;
    stream_ordered: |_| StreamOrdered;
    pinned: |_| Pinned;
    host_heap: |_| HostHeap;
    pool: |_| Pool::new(DriverMemory);
    pool_of_pinned: |_| Pool::new(Pinned);
    pool_of_pools: |_| Pool::new(Pool::new(StreamOrdered));
    arena: |device| Arena::new(device, StreamOrdered, 4 << 20).unwrap();
    limit: |_| Limit::new(StreamOrdered, 1 << 30);
    statistics: |_| Statistics::new(StreamOrdered);
    global: |_| Global::<Pool>::default();
    allocator: |_| DeviceAllocator::<f32>::default();
}
