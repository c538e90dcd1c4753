//! The host's side of cooperative kernels: how many teams, with how much shared memory.

use super::{
    Chunk, Grid, GridView, InPhase, MAX_VALUE_BYTES, SCRATCH_BYTES, Team, Tile, WARP,
    grid::{COUNTER_BYTES, MAX_GROUPS},
    tile::{Fixed, TILE_LANES},
};
use crate::{
    AtomicView, Device, Error, GpuLayout, GpuVec, Result, Stream, UnsafeView,
    container::Writable,
    kernel::{argument::bind, call::Call},
    memory::MemoryResource,
};
use gpu_layout_runtime::launch::{CpuWork, GpuWork};
use std::mem::MaybeUninit;

/// No GPU has this much, so the CPU refuses it too.
const MAX_SHARED_BYTES: usize = 1 << 20;

/// What a caller passes for a [`Team`] parameter: how many teams to launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Teams {
    count: usize,
    records: usize,
    lanes: Option<usize>,
}

impl Teams {
    /// This many teams. A [`Chunk`] then has one record.
    pub const fn new(count: usize) -> Self {
        Self { count, records: 1, lanes: None }
    }

    /// Enough teams for `len` records, if each takes `each` of them.
    pub const fn covering(len: usize, each: usize) -> Self {
        Self { count: if each == 0 { 0 } else { len.div_ceil(each) }, records: each, lanes: None }
    }

    /// With fewer lanes in a team than the kernel's `block`, which is the default and the most that it was
    /// compiled for. It must be a multiple of 32.
    #[must_use]
    pub const fn with_lanes(self, lanes: usize) -> Self {
        Self { lanes: Some(lanes), ..self }
    }
}

/// What a caller passes, by `&mut`, for a [`Grid`] parameter. It owns the barrier's memory.
///
/// That memory is allocated by the first launch, serves a grid of any size, and is cleared before each launch,
/// so a barrier can be used again after a panic.
#[derive(Debug)]
#[doc(alias = "GridBarrierLifetime")]
pub struct GridBarrier {
    /// The counter, a zero to clear it with, and from `COUNTER_BYTES` on the slots of a reduction.
    pub(crate) memory: GpuVec<u32>,
    teams: Option<usize>,
    launched: usize,
}

impl GridBarrier {
    /// A barrier for as many teams as the device can keep resident.
    pub fn new(device: &Device) -> Self {
        Self { memory: GpuVec::new(device), teams: None, launched: 0 }
    }

    /// The same, from a resource or an allocator.
    pub fn new_in(device: &Device, allocator: impl MemoryResource) -> Result<Self> {
        Ok(Self { memory: GpuVec::new_in(device, allocator)?, ..Self::new(device) })
    }

    /// Makes later launches use exactly this many teams, or with `None` as many as fit. A launch of more than
    /// can be resident at once is refused, with the limit.
    pub fn set_teams(&mut self, teams: Option<usize>) {
        self.teams = teams;
    }

    /// The number of teams in the last launch.
    pub const fn last_teams(&self) -> usize {
        self.launched
    }

    /// Allocates now what the first launch would. A launch inside a recording needs this to have been done.
    #[doc(alias = "Setup")]
    pub fn set_up(&mut self) -> Result<()> {
        self.memory.resize((COUNTER_BYTES + MAX_GROUPS * MAX_VALUE_BYTES) / 4, 0)
    }

    /// Frees the memory, as dropping does. The next launch allocates it again.
    #[doc(alias = "HostReset")]
    pub fn reset(&mut self) -> Result<()> {
        self.memory.clear();
        self.memory.shrink_to_fit()
    }

    fn pass<'a>(&'a mut self, call: &mut Call<'a>) -> Result<()> {
        self.set_up()?;
        let (mut counter, zero) = self.memory.slice_mut(..2)?.split_at(1)?;
        counter.copy_from(zero)?;
        let span = self.memory.as_slice().span;
        call.on(span.buffer.device())?;
        call.accesses.push(span.access(true));
        call.words.push(span.window.mapping.base.expose_provenance() as u64);
        call.teams.grid = Some((self.teams, &mut self.launched));
        Ok(())
    }
}

