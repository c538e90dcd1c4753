//! Records seen as plain numbers, so that one kernel serves many types.

use super::{GpuSlice, GpuSliceMut};
use crate::{
    GpuLayout, Scalar,
    accumulate::Number,
    record::shape::{Node, Shape},
};
use gpu_layout_runtime::mapping::{Mapping, Offset};

impl<'a, T: GpuLayout> GpuSlice<'a, T> {
    /// Reinterprets the column as numbers of type `B`, with no copy. Returns `None` unless a record is one scalar, or one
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

    /// Reinterprets the records as arrays or vectors of type `U`, with no copy. Returns `None` unless the two types have the
    /// same numbers in the same order, and this layout stores them in the same places.
    ///
    /// ```
    /// use gpu_layout::prelude::*;
    ///
    /// let pairs: GpuVec<(f32, f32)> = GpuVec::from_slice(&Device::best()?, &[(1.0, 2.0)])?;
    /// assert_eq!(pairs.as_slice().cast::<[f32; 2]>().unwrap().to_vec()?, [[1.0, 2.0]]);
    /// assert!(pairs.as_slice().cast::<Whole<[f32; 2]>>().is_none());
    /// # Ok::<(), gpu_layout::Error>(())
    /// ```
    pub fn cast<U: Number>(&self) -> Option<GpuSlice<'a, U>> {
        let mapping = &self.span.window.mapping;
        let [own, other] = [T::SHAPE, U::SHAPE].map(|shape| {
            let mut places = Vec::new();
            list_numbers(shape, Offset::ZERO, None, mapping, &mut places).then_some(places)
        });
        let fits = if mapping.native {
            align_of::<U>() <= align_of::<T>()
        } else {
            mapping.flat || !U::SHAPE.has_groups
        };
        // SAFETY: each scalar of a `U` is where one of its type is stored.
        (own.is_some() && own == other && fits).then(|| unsafe { GpuSlice::new(self.span) })
    }
}

/// Adds each scalar's type, with the start and the width of its column and its place in that. `whole` is the wide column
/// that `at` counts from, if any. Returns false if the record has more than numbers.
fn list_numbers(
    shape: &'static Shape,
    at: Offset,
    whole: Option<[usize; 2]>,
    mapping: &Mapping,
    places: &mut Vec<(&'static str, [usize; 3])>,
) -> bool {
    let column = [mapping.pick(at), mapping.pick(shape.width())];
    match (&shape.node, whole) {
        (_, None) if at.group != 0 && !mapping.native => {
            list_numbers(shape, Offset::bytes(at.inner), Some([at.packed, at.group]), mapping, places)
        }
        (Node::Scalar(name, variants), _) => {
            let ([start, width], within) = whole.map_or((column, 0), |whole| (whole, at.native));
            // With one lane, columns are only places in a struct.
            places.push((
                name,
                if mapping.native && mapping.lanes == 1 {
                    [start + within, 0, 0]
                } else {
                    [start, width, within]
                },
            ));
            variants.is_empty()
        }
        (Node::Whole(inner), None) => list_numbers(inner, Offset::ZERO, Some(column), mapping, places),
        (Node::Whole(inner), _) => list_numbers(inner, at, whole, mapping, places),
        _ => {
            let mut are_numbers = !shape.coded;
            shape.for_each_part(|_, offset, part| {
                are_numbers &= list_numbers(part, at.plus(offset), whole, mapping, places)
            });
            are_numbers
        }
    }
}

impl<T: GpuLayout> GpuSliceMut<'_, T> {
    /// Reinterprets the column as numbers of type `B` to write, with no copy. Returns `None` unless a record is one scalar,
    /// or one fieldless enum, of that size. [`GpuSlice::as_bits`] has an example.
    ///
    /// # Safety
    ///
    /// Whatever is written must have the bits of a valid `T`.
    pub unsafe fn as_bits_mut<B: Scalar + Number>(&mut self) -> Option<GpuSliceMut<'_, B>> {
        // SAFETY: the caller's promise, and `self` is unusable while the result lives.
        self.as_slice().as_bits::<B>().map(|bits| unsafe { GpuSliceMut::new(bits.span) })
    }
}
