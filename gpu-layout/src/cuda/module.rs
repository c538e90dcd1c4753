//! Kernels that another compiler has built.

use super::{Argument, arguments::private::Parameters};
use crate::{Device, LaunchShape, Result};
use gpu_layout_runtime::{buffer::Access, foreign};
use std::fmt;

/// Compiled CUDA C++ on one GPU. It stays loaded until the process ends.
///
/// This example needs a GPU, and the PTX of `extern "C" __global__ void twice(float *x, std::size_t len)`.
///
/// ```no_run
/// use gpu_layout::{cuda::{Module, Pointer}, prelude::*};
///
/// let device = Device::best()?;
/// let twice = Module::from_ptx(&device, &std::fs::read_to_string("twice.ptx").unwrap())?.function("twice")?;
/// let mut xs: GpuVec<f32> = GpuVec::from_slice(&device, &[1.0, 2.0])?;
/// let (shape, len) = (xs.as_slice().launch_shape(None), xs.len());
/// // SAFETY: these are the kernel's parameters, and each thread below `len` writes only its own number.
/// unsafe { twice.launch(shape, (Pointer(&mut xs), len))? };
/// assert_eq!(xs.to_vec()?, [2.0, 4.0]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias = "CUmodule")]
pub struct Module(foreign::Module);

impl Module {
    /// Has the driver compile the output of `nvcc --ptx`. An error holds the driver's log.
    pub fn from_ptx(device: &Device, ptx: &str) -> Result<Self> {
        // SAFETY: it is text, which cannot start as a binary does.
        unsafe { Self::from_cubin(device, format!("// PTX\n{ptx}").as_bytes()) }
    }

    /// Loads the output of `nvcc --cubin` or `--fatbin`.
    ///
    /// # Safety
    ///
    /// The binary must be whole and undamaged. The driver takes no length, and trusts its headers.
    #[doc(alias = "from_fatbin")]
    pub unsafe fn from_cubin(device: &Device, binary: &[u8]) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { foreign::Module::load(device, binary).map(Self) }
    }

    /// Returns the kernel with this symbol, which is its name if it is `extern "C"`.
    pub fn function(&self, name: &str) -> Result<Function> {
        self.0.function(name).map(Function)
    }
}

/// A kernel of a [`Module`].
///
/// [`Module`] has an example.
#[derive(Clone)]
#[doc(alias = "CUfunction")]
pub struct Function(foreign::Function);

impl Function {
    /// Queues the kernel on its device's stream, ordered as one of ours would be. The geometry may be a slice's
    /// [`launch_shape`](crate::GpuSlice::launch_shape), and an empty grid does nothing.
    ///
    /// # Safety
    ///
    /// The arguments must be the kernel's parameters, and the kernel be free of races. It may touch only the
    /// records passed, write only those passed for writing, and only valid values.
    pub unsafe fn launch(&self, geometry: impl Into<Geometry>, arguments: impl Argument) -> Result<()> {
        let (Geometry { grid, block, shared_bytes }, stream) = (geometry.into(), self.0.device.stream());
        let mut parameters = Parameters::default();
        arguments.pass(&mut parameters)?;
        // SAFETY: the caller's promise.
        Access::lend(&stream, &parameters.accesses, || unsafe {
            self.0.launch(&stream, [grid, block], shared_bytes, &mut parameters.bytes)
        })?
    }
}

/// What stands between `<<<` and `>>>`, but for the stream.
///
/// ```
/// use gpu_layout::{cuda::Geometry, prelude::*};
///
/// let values: GpuVec<f32> = GpuVec::filled(&Device::best()?, 1000, 0.0)?;
/// assert_eq!(Geometry::from(values.as_slice().launch_shape(None)), Geometry::new([4, 1, 1], [256, 1, 1]));
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    grid: [usize; 3],
    block: [usize; 3],
    shared_bytes: usize,
}

impl Geometry {
    /// Makes a geometry of `grid` blocks, each of `block` threads, with no dynamic shared memory.
    pub const fn new(grid: [usize; 3], block: [usize; 3]) -> Self {
        Self { grid, block, shared_bytes: 0 }
    }

    /// Sets the bytes of dynamic shared memory for each block.
    #[must_use]
    pub const fn with_shared_bytes(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }
}

impl From<LaunchShape> for Geometry {
    fn from(LaunchShape { blocks, threads }: LaunchShape) -> Self {
        Self::new([blocks, 1, 1], [threads, 1, 1])
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Module on {}", self.0.device)
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Function on {}", self.0.device)
    }
}
