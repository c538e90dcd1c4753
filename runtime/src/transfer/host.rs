//! Runs a transfer on the host's threads.

use super::{Side, Transfer};
use crate::{
    backend::cpu::threads,
    copy_plan::{End, Piece},
    target::prefetch,
};
use std::{mem::MaybeUninit, ops::Range, ptr};

/// Less than this is not worth another thread.
const TASK_BYTES: usize = 256 << 10;

/// Records are moved in batches, column by column. A batch of structs stays in the cache meanwhile.
const BATCH: usize = 256;

fn records_per_task(transfer: &Transfer) -> usize {
    (TASK_BYTES / transfer.staged_record_bytes().max(1)).max(1)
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
                Some(runs) => runs.iter().for_each(|run| match part.constant {
                    Some(byte) => run.target.write_bytes(byte, run.bytes),
                    None => ptr::copy_nonoverlapping(run.source, run.target, run.bytes),
                }),
                None => in_batches(&part, &pieces),
            }
        }
    };
    threads::share(transfer.count.div_ceil(step), task);
}

/// Where the records of a batch are on one end: the tile and the lane of each.
struct Places {
    each: [(*mut u8, usize); BATCH],
    /// If they are evenly spaced, only the first is listed, and this has the tile bytes and lanes between them.
    spacing: Option<(usize, usize)>,
}

impl Places {
    /// `may_skip` says whether some of the records may be left out.
    fn new(side: &Side, may_skip: bool) -> Self {
        let mapping = side.0.mapping;
        let spacing = match mapping.lanes {
            _ if may_skip || !side.is_consecutive() => None,
            _ if mapping.flat => Some((0, 1)),
            1 => Some((mapping.tile_bytes, 0)),
            _ => None,
        };
        Self { each: [(ptr::null_mut(), 0); BATCH], spacing }
    }
}

unsafe fn in_batches(transfer: &Transfer, pieces: &[Piece]) {
    let Transfer { source, target, count, .. } = transfer;
    let may_skip = !target.0.order.is_null();
    let (mut from, mut to) = (Places::new(source, may_skip), Places::new(target, may_skip));
    for first in (0..*count).step_by(BATCH) {
        // SAFETY: the records are the transfer's.
        unsafe { batch(transfer, pieces, [&mut from, &mut to], first..(first + BATCH).min(*count)) }
    }
}

unsafe fn batch(transfer: &Transfer, pieces: &[Piece], [from, to]: [&mut Places; 2], records: Range<usize>) {
    let (Side(source), Side(target)) = (transfer.source, transfer.target);
    from.each[0] = source.mapping.locate(source.skip + records.start);
    to.each[0] = target.mapping.locate(target.skip + records.start);
    let mut len = records.len();
    if from.spacing.is_none() || to.spacing.is_none() {
        len = 0;
        for n in records {
            // SAFETY: an order has an entry for every record of the transfer.
            unsafe {
                let locate = |end: &End| end.mapping.locate(end.index(n));
                if from.spacing.is_none() {
                    from.each[len] = locate(&source);
                    prefetch_struct(from.each[len].0, &source);
                }
                if to.spacing.is_none() {
                    to.each[len] = locate(&target);
                }
                len += usize::from(target.takes(n));
            }
        }
    }
    for piece in pieces {
        let copy = match piece.bytes {
            1 => column::<1>,
            2 => column::<2>,
            4 => column::<4>,
            8 => column::<8>,
            _ => column::<16>,
        };
        // SAFETY: the places are those of valid records, of which the piece is a part.
        unsafe { copy(piece, [from, to], len) }
    }
}

/// Starts loading both ends of a struct, so that the misses of a gather overlap.
fn prefetch_struct(at: *const u8, end: &End) {
    if end.mapping.lanes == 1 {
        prefetch(at);
        prefetch(at.wrapping_add(end.mapping.tile_bytes.saturating_sub(1)));
    }
}

unsafe fn column<const BYTES: usize>(&Piece { offset, stride, .. }: &Piece, ends: [&Places; 2], len: usize) {
    let listed = |end: usize| {
        let (each, offset, stride) = (&ends[end].each[..len], offset[end], stride[end]);
        move |n: usize| each[n].0.wrapping_add(offset + each[n].1 * stride)
    };
    let spaced = |end: usize, (tile_bytes, lanes): (usize, usize)| {
        let (first, step) = (listed(end)(0), tile_bytes + lanes * stride[end]);
        move |n: usize| first.wrapping_add(n.wrapping_mul(step))
    };
    // SAFETY: the caller's promise.
    unsafe {
        match ends.map(|end| end.spacing) {
            [Some(from), Some(to)] => move_each::<BYTES>(len, spaced(0, from), spaced(1, to)),
            [Some(from), None] => move_each::<BYTES>(len, spaced(0, from), listed(1)),
            [None, Some(to)] => move_each::<BYTES>(len, listed(0), spaced(1, to)),
            [None, None] => move_each::<BYTES>(len, listed(0), listed(1)),
        }
    }
}

#[inline(always)]
unsafe fn move_each<const BYTES: usize>(
    len: usize,
    from: impl Fn(usize) -> *mut u8,
    to: impl Fn(usize) -> *mut u8,
) {
    for n in 0..len {
        // SAFETY: the caller's promise. The bytes may be padding, so they are moved as `MaybeUninit`.
        unsafe {
            to(n).cast::<MaybeUninit<[u8; BYTES]>>().write(from(n).cast::<MaybeUninit<[u8; BYTES]>>().read())
        }
    }
}
