//! The shape of a launch whose threads cooperate.

use crate::{
    Error, Result, Stream,
    kernel::params::call::TeamRequest,
    team::{Teams, WARP, exec::SCRATCH_BYTES},
};
use gpu_layout_runtime::launch::{CpuWork, GpuWork};

/// Fills in the work of both devices, and returns the domain: teams, lanes, and records for each team.
pub(super) fn arrange(
    request: &mut TeamRequest,
    kernel: &str,
    stream: &Stream,
    gpu: &mut GpuWork,
    cpu: &mut CpuWork,
) -> Result<[usize; 3]> {
    let Teams { mut count, records, lanes } = request.teams.unwrap_or(Teams::new(0));
    let (most, lanes) = (gpu.block[0], lanes.unwrap_or(gpu.block[0]));
    if !(WARP..=most).contains(&lanes) || !lanes.is_multiple_of(WARP) {
        return Err(Error::Invalid(format!(
            "kernel `{kernel}` takes teams of a multiple of 32 lanes, up to {most}, not {lanes}"
        )));
    }
    if records == 0 || count.checked_mul(records).is_none_or(|covered| covered < request.longest_chunk) {
        let len = request.longest_chunk;
        return Err(Error::LengthMismatch(format!(
            "kernel `{kernel}`: {count} teams of {records} records do not cover {len}"
        )));
    }
    (gpu.block[0], gpu.shared_bytes) = (lanes, SCRATCH_BYTES + request.tile_bytes);
    (cpu.tasks, cpu.grain) = (count, 1);
    if let Some((wanted, launched)) = &mut request.grid {
        // This comes first, since it decides which copy of the kernel is asked about.
        gpu.cooperative = true;
        let limit = gpu.resident_blocks(stream)?;
        count = wanted.unwrap_or(limit);
        if count > limit {
            return Err(Error::TooLarge {
                what: format!("a resident grid of {count} teams for kernel `{kernel}`"),
                limit,
            });
        } else if count == 0 {
            return Err(Error::Invalid(format!("kernel `{kernel}` needs a grid of at least one team")));
        }
        (**launched, cpu.tasks) = (count, 1);
    }
    gpu.grid[0] = count;
    Ok([count, lanes, records])
}
