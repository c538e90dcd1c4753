//! Copies by index, for records of any type. The library's own copy kernel does them, so they need none compiled for
//! the type. `gpu-layout-kernels` adds the checks that make a bad index an error.

use super::{
    GpuSlice, GpuSliceMut, Records,
    span::{Moved, Span, side},
};
use crate::{Error, GpuLayout, Result, record::shape::Shape};

impl<T: GpuLayout> GpuSliceMut<'_, T> {
    /// Sets record `i` to `source[indices[i]]`, moving each column once. An index past the end gives the last
    /// record of `source`. It does not wait for the device.
    ///
    /// While the stream holds a kernel's panic, the indices are taken to be 0, 1, 2 and so on. So records are not
    /// lost because the kernel that was to write the indices was skipped.
    ///
    /// ```
    /// use gpu_layout::prelude::*;
    ///
    /// let device = Device::best()?;
    /// let letters: GpuVec<char> = GpuVec::from_slice(&device, &['a', 'b', 'c'])?;
    /// let indices: GpuVec<u32> = GpuVec::from_slice(&device, &[1, 0, 99])?;
    /// let mut picked = letters.try_clone()?;
    /// picked.as_mut_slice().gather_clamped(&letters, &indices)?;
    /// assert_eq!(picked.to_vec()?, ['b', 'a', 'c']);
    /// # Ok::<(), gpu_layout::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Unless the indices are a plain column, as in `Soa`, and as many as this slice has records.
    pub fn gather_clamped(
        &mut self,
        source: impl Records<Item = T, Index = usize>,
        indices: impl Records<Item = u32, Index = usize>,
    ) -> Result<()> {
        // SAFETY: both hold records of this type, and this slice is exclusive.
        unsafe { self.span.gather(source.into_slice().span, indices.into_slice(), T::SHAPE) }
    }

    /// Sets record `indices[i]` to `source[i]`, moving each column once. An index past the end is passed over.
    /// The indices must be a plain column, as long as `source`. While the stream holds a panic, nothing moves.
    ///
    /// ```
    /// use gpu_layout::prelude::*;
    ///
    /// let device = Device::best()?;
    /// let letters: GpuVec<char> = GpuVec::from_slice(&device, &['a', 'b'])?;
    /// let indices: GpuVec<u32> = GpuVec::from_slice(&device, &[2, 0])?;
    /// let mut out: GpuVec<char> = GpuVec::filled(&device, 3, '-')?;
    /// // SAFETY: no index is repeated.
    /// unsafe { out.as_mut_slice().scatter_unchecked(&letters, &indices)? };
    /// assert_eq!(out.to_vec()?, ['b', '-', 'a']);
    /// # Ok::<(), gpu_layout::Error>(())
    /// ```
    ///
    /// # Safety
    ///
    /// No index within range may be repeated.
    pub unsafe fn scatter_unchecked(
        &mut self,
        source: impl Records<Item = T, Index = usize>,
        indices: impl Records<Item = u32, Index = usize>,
    ) -> Result<()> {
        // SAFETY: both hold records of this type, this slice is exclusive, and the caller has promised the rest.
        unsafe { self.span.scatter(source.into_slice().span, indices.into_slice(), T::SHAPE) }
    }
}

impl Span<'_> {
    /// Both spans must be for records of this shape, and nothing else may use this one.
    pub(super) unsafe fn gather(self, source: Span, indices: GpuSlice<u32>, shape: &Shape) -> Result<()> {
        let order = order("gather", indices, self, source)?;
        let transfer = Moved::of(shape).to(self.window, side(source.window).ordered(order));
        let accesses = [source.access(false), indices.span.access(false), self.access(true)];
        // SAFETY: the caller's promise. There is an index for each record, and the transfer clamps it.
        unsafe { transfer.copy(&self.stream(), &accesses) }
    }

    /// The conditions of `gather` must hold, and no index within range may be repeated.
    unsafe fn scatter(self, source: Span, indices: GpuSlice<u32>, shape: &Shape) -> Result<()> {
        let order = order("scatter", indices, source, self)?;
        let mut transfer = Moved::of(shape).to(self.window, side(source.window));
        (transfer.target, transfer.count) = (transfer.target.ordered(order), source.len());
        let accesses = [source.access(false), indices.span.access(false), self.access(true)];
        // SAFETY: the caller's promise. There is an index for each record, and the transfer checks its range.
        unsafe { transfer.copy(&self.stream(), &accesses) }
    }
}

/// The address of indices that name a record of `named` for each of `each`.
fn order(verb: &str, indices: GpuSlice<u32>, each: Span, named: Span) -> Result<*const u32> {
    let what = format_args!("the arguments of a {verb}");
    each.buffer.device().expect_same(named.buffer.device(), what)?;
    each.buffer.device().expect_same(indices.device(), what)?;
    if indices.len() != each.len() {
        let (records, indices) = (each.len(), indices.len());
        return Err(Error::LengthMismatch(format!("cannot {verb} {records} records by {indices} indices")));
    } else if named.len() == 0 && each.len() != 0 {
        return Err(Error::OutOfRange(format!("an index of a {verb} is out of range for 0 records")));
    }
    let strided =
        || Error::Invalid(format!("the indices of a {verb} must be a plain column; store them as `Soa`"));
    Ok(indices.as_device_ptr().ok_or_else(strided)?.as_raw())
}
