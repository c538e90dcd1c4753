//! Ways to move records of any type that need no kernel compiled for it. `gpu-layout-kernels` has checked
//! algorithms on top of these.

use super::{
    GpuSlice, GpuSliceMut, Records,
    span::{Moved, side},
};
use crate::{Error, GpuLayout, Result, Scalar, accumulate::Number, record::shape::Node};

impl<'a, T: GpuLayout> GpuSlice<'a, T> {
    /// The same column as numbers of type `B`, if a record is one scalar of that size.
    #[doc(hidden)]
    pub fn as_bits<B: Scalar + Number>(&self) -> Option<GpuSlice<'a, B>> {
        let fits = matches!(T::SHAPE.node, Node::Scalar(..)) && size_of::<T>() == size_of::<B>();
        // SAFETY: scalars of one size lie alike in every layout, and any bits are a number.
        fits.then(|| unsafe { GpuSlice::new(self.span) })
    }
}

impl<T: GpuLayout> GpuSliceMut<'_, T> {
    /// As [`GpuSlice::as_bits`], to write.
    ///
    /// # Safety
    ///
    /// Whatever is written must have the bits of a valid `T`.
    #[doc(hidden)]
    pub unsafe fn as_bits_mut<B: Scalar + Number>(&mut self) -> Option<GpuSliceMut<'_, B>> {
        // SAFETY: the caller's promise, and `self` is unusable while the result lives.
        self.as_slice().as_bits::<B>().map(|bits| unsafe { GpuSliceMut::new(bits.span) })
    }

    /// Sets record `i` to `source[indices[i]]`, moving each column once. An index past the end gives the last
    /// record of `source`. The indices must be a plain column, as long as this slice.
    ///
    /// While the stream holds a panic, the indices are taken to be 0, 1, 2 and so on. So records are not lost
    /// for want of the kernel that was to write them.
    #[doc(hidden)]
    pub fn gather_clamped(
        &mut self,
        source: impl Records<Item = T, Index = usize>,
        indices: impl Records<Item = u32, Index = usize>,
    ) -> Result<()> {
        let (source, indices) = (source.into_slice(), indices.into_slice());
        let order = order("gather", indices, self.as_slice(), source)?;
        let transfer = Moved::all::<T>().to(self.span.window, side(source.span.window).ordered(order));
        let accesses = [source.span.access(false), indices.span.access(false), self.span.access(true)];
        // SAFETY: there is an index for each record, the transfer clamps it, and this slice is exclusive.
        unsafe { transfer.copy(&self.span.stream(), &accesses) }
    }

    /// Sets record `indices[i]` to `source[i]`, moving each column once. An index past the end is passed over.
    /// The indices must be a plain column, as long as `source`. While the stream holds a panic, nothing moves.
    ///
    /// # Safety
    ///
    /// No index within range may be repeated.
    #[doc(hidden)]
    pub unsafe fn scatter_unchecked(
        &mut self,
        source: impl Records<Item = T, Index = usize>,
        indices: impl Records<Item = u32, Index = usize>,
    ) -> Result<()> {
        let (source, indices) = (source.into_slice(), indices.into_slice());
        let order = order("scatter", indices, source, self.as_slice())?;
        let mut transfer = Moved::all::<T>().to(self.span.window, side(source.span.window));
        (transfer.target, transfer.count) = (transfer.target.ordered(order), source.len());
        let accesses = [source.span.access(false), indices.span.access(false), self.span.access(true)];
        // SAFETY: there is an index for each record, the transfer checks its range, this slice is exclusive,
        // and by the caller's promise no record is written twice.
        unsafe { transfer.copy(&self.span.stream(), &accesses) }
    }
}

/// The address of indices that name a record of `named` for each of `each`.
fn order<T: GpuLayout>(
    verb: &str,
    indices: GpuSlice<u32>,
    each: GpuSlice<T>,
    named: GpuSlice<T>,
) -> Result<*const u32> {
    let what = format_args!("the arguments of a {verb}");
    each.device().expect_same(named.device(), what)?;
    each.device().expect_same(indices.device(), what)?;
    if indices.len() != each.len() {
        let (records, indices) = (each.len(), indices.len());
        return Err(Error::LengthMismatch(format!("cannot {verb} {records} records by {indices} indices")));
    } else if named.is_empty() && !each.is_empty() {
        return Err(Error::OutOfRange(format!("an index of a {verb} is out of range for 0 records")));
    }
    let strided =
        || Error::Invalid(format!("the indices of a {verb} must be a plain column; store them as `Soa`"));
    Ok(indices.as_device_ptr().ok_or_else(strided)?.as_raw())
}
