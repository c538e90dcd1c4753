//! Measures how fast a device copies within its own memory.

use crate::{
    Result, Stream,
    backend::{Origin, Queue},
    mapping::{Column, Mapping, Offset, Region},
    transfer::{Side, Transfer},
};
use parking_lot::Mutex;
use std::{alloc::Layout, collections::BTreeMap, time::Duration};

/// The bytes of the source and of the target, which together are more than the caches hold.
const BYTES: usize = 128 << 20;

/// The bytes that the device reads and writes in a second, unless it has no room to try. It is measured once.
pub(super) fn of(stream: &Stream) -> Option<f64> {
    static KNOWN: Mutex<BTreeMap<String, Option<f64>>> = Mutex::new(BTreeMap::new());
    let measure = || {
        let time = stream.backend().clone().queue().and_then(|queue| best_time(&*queue)).ok()?;
        Some(2.0 * BYTES as f64 / time.as_secs_f64())
    };
    *KNOWN.lock().entry(stream.device().to_string()).or_insert_with(measure)
}

fn best_time(queue: &dyn Queue) -> Result<Duration> {
    let layout = Layout::new::<[[u128; BYTES / 16]; 2]>();
    let block = queue.allocate(Origin::Driver, layout)?;
    let [source, target] = [0, BYTES].map(|start| {
        Side::new(Mapping::columns(block.as_raw().wrapping_add(start), BYTES), Region::line(BYTES))
    });
    let columns = [Column::new(Offset::ZERO, Offset::bytes(1), 1)].into();
    let copy = Transfer { source, target, count: BYTES, columns, record_bytes: None, constant: None };
    let timed = |transfer: &Transfer| {
        let start = queue.mark(true)?;
        // SAFETY: the two halves of the block are apart, and nothing else has them.
        unsafe { queue.copy(transfer)? };
        let end = queue.mark(true)?;
        end.wait().and_then(|()| end.since(&*start))
    };
    let filled = timed(&Transfer { target: source, constant: Some(1), ..copy.clone() });
    let best = filled.and_then(|_| (0..3).try_fold(Duration::MAX, |best, _| Ok(best.min(timed(&copy)?))));
    // SAFETY: the block is from this queue, with this origin and layout.
    unsafe { queue.deallocate(Origin::Driver, block, layout) };
    best
}
