//! Runs a transfer on the GPU: by the copy engines when it is plain bytes, and by a kernel otherwise.

use super::command::{Command, Sink};
use crate::{
    Result,
    copy_plan::{BLOCK, MAX_PIECES, Piece, Plan},
    image::{Fingerprint, Image, Variant},
    launch::GpuWork,
    transfer::Transfer,
};

pub(super) static IMAGE: Image = Image::new("copy", 0, gpu_layout_derive::__all_kernels!());

/// Below this many bytes in a column, one launch is quicker than a copy for each column.
const WORTH_A_COPY: usize = 1 << 20;

/// Structs pass through shared memory if a block can hold a warp's worth of them in this many bytes.
const TILE_BYTES: usize = 24 << 10;

/// # Safety
///
/// The conditions of `Queue::copy` must hold, and the context must be bound.
pub(super) unsafe fn run(sink: &mut impl Sink, transfer: &Transfer) -> Result<()> {
    if transfer.count == 0 {
        return Ok(());
    }
    if let Some(runs) = transfer.byte_runs()
        && (transfer.constant.is_some()
            || runs.len() == 1
            || runs.iter().all(|run| run.bytes >= WORTH_A_COPY))
    {
        return runs.iter().filter(|run| run.bytes != 0).try_for_each(|run| {
            let (to, from, bytes) = (run.target.addr() as u64, run.source.addr() as u64, run.bytes);
            let command = transfer.constant.map_or(Command::Copy { to, from, bytes }, |byte| Command::Set {
                to,
                byte,
                bytes,
            });
            // SAFETY: the runs are the transfer's own bytes, in memory that the GPU can reach.
            unsafe { sink.push(command) }
        });
    }

    let pieces = transfer.pieces();
    let size = transfer
        .record_bytes
        .filter(|size| (1..=TILE_BYTES / 32).contains(size) && pieces.len() <= MAX_PIECES);
    let tiled =
        [&transfer.source, &transfer.target].map(|side| size.is_some_and(|size| side.is_structs(size)));
    let size = size.filter(|_| tiled[0] != tiled[1]);
    let records = size.map_or(BLOCK, |size| BLOCK.min(TILE_BYTES / size / 32 * 32));
    let work = GpuWork {
        image: &IMAGE,
        variant: Variant::General,
        fingerprint: Fingerprint { packed: 0, native: 0 },
        native: false,
        grid: [transfer.count.div_ceil(records), 1, 1],
        block: [BLOCK, 1],
        // Sixteen more, so that the tile can start at the same offset in a 16-byte word as its records.
        shared_bytes: size.map_or(0, |size| records * size + 16),
        cooperative: false,
    };
    pieces.chunks(MAX_PIECES).try_for_each(|pieces| {
        let mut words = parameter(transfer, pieces, records, size.map(|size| (size, tiled[1])));
        // SAFETY: the words are the kernel's parameter, and describe the transfer.
        unsafe { sink.launch(&work, &mut words) }
    })
}

/// The copy kernel's parameter. `tiled` has the size of a struct, and whether the structs are the target.
fn parameter(
    transfer: &Transfer,
    pieces: &[Piece],
    records: usize,
    tiled: Option<(usize, bool)>,
) -> Vec<u64> {
    let (tiled_bytes, tiled_target) = tiled.unwrap_or_default();
    let plan = Plan {
        status: 0,
        ends: [transfer.source.0.encode(), transfer.target.0.encode()],
        count: transfer.count as u64,
        records_per_block: records as u64,
        tiled_bytes: tiled_bytes as u64,
        tiled_target: tiled_target.into(),
        pieces_of_width: std::array::from_fn(|class| {
            pieces.iter().filter(|piece| piece.bytes == 16 >> class).count() as u64
        }),
    };
    // SAFETY: the struct is `repr(C)` and all words.
    let mut words = unsafe { std::mem::transmute::<Plan, [u64; Plan::WORDS]>(plan) }.to_vec();
    for Piece { offset, stride, .. } in pieces {
        words.extend([offset[0], offset[1], stride[0] | stride[1] << 32].map(|word| word as u64));
    }
    words.resize(Plan::WORDS + 3 * MAX_PIECES, 0);
    words
}
