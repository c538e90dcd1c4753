//! A column of scalars seen as plain numbers, so that one kernel serves all scalars of a size.

use super::{GpuSlice, GpuSliceMut};
use crate::{GpuLayout, Scalar, accumulate::Number, record::shape::Node};

impl<'a, T: GpuLayout> GpuSlice<'a, T> {
    /// The same column as numbers of type `B`, with no copy. It is `None` unless a record is one scalar, or one
    /// fieldless enum, of that size.
    ///
    /// ```
    /// use gpu_layout::prelude::*;
    ///
    /// let floats: GpuVec<f32> = GpuVec::from_slice(&Device::best()?, &[1.0])?;
    /// assert_eq!(floats.as_slice().as_bits::<u32>().unwrap().to_vec()?, [1.0_f32.to_bits()]);
    /// assert!(floats.as_slice().as_bits::<u64>().is_none());
    /// # Ok::<(), gpu_layout::Error>(())
    /// ```
    pub fn as_bits<B: Scalar + Number>(&self) -> Option<GpuSlice<'a, B>> {
        let fits = matches!(T::SHAPE.node, Node::Scalar(..)) && size_of::<T>() == size_of::<B>();
        // SAFETY: scalars of one size lie alike in every layout, and any bits are a number.
        fits.then(|| unsafe { GpuSlice::new(self.span) })
    }
}

impl<T: GpuLayout> GpuSliceMut<'_, T> {
    /// The same column as numbers of type `B`, to write. It is `None` where [`GpuSlice::as_bits`] is.
    ///
    /// # Safety
    ///
    /// Whatever is written must have the bits of a valid `T`.
    pub unsafe fn as_bits_mut<B: Scalar + Number>(&mut self) -> Option<GpuSliceMut<'_, B>> {
        // SAFETY: the caller's promise, and `self` is unusable while the result lives.
        self.as_slice().as_bits::<B>().map(|bits| unsafe { GpuSliceMut::new(bits.span) })
    }
}
