//! A handle to the CPU or to one GPU.

use crate::{
    Error, Result, Stream,
    backend::{Backend, Place, cpu::Cpu, cuda},
};
use std::{fmt, sync::Arc};

/// A handle to a GPU or to the CPU, where data lives and kernels run.
///
/// Each handle that you open has a [`Stream`] of its own, which its clones share. Handles to the same
/// processor are equal, and their containers can be mixed freely.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let device = Device::best()?; // The first GPU, or else the CPU.
/// assert_eq!(device.is_gpu(), Device::gpu_count()? > 0);
/// let numbers: GpuVec<u32> = GpuVec::filled(&device, 3, 7)?;
/// assert_eq!(numbers.device(), &device);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[derive(Clone)]
pub struct Device {
    stream: Stream,
}

impl Device {
    /// Opens the first GPU, or the CPU when the machine has none.
    ///
    /// # Errors
    ///
    /// When there is a GPU that cannot be used, because its driver fails or because the program was built
    /// without GPU code. The message names the cure; [`Device::cpu`] always works.
    pub fn best() -> Result<Self> {
        if Self::gpu_count()? == 0 { Ok(Self::cpu()) } else { Self::gpu(0) }
    }

    /// Opens the CPU, with as many threads as `rayon`'s current pool: the caller, and workers of that pool.
    pub fn cpu() -> Self {
        Self { stream: Stream::open(Arc::new(Cpu::default())).expect("a CPU stream needs no resources") }
    }

    /// Opens the CPU, with this many threads: the caller, and the rest in a pool of its own. With 1 there is no pool.
    pub fn cpu_with_threads(threads: usize) -> Result<Self> {
        Ok(Self { stream: Stream::open(Arc::new(Cpu::with_threads(threads)?))? })
    }

    /// Opens the GPU with this number, counting from 0.
    pub fn gpu(ordinal: usize) -> Result<Self> {
        Ok(Self { stream: Stream::open(cuda::open(ordinal)?)? })
    }

    /// Returns the number of GPUs, which is 0 when there is no NVIDIA driver.
    pub fn gpu_count() -> Result<usize> {
        cuda::count()
    }

    /// Returns the GPU's model, or the CPU's thread count.
    pub fn name(&self) -> String {
        self.backend().name()
    }

    /// Returns whether this is a GPU.
    pub fn is_gpu(&self) -> bool {
        self.place() != Place::Cpu
    }

    /// Returns how many threads the hardware runs in lockstep: a warp of 32 on NVIDIA's GPUs, and 1 on the CPU.
    ///
    /// Teams (thread blocks) work alike on every device. This is for choosing between two algorithms, of which one shuffles and
    /// votes a great deal: that is cheap only where threads run in lockstep.
    #[doc(alias = "warpSize")]
    pub fn lockstep_threads(&self) -> usize {
        self.backend().lockstep_threads()
    }

    /// Returns the number that [`Device::gpu`] takes, if this is a GPU.
    pub fn ordinal(&self) -> Option<usize> {
        if let Place::Gpu(ordinal) = self.place() { Some(ordinal) } else { None }
    }

    /// Returns the bytes of the device's memory that are not in use, where the system tells.
    pub fn free_memory(&self) -> Option<usize> {
        self.backend().free_memory()
    }

    /// Returns the stream that work on this device goes to: that of the innermost [`Stream::run`] on this thread,
    /// or else this handle's own.
    pub fn stream(&self) -> Stream {
        self.stream.or_current()
    }

    /// Waits for [`Device::stream`], and reports a kernel's panic.
    pub fn synchronize(&self) -> Result<()> {
        self.stream().synchronize()
    }

    /// Checks that two containers can be used together, as a launch does. An algorithm of several steps calls it
    /// first, so that it does not fail half-way.
    ///
    /// # Errors
    ///
    /// [`Error::DifferentDevices`] unless the handles are equal. `what` names the containers, as in "keys and values".
    pub fn expect_same(&self, other: &Self, what: impl fmt::Display) -> Result<()> {
        if self == other {
            return Ok(());
        }
        Err(Error::DifferentDevices(format!("{what} are on different devices: {self} and {other}")))
    }

    pub(crate) fn backend(&self) -> &Arc<dyn Backend> {
        self.stream.backend()
    }

    pub(crate) fn place(&self) -> Place {
        self.stream.place()
    }
}

/// Makes a handle to the stream's device, whose own stream is the given one.
impl From<Stream> for Device {
    fn from(stream: Stream) -> Self {
        Self { stream }
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.place() == other.place()
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place() {
            Place::Cpu => f.write_str(&self.name()),
            Place::Gpu(ordinal) => write!(f, "GPU {ordinal} ({})", self.name()),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The device for a unit test. The tests take turns, since one of them fills the GPU.
#[cfg(test)]
pub(crate) fn take_for_test() -> Result<(parking_lot::MutexGuard<'static, ()>, Device)> {
    static TURN: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
    let is_required = std::env::var("GPU_LAYOUT_REQUIRE_GPU").is_ok_and(|value| value == "1");
    Ok((TURN.lock(), if is_required { Device::gpu(0)? } else { Device::best()? }))
}
