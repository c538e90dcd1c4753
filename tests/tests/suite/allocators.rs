//! What is particular to each adaptor and allocator.

use crate::support::*;
use gpu_layout::{Error, memory::*, prelude::*, random::Random};
use std::{alloc::Layout, sync::Arc};

const MEBIBYTE: usize = 1 << 20;

fn bytes(
    device: &Device,
    count: usize,
    resource: impl MemoryResource,
) -> gpu_layout::Result<GpuVec<u8, Aos>> {
    GpuVec::with_capacity_in(device, count, resource)
}

#[test]
fn a_pool_reuses_large_blocks_freed_in_any_order() {
    on_each_device(|device| {
        let (pool, mut random) = (Arc::new(Pool::new(StreamOrdered)), Random::new(5, 0, 0));
        let mut reserved = None;
        for _ in 0..3 {
            let mut blocks = (0..40)
                .map(|n| bytes(device, (2 + n % 3) * MEBIBYTE, pool.clone()))
                .collect::<Result<Vec<_>, _>>()?;
            while !blocks.is_empty() {
                blocks.swap_remove(random.next_u32() as usize % blocks.len());
            }
            assert_eq!(*reserved.get_or_insert(pool.reserved_bytes()), pool.reserved_bytes());
        }
        pool.release(&device.stream());
        assert_eq!(pool.reserved_bytes(), 0);
        Ok(())
    });
}

#[test]
fn a_pool_merges_neighbours_from_any_stream_and_does_not_round_to_powers_of_two() {
    on_each_device(|device| {
        let (pool, other) = (Arc::new(Pool::new(DriverMemory)), Stream::new(device)?.device());
        drop(bytes(device, 9 * MEBIBYTE, pool.clone())?);
        drop([
            bytes(device, 3 * MEBIBYTE, pool.clone())?,
            bytes(&other, 3 * MEBIBYTE, pool.clone())?,
            bytes(device, 3 * MEBIBYTE, pool.clone())?,
        ]);
        let _whole = bytes(device, 9 * MEBIBYTE, pool.clone())?;
        assert_eq!(pool.reserved_bytes(), 9 * MEBIBYTE);
        Ok(())
    });
}

#[test]
fn an_exhausted_pool_releases_what_it_holds_and_then_says_what_is_free() {
    on_each_device(|device| {
        let pool = Arc::new(Pool::new(Limit::new(StreamOrdered, 10 * MEBIBYTE)));
        drop(bytes(device, 6 * MEBIBYTE, pool.clone())?);
        let _large = bytes(device, 8 * MEBIBYTE, pool.clone())?;
        let _smaller_than_a_usual_chunk = bytes(device, MEBIBYTE, pool.clone())?;
        assert_eq!(
            bytes(device, 3 * MEBIBYTE, pool).err(),
            Some(Error::OutOfMemory { requested: 3 * MEBIBYTE, free: Some(MEBIBYTE) })
        );
        Ok(())
    });
}

#[test]
fn an_arena_starts_again_when_everything_is_freed() {
    on_each_device(|device| {
        let arena = Arc::new(Arena::new(device, StreamOrdered, 1024)?);
        let (first, second) = (bytes(device, 512, arena.clone())?, bytes(device, 384, arena.clone())?);
        drop(first);
        assert_fails(bytes(device, 512, arena.clone()), "asked for 512 bytes, 128 are free");
        drop(second);
        bytes(device, 1024, arena).map(drop)
    });
}

#[test]
fn statistics_give_the_peak_and_the_leaks() {
    on_each_device(|device| {
        let counted = Arc::new(Statistics::new(StreamOrdered));
        let kept = bytes(device, 300, counted.clone())?;
        drop(bytes(device, 1000, counted.clone())?);
        let usage = counted.usage();
        assert_eq!((usage.bytes, usage.peak_bytes, usage.allocations), (300, 1300, 2));
        assert_eq!(counted.live_blocks(), [(kept.as_slice().as_device_ptr().unwrap(), 300)]);
        Ok(())
    });
}

