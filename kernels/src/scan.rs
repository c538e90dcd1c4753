//! Turns counts into offsets.

use gpu_layout::{prelude::*, team::*};

const LANES: usize = 1024;

#[kernel(block = LANES)]
fn scan_chunks(team: Team, mut counts: Chunk<u32>, totals: InPhase<AtomicView<u32>>) {
    let (own, index) = (team.map(|lane| counts.view().get(lane.index()).unwrap_or(0)), team.index());
    let (offsets, total) = team.exclusive_scan(&own, 0, u32::wrapping_add);
    team.write(&mut counts, |lane, i, count| {
        *count = offsets[lane];
        if i == 0 {
            totals.get(lane).store(index, total);
        }
    });
}

#[kernel]
fn add_chunk_offsets(offset: &mut u32, #[index] i: usize, chunks: View<u32>) {
    *offset = offset.wrapping_add(chunks.at(i / LANES));
}

/// Replaces each count with the sum of those before it.
#[cfg(not(target_os = "cuda"))]
pub(crate) fn counts_to_offsets(counts: &mut GpuVec<u32>) -> gpu_layout::Result<()> {
    let mut totals: GpuVec<u32> = GpuVec::new_in(counts.device(), counts.allocator())?;
    totals.resize(counts.len().div_ceil(LANES), 0)?;
    scan_chunks(Teams::covering(counts.len(), LANES), &mut *counts, &mut totals)?;
    if totals.len() > 1 {
        counts_to_offsets(&mut totals)?;
        add_chunk_offsets(counts, &totals)?;
    }
    Ok(())
}
