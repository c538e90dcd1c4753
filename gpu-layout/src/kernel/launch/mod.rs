//! Picks the entry point and the grid for a launch's arguments, and queues it.

mod grid;
pub(crate) mod registry;
mod teams;

use super::{
    Kernel,
    entry::EntryPoints,
    params::{
        Param,
        call::Call,
        signature::{ACCUMULATES, GATHERS, GRID, Signature, TEAM},
        words::{HEADER_WORDS, NARROW_LIMIT},
    },
};
use crate::{
    Error, Result,
    accumulate::{LANES, MAX_GROUPS, group_len, rounds},
    container::total::GroupCount,
    layout::FEWEST_PACKED_LANES,
};
use gpu_layout_runtime::{
    image::{Fingerprint, Image, Variant},
    launch::{CpuEntry, CpuWork, GpuWork, Launch},
    profile::notes::Note,
};

/// The fewest records that are worth another CPU thread, when a kernel streams and when it gathers.
const GRAINS: (usize, usize) = (16_384, 256);

/// Queues the kernel `K`.
///
/// # Safety
///
/// Each of `K`'s parameters must have been bound, in order.
#[inline]
pub unsafe fn launch<K: Kernel>(call: &mut Call) -> Result<()> {
    let signature = const {
        let () = K::CHECK;
        K::Params::SIGNATURE
    };
    // SAFETY: the caller's promise.
    unsafe { submit(call, signature, K::BLOCK, registry::image::<K>(), K::entry_points()) }
}

/// The part of a launch that is compiled once for all kernels.
unsafe fn submit(
    call: &mut Call,
    signature: Signature,
    block: usize,
    image: &'static Image,
    run: EntryPoints,
) -> Result<()> {
    let Some((device, _)) = call.device else {
        return Err(Error::Invalid(format!(
            "kernel `{}` has no container to say where it runs",
            call.kernel
        )));
    };
    let extent = call.extent.map_or([0, 1, 1], |(extent, _)| extent);
    let ([_, height, depth], count) = (extent, extent.iter().product::<usize>());
    let rank = if depth != 1 {
        3
    } else if height != 1 {
        2
    } else {
        1
    };
    if signature.rank == 2 && rank == 3 {
        return Err(Error::LengthMismatch(format!(
            "kernel `{}` has a 2-D index, and was given a 3-D array",
            call.kernel
        )));
    }
    let flat = call.flat && rank <= signature.rank;
    let mut gpu = GpuWork {
        image,
        variant: if flat && (call.sizes < NARROW_LIMIT || !signature.is_narrow()) {
            Variant::Columns
        } else {
            Variant::General
        },
        fingerprint: Fingerprint { packed: signature.fingerprint(block), native: signature.native_hash },
        native: call.native,
        grid: [1; 3],
        block: [block, 1],
        shared_bytes: 0,
        cooperative: false,
    };
    let grain = if signature.has(GATHERS) { GRAINS.1 } else { GRAINS.0 };
    let in_tiles = rank == 1 && !call.zips_native && call.offsets.is_multiple_of(FEWEST_PACKED_LANES);
    let general = run.general;
    let run = if flat {
        run.columns
    } else if in_tiles {
        run.tiles
    } else {
        general
    };
    let mut cpu = CpuWork { run, tasks: count, grain };
    let (stream, mut domain) = (device.stream(), extent);

    if signature.has(TEAM | GRID) {
        domain = teams::arrange(&mut call.teams, call.kernel, &stream, &mut gpu, &mut cpu)?;
    } else if signature.has(ACCUMULATES) {
        // Enough groups for any shorter length too, since the true one may be on the device.
        let groups = count.div_ceil(LANES).min(MAX_GROUPS);
        gpu.grid[0] = (groups * LANES).div_ceil(block);
        (cpu.tasks, cpu.grain) = (groups, grain.div_ceil(group_len(count, MAX_GROUPS)));
        call.totals.iter_mut().for_each(|total| total.set(groups));
    } else {
        grid::arrange(&mut gpu, signature, extent, call.offsets);
    }

    let header = [domain[0], domain[1], domain[2], call.limit, gpu.shared_bytes];
    call.words[1..HEADER_WORDS].copy_from_slice(&header.map(|word| word as u64));
    assert_eq!(
        call.words.len(),
        HEADER_WORDS + signature.words,
        "each argument writes the words of its parameter"
    );
    let invocations = (!signature.has(TEAM | GRID)).then_some(count);
    let note =
        call.notes.take().map(|arguments| Box::new(Note { arguments, invocations, is_preparation: false }));
    let mut launch = Launch { words: std::mem::take(&mut call.words), gpu, cpu, note };
    // SAFETY: the words match the parameters, and each argument's borrow is behind its access.
    let queued = unsafe {
        (0..call.rounds)
            .try_for_each(|round| finishing(&launch, round, general).submit(&stream, &call.accesses))
            .and_then(|()| launch.submit(&stream, &call.accesses))
    };
    queued.inspect_err(|_| call.totals.iter_mut().for_each(GroupCount::restore))
}

/// One of the rounds before a launch, which finish the totals that it reads.
fn finishing(launch: &Launch, round: usize, run: CpuEntry) -> Launch {
    let (mut words, tasks) = (launch.words.clone(), rounds::tasks(round));
    words[HEADER_WORDS - 1] = !round as u64;
    let gpu = GpuWork {
        variant: Variant::General,
        grid: [tasks, 1, 1],
        block: [LANES, 1],
        shared_bytes: 0,
        cooperative: false,
        ..launch.gpu
    };
    let note = launch.note.clone().map(|note| Box::new(Note { is_preparation: true, ..*note }));
    Launch { words, gpu, cpu: CpuWork { run, tasks, grain: tasks }, note }
}
