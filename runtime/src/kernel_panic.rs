//! The report of a panic in a kernel, which is the same on both devices.

use std::fmt;

/// Set to 1, it has every kernel report its invocation and its index, whatever that costs.
pub(crate) const DETAILS_VARIABLE: &str = "GPU_LAYOUT_PANIC_DETAILS";

/// Where a kernel panicked, and why.
///
/// On the CPU the place comes from a panic hook, which a launch puts in front of the program's own, and again after
/// [`set_hook`](std::panic::set_hook) has replaced it. The place is unknown only if the program replaces the hook while
/// the kernel runs, or keeps it from [`take_hook`](std::panic::take_hook) without calling it.
///
/// Two are equal if they have the same place and message. Which of several invocations is the first to panic varies from run to run.
///
/// ```
/// use gpu_layout::{Error, prelude::*};
///
/// #[kernel]
/// fn check(mass: &f32) {
///     assert!(*mass > 0.0, "a mass is not positive");
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let device = Device::cpu();
/// let masses: GpuVec<f32> = GpuVec::from_slice(&device, &[1.0, -1.0])?;
/// check(&masses)?; // The launch succeeds, and the next wait reports the panic.
/// let Err(Error::Panic(panic)) = device.synchronize() else { unreachable!() };
/// assert_eq!(panic.message.as_deref(), Some("a mass is not positive"));
/// assert_eq!(panic.invocation, Some([1, 0, 0]));
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelPanic {
    /// The source file, or empty if the place is unknown. After a stack overflow it is the kernel's path.
    pub file: String,
    /// The line in that file, from 1, or 0 if the place is unknown.
    pub line: u32,
    /// The text. A GPU does not format, so there it is present only when it is a literal.
    pub message: Option<String>,
    /// The name of the kernel's function.
    pub kernel: String,
    /// The position `[x, y, z]` of the invocation (the thread) that panicked. For a kernel of teams (thread blocks), `x` is the
    /// team's number. A GPU does not know it inside a function that recurses or is called through a pointer. Nor does it in a
    /// large launch of a kernel that would be slowed by it, unless the environment has `GPU_LAYOUT_PANIC_DETAILS=1`.
    pub invocation: Option<[usize; 3]>,
    /// The index and the extent, if a bounds check failed. They are boxed to keep every `Result` small.
    pub(crate) bounds: Option<Box<OutOfBounds>>,
}

impl PartialEq for KernelPanic {
    fn eq(&self, other: &Self) -> bool {
        (&self.file, self.line, &self.message) == (&other.file, other.line, &other.message)
    }
}

impl Eq for KernelPanic {}

/// The numbers of a failed bounds check. Only the first `rank` of each array count.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OutOfBounds {
    pub rank: usize,
    pub index: [usize; 3],
    pub extent: [usize; 3],
}

impl OutOfBounds {
    pub const MESSAGE: &str = "index out of bounds";
}

impl fmt::Display for OutOfBounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.extent[..self.rank], &self.index[..self.rank]) {
            ([len], [index]) => write!(f, "the len is {len} but the index is {index}"),
            (extent, index) => write!(f, "the shape is {extent:?} but the index is {index:?}"),
        }
    }
}

impl fmt::Display for KernelPanic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => f.write_str(
                "a kernel panicked (the place is unknown, since the program's panic hook does not call the one \
                 that it took)",
            )?,
            line => write!(f, "a kernel panicked at {}:{line}", self.file)?,
        }
        self.message.iter().try_for_each(|message| write!(f, ": {message}"))?;
        self.bounds.iter().try_for_each(|bounds| write!(f, ": {bounds}"))?;
        match self.invocation {
            Some([x, 0, 0]) => write!(f, " (in invocation {x} of `{}`)", self.kernel),
            Some([x, y, 0]) => write!(f, " (in invocation [{x}, {y}] of `{}`)", self.kernel),
            Some(position) => write!(f, " (in invocation {position:?} of `{}`)", self.kernel),
            None => write!(f, " (in `{}`; {DETAILS_VARIABLE}=1 may tell more)", self.kernel),
        }
    }
}