/// What the arguments say about a cooperative launch.
#[derive(Default)]
pub(crate) struct Plan<'a> {
    teams: Option<Teams>,
    /// The teams asked for, and where to note how many there were.
    grid: Option<(Option<usize>, &'a mut usize)>,
    tile_bytes: usize,
    longest_chunk: usize,
}

impl Plan<'_> {
    /// Fills in the work of both devices, and returns the domain: teams, lanes, and records for each team.
    pub fn arrange(
        &mut self,
        kernel: &str,
        stream: &Stream,
        gpu: &mut GpuWork,
        cpu: &mut CpuWork,
    ) -> Result<[usize; 3]> {
        let Teams { mut count, records, lanes } = self.teams.unwrap_or(Teams::new(0));
        let (most, lanes) = (gpu.block[0], lanes.unwrap_or(gpu.block[0]));
        if !(WARP..=most).contains(&lanes) || !lanes.is_multiple_of(WARP) {
            return Err(Error::Invalid(format!(
                "kernel `{kernel}` takes teams of a multiple of 32 lanes, up to {most}, not {lanes}"
            )));
        }
        if records == 0 || count.checked_mul(records).is_none_or(|covered| covered < self.longest_chunk) {
            let len = self.longest_chunk;
            return Err(Error::LengthMismatch(format!(
                "kernel `{kernel}`: {count} teams of {records} records do not cover {len}"
            )));
        }
        (gpu.block[0], gpu.shared_bytes) = (lanes, SCRATCH_BYTES + self.tile_bytes);
        (cpu.tasks, cpu.grain) = (count, 1);
        if let Some((wanted, launched)) = &mut self.grid {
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
            (**launched, gpu.cooperative, cpu.tasks) = (count, true, 1);
        }
        gpu.grid[0] = count;
        Ok([count, lanes, records])
    }
}

fn reserve_tile<T: GpuLayout>(call: &mut Call, len: usize) -> Result<()> {
    let bytes = len.checked_next_multiple_of(TILE_LANES).and_then(|lanes| lanes.checked_mul(T::SHAPE.packed));
    let Some(bytes) = bytes.filter(|&bytes| bytes <= MAX_SHARED_BYTES - call.teams.tile_bytes) else {
        let what = format!(
            "the shared memory of kernel `{}`, with {len} records in `{}`,",
            call.kernel, call.parameter
        );
        return Err(Error::TooLarge { what, limit: MAX_SHARED_BYTES });
    };
    call.words.push((SCRATCH_BYTES + call.teams.tile_bytes) as u64 / 16);
    call.teams.tile_bytes += bytes;
    Ok(())
}

bind! {
    [] Teams => fn(Team), |teams, call| {
        call.teams.teams = Some(teams);
        Ok(())
    };
    [] &mut GridBarrier => fn(Grid), |barrier, call| GridBarrier::pass(barrier, call);
    [T: GpuLayout] usize => fn(Tile<T>), |len, call| {
        call.words.push(len as u64);
        reserve_tile::<T>(call, len)
    };
    [T: GpuLayout, const N: usize] () => Fixed<fn(Tile<T>), N>, |(), call| reserve_tile::<T>(call, N);
    [T: GpuLayout, const N: usize] () => Fixed<fn(UnsafeView<T>), N>, |(), call| reserve_tile::<T>(call, N);
    [T: GpuLayout, A: Writable<Record = T, Rank = usize>] A => fn(Chunk<T>), |records, call| {
        let operand = records.operand();
        call.teams.longest_chunk = call.teams.longest_chunk.max(operand.span.window.region.count());
        call.window(operand, true).map(drop)
    };
    [T: GpuLayout, A: Writable<Record = T, Rank = usize>] A => fn(GridView<T>), |records, call| {
        call.window(records.operand(), true).map(drop)
    };
    [T: GpuLayout, I, A: Writable<Record = T, Rank = I>] A => fn(InPhase<AtomicView<T, I>>), |records, call| {
        call.window(records.operand(), true).map(drop)
    };
}

/// What stands in for a block's shared memory on the CPU.
pub(crate) struct SharedMemory(Box<[MaybeUninit<u128>]>);

impl SharedMemory {
    pub fn new(bytes: usize) -> Self {
        Self(Box::new_uninit_slice(bytes.div_ceil(16)))
    }

    pub fn base(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }
}
