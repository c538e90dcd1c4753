//! Runs a transfer on the host's threads.

use super::{
    Transfer,
    plan::{End, Piece},
};
use rayon::prelude::*;
use std::{mem::MaybeUninit, ops::Range, ptr};

/// Less than this is not worth another thread.
const TASK_BYTES: usize = 256 << 10;

/// Records are moved in batches, column by column. A batch of structs stays in the cache meanwhile.
const BATCH: usize = 256;

fn records_per_task(transfer: &Transfer) -> usize {
    (TASK_BYTES / transfer.staged_record_bytes().max(1)).max(1)
}

pub(crate) fn is_small(transfer: &Transfer) -> bool {
    transfer.count <= records_per_task(transfer)
}

/// # Safety
///
/// Both sides must be valid host memory that nothing else is changing, and must not overlap.
pub(crate) unsafe fn run(transfer: &Transfer) {
    if transfer.count == 0 || transfer.columns.is_empty() {
        return;
    }
    let (step, pieces) = (records_per_task(transfer), transfer.pieces());
    let task = |index: usize| {
        let part = transfer.part(index * step..transfer.count.min((index + 1) * step));
        // SAFETY: the caller's promise; tasks write different records.
        unsafe {
            match part.byte_runs() {
                Some(runs) => runs.iter().for_each(|run| ptr::copy_nonoverlapping(run.source, run.target, run.bytes)),
                None => (0..part.count).step_by(BATCH).for_each(|n| batch(&part, &pieces, n..part.count.min(n + BATCH))),
            }
        }
    };
    if is_small(transfer) { task(0) } else { (0..transfer.count.div_ceil(step)).into_par_iter().for_each(task) }
}

/// The tile and the lane of each record in a batch.
type Places = [(*mut u8, usize); BATCH];

unsafe fn batch(transfer: &Transfer, pieces: &[Piece], records: Range<usize>) {
    let locate = |end: &End| {
        let mut places: Places = [(ptr::null_mut(), 0); BATCH];
        for (place, n) in places.iter_mut().zip(records.clone()) {
            // SAFETY: an order has an entry for every record of the transfer.
            *place = end.mapping.locate(unsafe { end.index(n) });
        }
        places
    };
    let (source, target) = (locate(&transfer.source.0), locate(&transfer.target.0));
    for piece in pieces {
        let copy = match piece.bytes {
            1 => column::<1>,
            2 => column::<2>,
            4 => column::<4>,
            8 => column::<8>,
            _ => column::<16>,
        };
        // SAFETY: the places are those of valid records, of which the piece is a part.
        unsafe { copy(piece, &source[..records.len()], &target) }
    }
}

unsafe fn column<const BYTES: usize>(&Piece { offset, stride, .. }: &Piece, source: &[(*mut u8, usize)], target: &Places) {
    for (from, to) in source.iter().zip(target) {
        // SAFETY: the caller's promise. The bytes may be padding, so they are moved as `MaybeUninit`.
        unsafe {
            let value = from.0.add(offset[0] + from.1 * stride[0]).cast::<MaybeUninit<[u8; BYTES]>>().read();
            to.0.add(offset[1] + to.1 * stride[1]).cast::<MaybeUninit<[u8; BYTES]>>().write(value);
        }
    }
}
