//! Adding records from inside a kernel.

use super::{AtomicView, ViewMut, Window};
use crate::GpuLayout;
use core::{fmt, marker::PhantomData};

/// A kernel parameter through which every invocation may add records. The caller passes an
/// [`Append`](crate::Append). The order in which they arrive varies from run to run.
///
/// ```
/// use gpu_layout::{Append, prelude::*};
///
/// #[kernel]
/// fn keep_odd(value: &u32, odd: Appender<u32>) {
///     if value % 2 == 1 {
///         odd.push(*value);
///     }
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let device = Device::cpu();
/// let values: GpuVec<u32> = GpuVec::from_slice(&device, &[4, 7, 8])?;
/// let mut room = values.try_clone()?;
/// let mut len: GpuVec<u64> = GpuVec::filled(&device, 1, 0)?;
/// keep_odd(&values, Append::new(&mut room, &mut len)?)?;
/// assert_eq!((len.get(0)?, room.get(0)?), (1, 7));
/// # Ok(()) }
/// ```
pub struct Appender<'a, T> {
    room: Window,
    len: AtomicView<'a, u64>,
    records: crate::Borrowing<'a, T>,
}

impl<T: GpuLayout> Appender<'_, T> {
    /// The launch must have both windows to itself: room for records of type `T`, and one `u64`.
    #[inline(always)]
    pub(crate) const unsafe fn new(room: Window, len: Window) -> Self {
        // SAFETY: the caller's promise.
        Self { room, len: unsafe { AtomicView::new(len) }, records: PhantomData }
    }

    /// Adds a record, and says whether there was room. The length counts it either way, so the host learns
    /// the capacity needed.
    #[inline(always)]
    #[doc(alias("add", "push_back"))]
    pub fn push(&self, record: T) -> bool {
        let place = self.len.fetch_add(0, 1);
        let fits = place < self.room.region.count() as u64;
        if fits {
            // SAFETY: the launch borrows the room exclusively, and the length gives each place out once,
            // since no launch can count through all of 2^64.
            unsafe { ViewMut::<T>::new(self.room).set_unchecked(place as usize, record) };
        }
        fits
    }
}

impl<T> Clone for Appender<'_, T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Appender<'_, T> {}

impl<T> fmt::Debug for Appender<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Appender with room for {}", self.room.region.count())
    }
}