#[test]
fn allocators_are_equal_when_either_can_free_for_the_other() {
    let (one, two) = (Arc::new(Pool::new(DriverMemory)), Arc::new(Pool::new(DriverMemory)));
    let over_one = Allocator::<f32, _>::new(one.clone());
    assert_eq!(over_one, Allocator::<u8, _>::new(one.clone()));
    assert_eq!(over_one, over_one.clone().rebind::<f64>());
    assert_eq!(over_one, PolymorphicAllocator::<f32>::new(one.clone()));
    assert_eq!(over_one, GpuVec::<f32>::new_in(&Device::cpu(), over_one.clone()).unwrap().allocator());
    assert_ne!(over_one, Allocator::<f32, _>::new(two));
    assert_ne!(over_one, Allocator::<f32, _>::new(Arc::new(Statistics::new(one))));
    assert_eq!(DeviceAllocator::<f32>::default(), GpuVec::<u8>::new(&Device::cpu()).allocator());
    assert_ne!(DeviceAllocator::<f32>::default(), MallocAllocator::<f32>::default());
    assert_eq!(NewAllocator::<f32>::default(), MallocAllocator::<u8>::default());
    assert_eq!(StatelessAllocator::<f32, Pool>::default(), Allocator::<u8, _>::new(Global::<Pool>::get()));
    assert_ne!(
        StatelessAllocator::<f32, Pool>::default(),
        StatelessAllocator::<f32, Pool<Pinned>>::default()
    );
    assert_eq!(size_of::<StatelessAllocator<f32, Pool>>(), 0);
    assert_eq!(over_one.max_size(), isize::MAX as usize / 4);
}

/// Hands a vector a block that is already there, so that the test can read it.
struct Existing(DevicePtr<u8>);

// SAFETY: the test makes one vector from it, which fits the block and is dropped first.
unsafe impl MemoryResource for Existing {
    fn allocate(&self, _: Layout, _: &Stream) -> gpu_layout::Result<DevicePtr<u8>> {
        Ok(self.0)
    }

    unsafe fn deallocate(&self, _: DevicePtr<u8>, _: Layout, _: &Stream) {}

    fn kind(&self) -> MemoryKind {
        MemoryKind::Device
    }
}

#[test]
fn the_new_allocator_constructs_its_elements() {
    #[derive(Clone, Copy)]
    struct Seven(#[expect(dead_code)] u32);
    impl Default for Seven {
        fn default() -> Self {
            Self(7)
        }
    }
    on_each_device(|device| {
        let (allocator, stream) = (NewAllocator::<Seven>::default(), device.stream());
        let array = allocator.allocate(1000, &stream)?;
        assert_eq!(array.offset(3).addr() - array.addr(), 12);
        let mut values = GpuVec::<u32, Aos>::with_capacity_in(device, 1000, Existing(array.cast()))?;
        // SAFETY: the allocator has initialised the block.
        unsafe { values.set_len(1000) };
        assert_eq!(values.to_vec()?, [7; 1000]);
        drop(values);
        // SAFETY: the array has this length, and is no longer used.
        unsafe { allocator.deallocate(array, 1000, &stream) };
        Ok(())
    });
}

#[test]
fn a_rebound_allocator_takes_typed_arrays_from_its_resource_and_an_equal_one_frees_them() {
    assert_eq!(MallocAllocator::<f32>::default(), DriverMemory);
    on_each_device(|device| {
        let (limit, stream) = (Arc::new(Limit::new(DriverMemory, 1000)), device.stream());
        let wide = Allocator::<u8, _>::new(limit.clone()).rebind::<u128>();
        let erased = PolymorphicAllocator::<u128>::new(limit.clone());
        assert_eq!(wide, erased);
        let (first, second) = (wide.allocate(5, &stream)?, erased.allocate(2, &stream)?);
        assert_eq!(limit.remaining(), 1000 - 7 * 16);
        // SAFETY: the allocators are equal, and the arrays have these lengths and are unused.
        unsafe {
            erased.deallocate(first, 5, &stream);
            wide.deallocate(second, 2, &stream);
        }
        assert_eq!(limit.remaining(), 1000);
        assert_fails(wide.allocate(wide.max_size(), &stream), "1000 are free");
        assert_fails(wide.allocate(wide.max_size() + 1, &stream), "past the limit");
        Ok(())
    });
}
