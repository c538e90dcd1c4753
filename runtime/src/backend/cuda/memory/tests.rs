//! What only a GPU can show, and only from inside.

use super::{super::context::Context, *};
use crate::{
    Stream,
    backend::cuda::queue::CudaQueue,
    device::take_for_test,
    memory::{MemoryResource, StreamOrdered},
};
use parking_lot::MutexGuard;
use std::{
    io::{self, Write},
    sync::Arc,
    thread,
};

/// Without a GPU this is `None`, and says that the test is skipped. With `GPU_LAYOUT_REQUIRE_GPU=1` it fails instead.
fn take_the_gpu() -> Result<Option<(MutexGuard<'static, ()>, &'static mut Context)>> {
    let (turn, device) = take_for_test()?;
    if !device.is_gpu() {
        // The test harness would hide `eprintln!`.
        writeln!(io::stderr(), "skipped {}: there is no GPU", thread::current().name().unwrap_or("a test"))
            .unwrap();
        return Ok(None);
    }
    Ok(Some((turn, Box::leak(Box::new(Context::new(0)?)))))
}

#[test]
fn a_card_without_pools_takes_back_what_was_freed_though_nobody_waits() -> Result<()> {
    let Some((_turn, context)) = take_the_gpu()? else { return Ok(()) };
    context.memory.pool = None;
    let (context, layout) = (&*context, Layout::new::<[u8; 4096]>());
    let stream = Stream::open(Arc::new(context))?;
    for _ in 0..10 {
        // SAFETY: nothing uses the block.
        unsafe { StreamOrdered.deallocate(StreamOrdered.allocate(layout, &stream)?, layout, &stream) };
        let retiring = context.memory.retiring.lock();
        assert_eq!(retiring.len(), 1);
        retiring[0].after.wait()?;
    }
    Ok(())
}

/// Takes a block and writes all of it. Returns whether there was room.
fn try_a_block(target: Target, origin: Origin, bytes: usize) -> Result<bool> {
    let _bound = target.context.bind()?;
    let (memory, layout) = (&target.context.memory, Layout::array::<u8>(bytes).unwrap());
    let block = match memory.allocate(target, origin, layout) {
        Err(Error::OutOfMemory { .. }) => return Ok(false),
        outcome => outcome?,
    };
    // SAFETY: the block has this size, and is freed after its one use.
    unsafe {
        call!(cuMemsetD8Async(block.addr() as u64, 1, bytes, target.stream.0))?;
        memory.deallocate(target, origin, block, layout)?;
        call!(cuStreamSynchronize(target.stream.0)).map(|()| true)
    }
}

/// The whole card is the most that the driver is asked for. It cannot give that, since the context has a part.
#[test]
fn requests_that_the_driver_refuses_do_not_spoil_those_of_other_threads() -> Result<()> {
    let Some((_turn, context)) = take_the_gpu()? else { return Ok(()) };
    let context = &*context;
    let queues = (0..8).map(|_| CudaQueue::new(context)).collect::<Result<Vec<_>>>()?;
    let (greedy, modest) = queues.split_at(4);
    for origin in [Origin::StreamOrdered, Origin::Driver] {
        thread::scope(|scope| {
            let attempts = Vec::from_iter(greedy.iter().map(|queue| {
                scope.spawn(move || try_a_block(queue.target, origin, context.memory.total_bytes))
            }));
            while !attempts.iter().all(|attempt| attempt.is_finished()) {
                // These may find no room while the driver tries for the others.
                modest.iter().for_each(|queue| _ = try_a_block(queue.target, origin, 1 << 20).unwrap());
            }
            attempts.into_iter().for_each(|attempt| assert_eq!(attempt.join().unwrap(), Ok(false)));
        });
        assert!(try_a_block(modest[0].target, origin, 1 << 20)?);
    }
    Ok(())
}
