//! The host's end of an accumulator.

use super::{GpuVec, span::Span};
use crate::{
    Device, GpuLayout, Result,
    accumulate::{Add, Operator, pairwise, rounds::TOTAL_LEN},
    memory::{MemoryResource, StreamOrdered},
};
use gpu_layout_runtime::buffer::Buffer;
use std::{fmt, marker::PhantomData};

/// Receives what a launch adds to an [`Accumulator`](crate::accumulate::Accumulator): by default, a
/// [`Sum`](crate::Sum).
///
/// [`get`](Self::get) brings its value to the host. A later kernel reads the same value with no wait, as a `#[total]`
/// parameter, which names the operator unless that is `Add`. It takes the `Total` by `&mut`, to finish the sum in it.
///
/// ```
/// use gpu_layout::{accumulate::Greatest, prelude::*};
///
/// #[kernel]
/// fn measure(x: &f32, largest: Max<f32>) {
///     largest.add(x.abs());
/// }
///
/// #[kernel]
/// fn normalise(x: &mut f32, #[total(Greatest)] largest: f32) {
///     *x /= largest;
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let device = Device::cpu();
/// let (mut xs, mut largest) = (GpuVec::<f32>::from_slice(&device, &[1.0, -4.0])?, Total::new(&device)?);
/// measure(&xs, &mut largest)?;
/// normalise(&mut xs, &mut largest)?;
/// assert_eq!(xs.to_vec()?, [0.25, -1.0]);
/// # Ok(()) }
/// ```
pub struct Total<T, Op = Add> {
    pub(crate) groups: GpuVec<T>,
    /// How many groups the last launch had.
    used: usize,
    operator: PhantomData<fn() -> Op>,
}

impl<T: GpuLayout, Op: Operator<T>> Total<T, Op> {
    /// Makes a total of no values, which is the operator's identity.
    pub fn new(device: &Device) -> Result<Self> {
        Self::new_in(device, StreamOrdered)
    }

    /// Makes a total of no values, whose memory comes from `allocator`.
    pub fn new_in(device: &Device, allocator: impl MemoryResource) -> Result<Self> {
        let mut groups = GpuVec::new_in(device, allocator)?;
        groups.resize_for_overwrite(TOTAL_LEN, Op::IDENTITY)?;
        Ok(Self { groups, used: 0, operator: PhantomData })
    }

    /// Waits for the device, and returns the total of the last launch.
    pub fn get(&self) -> Result<T> {
        let mut groups = self.groups.slice(..self.used)?.to_vec()?;
        Ok(if groups.is_empty() { Op::IDENTITY } else { pairwise(&mut groups, Op::combine) })
    }

    /// Makes this the total, as if a launch had left it. A resumed run uses that for a total which one step hands to the next.
    pub fn set(&mut self, total: T) -> Result<()> {
        self.groups.set(0, total)?;
        self.parts().1.set(1);
        Ok(())
    }

    /// For a launch: a record for each group, and where to note how many of them it fills.
    pub(crate) fn parts(&mut self) -> (Span<'_>, GroupCount<'_>) {
        let span = self.groups.as_slice().span;
        (span, GroupCount { before: self.used, used: &mut self.used, buffer: span.buffer })
    }
}

/// Where a launch notes how many groups it has.
pub(crate) struct GroupCount<'a> {
    used: &'a mut usize,
    before: usize,
    buffer: &'a Buffer,
}

impl GroupCount<'_> {
    pub fn get(&self) -> usize {
        *self.used
    }

    /// Restores the earlier count, after a launch that did not happen.
    pub fn restore(&mut self) {
        self.set(self.before);
    }

    pub fn set(&mut self, groups: usize) {
        if std::mem::replace(self.used, groups) != groups {
            self.buffer.note_resize();
        }
    }
}

impl<T: GpuLayout, Op> fmt::Debug for Total<T, Op> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Total of {} on {}", std::any::type_name::<T>(), self.groups.device())
    }
}
