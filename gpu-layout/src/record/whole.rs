//! A field kept as one wide column.

use super::{
    GpuLayout, Split, Wraps,
    leaf::{Cursor, Visitor},
    shape::Shape,
};
use core::ops::{Deref, DerefMut};

/// A value that is stored in one piece instead of a column for each scalar.
///
/// Reading it at a random index then costs one memory access: a `Whole<[f32; 3]>` is a single 16-byte load.
/// The column's width is rounded up to a power of two, or to a multiple of 16. A field marked
/// `#[gpu_layout(whole)]` keeps its own type in the struct, and has this one in the views of that field.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let points: GpuVec<Whole<[f32; 3]>> = GpuVec::from_slice(&Device::best()?, &[Whole([1.0, 2.0, 3.0])])?;
/// let columns = points.describe().columns;
/// assert_eq!((columns.len(), columns[0].width), (1, 16));
/// assert_eq!(points.get(0)?[2], 3.0);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Whole<T>(pub T);

// SAFETY: the leaves are those of `T`, at the same offsets.
unsafe impl<T: GpuLayout> GpuLayout for Whole<T> {
    type Fields<V: Split> = ();

    const SHAPE: &'static Shape = &Shape::whole::<T>(T::SHAPE);

    #[inline(always)]
    unsafe fn visit(visitor: &mut impl Visitor, at: Cursor) {
        // SAFETY: the caller's promise.
        unsafe { visitor.whole::<T>(at.inside(at.column::<Self>())) }
    }

    unsafe fn split<V: Split>(_: &V) {}
}

// SAFETY: it is `repr(transparent)`, with a public field.
unsafe impl<T> Wraps<T> for Whole<T> {}

impl<T> Deref for Whole<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Whole<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
