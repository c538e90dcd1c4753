//! The types of `nalgebra` whose sizes are constants.

use crate::record::{
    GpuLayout, Split,
    leaf::{Cursor, Visitor},
    shape::Shape,
};
use nalgebra::{
    ArrayStorage, Isometry, Point, Quaternion, Rotation, SMatrix, SVector, Scalar, Translation, Unit,
};

/// Stores each type as the one that it wraps.
macro_rules! wrappers {
    ($([$($generics:tt)*] $type:ty = $inner:ty $(where $bounded:ty)?;)*) => {$(
        // SAFETY: it holds the inner type and nothing else, as its size confirms, and any such value is valid.
        unsafe impl<$($generics)*> GpuLayout for $type where $($bounded: GpuLayout)? {
            type Fields<V: Split> = <$inner as GpuLayout>::Fields<V>;

            const SHAPE: &'static Shape = {
                assert!(size_of::<Self>() == size_of::<$inner>() && align_of::<Self>() == align_of::<$inner>());
                <$inner>::SHAPE
            };

            #[inline(always)]
            unsafe fn visit(visitor: &mut impl Visitor, at: Cursor) {
                // SAFETY: the caller's promise.
                unsafe { <$inner>::visit(visitor, at) }
            }

            #[inline(always)]
            unsafe fn split<V: Split>(parent: &V) -> Self::Fields<V> {
                // SAFETY: the caller's promise.
                unsafe { <$inner>::split(parent) }
            }
        }
    )*};
}

wrappers! {
    [T: GpuLayout, const D: usize] SVector<T, D> = [T; D];
    [T: GpuLayout + Scalar, const D: usize] Point<T, D> = [T; D];
    [T: GpuLayout, const D: usize] Translation<T, D> = [T; D];
    [T: GpuLayout] Quaternion<T> = [T; 4];
    [T: GpuLayout] Unit<T> = T;
    [T: GpuLayout, const D: usize] Rotation<T, D> = SMatrix<T, D, D> where SMatrix<T, D, D>;
}

// One column is a vector, so the number of columns cannot be generic.
macro_rules! matrices {
    ($($columns:literal)*) => {
        wrappers!($([T: GpuLayout, const D: usize] SMatrix<T, D, $columns> = [SVector<T, D>; $columns];)*);
    };
}

matrices!(2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);

crate::__struct_layout! {
    named [] [pub] IsometryFields for Isometry<T, R, D>, Self,
    [T: GpuLayout + Scalar, R: GpuLayout, const D: usize,] [T, R, D,] [] []
    [pub] rotation: R => R, []
    [pub] translation: Translation<T, D> => Translation<T, D>, []
}

crate::__vector! {
    [T: GpuLayout, const D: usize,] SVector<T, D>, [] [T; D],
    |vector| vector.data.0[0], |array| Self::from_array_storage(ArrayStorage([array]))
}

crate::__vector! {
    [T: GpuLayout + Scalar, const D: usize,] Point<T, D>, [] SVector<T, D>, |point| point.coords, |coords| Self { coords }
}
