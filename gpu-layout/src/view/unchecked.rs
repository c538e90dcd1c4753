//! Writes at any index, for kernels that can prove what the types cannot.

use super::{AtomicView, Coordinates, View, ViewMut, Window};
use crate::{GpuLayout, PitchedPtrMut, Scalar};
use core::marker::PhantomData;

/// A kernel parameter through which every invocation may read and write any record. The caller passes the
/// container by `&mut`.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// #[kernel]
/// fn reverse(value: &f32, #[index] i: usize, out: UnsafeView<f32>) {
///     // SAFETY: no two invocations have the same index, and `set` checks the bounds.
///     unsafe { out.assume_exclusive() }.set(out.len() - 1 - i, *value);
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let values: GpuVec<f32> = GpuVec::from_slice(&Device::cpu(), &[1.0, 2.0, 3.0])?;
/// let mut out = values.try_clone()?;
/// reverse(&values, &mut out)?;
/// assert_eq!(out.to_vec()?, [3.0, 2.0, 1.0]);
/// # Ok(()) }
/// ```
pub struct UnsafeView<'a, T, I = usize> {
    pub(crate) window: Window,
    pub(super) records: crate::Borrowing<'a, (T, I)>,
}

impl<T, I> UnsafeView<'_, T, I> {
    /// The window must be room for records of type `T` that this processor can reach.
    #[inline(always)]
    pub(crate) const unsafe fn new(window: Window) -> Self {
        Self { window, records: PhantomData }
    }
}

impl<'a, T: GpuLayout, I: Coordinates> UnsafeView<'a, T, I> {
    /// Returns a view of each field.
    #[inline(always)]
    pub fn fields(&self) -> T::Fields<Self> {
        // SAFETY: this is a view of `T`, and all access through the results is unsafe.
        unsafe { T::split(self) }
    }

    /// Returns a [`ViewMut`] of the records, with all its operations, checked and unchecked.
    ///
    /// # Safety
    ///
    /// A record that is written through the result must not be used by another invocation, unless a barrier
    /// lies between. A record that is read must have been initialised.
    #[inline(always)]
    pub unsafe fn assume_exclusive(&self) -> ViewMut<'a, T, I> {
        // SAFETY: the caller's promise stands in for exclusive access.
        unsafe { ViewMut::new(self.window) }
    }

    /// Returns a view that reads the records.
    ///
    /// # Safety
    ///
    /// Nothing may write a record that is read through the result, while the result is in use.
    #[inline(always)]
    pub unsafe fn assume_unwritten(&self) -> View<'a, T, I> {
        // SAFETY: the caller's promise.
        unsafe { View::new(self.window) }
    }

    /// Returns an [`AtomicView`] of the records.
    ///
    /// # Safety
    ///
    /// The records that it reaches must have been initialised, and all other access to them must be atomic too,
    /// unless a barrier lies between. In a kernel with a team, use it only inside a phase.
    #[inline(always)]
    pub unsafe fn assume_atomic(&self) -> AtomicView<'a, T, I> {
        // SAFETY: the caller's promise.
        unsafe { AtomicView::new(self.window) }
    }
}

impl<T: Scalar> UnsafeView<'_, T, [usize; 2]> {
    /// Returns a pointer to the first element with the pitch of the rows, if the layout makes them plain arrays.
    #[inline(always)]
    pub fn as_pitched_ptr(&self) -> Option<PitchedPtrMut<T>> {
        self.window.pitched()
    }
}
