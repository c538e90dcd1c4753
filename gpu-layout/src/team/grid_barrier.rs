//! The host's end of a grid's barrier.

use super::exec::{COUNTER_BYTES, MAX_GROUPS, MAX_VALUE_BYTES};
use crate::{Device, GpuVec, Result, memory::MemoryResource};

/// What a caller passes, by `&mut`, for a [`Grid`](super::Grid) parameter. It owns the barrier's memory.
///
/// That memory is allocated by the first launch, serves a grid of any size, and is cleared before each launch,
/// so a barrier can be used again after a panic.
///
/// [`Grid`](super::Grid) has an example.
#[derive(Debug)]
#[doc(alias = "GridBarrierLifetime")]
pub struct GridBarrier {
    /// The counter, a zero to clear it with, and from `COUNTER_BYTES` on the slots of a reduction.
    pub(crate) memory: GpuVec<u32>,
    pub(crate) teams: Option<usize>,
    pub(crate) launched: usize,
}

impl GridBarrier {
    /// Makes a barrier for as many teams as the device can keep resident.
    pub fn new(device: &Device) -> Self {
        Self { memory: GpuVec::new(device), teams: None, launched: 0 }
    }

    /// Makes a barrier whose memory comes from `allocator`.
    pub fn new_in(device: &Device, allocator: impl MemoryResource) -> Result<Self> {
        Ok(Self { memory: GpuVec::new_in(device, allocator)?, ..Self::new(device) })
    }

    /// Makes later launches use exactly this many teams, or with `None` as many as fit. A launch of more than
    /// can be resident at once is refused, with the limit.
    pub fn set_teams(&mut self, teams: Option<usize>) {
        self.teams = teams;
    }

    /// Returns the number of teams in the last launch.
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

    /// Queues what must come before each launch.
    pub(crate) fn clear(&mut self) -> Result<()> {
        self.set_up()?;
        let (mut counter, zero) = self.memory.slice_mut(..2)?.split_at(1)?;
        counter.copy_from(zero)
    }
}
