//! Exchange with `ndarray`, whose axes are in the opposite order: its `[row, column]` is our `[x, y]` reversed.

use super::{GpuArray, GpuSlice};
use crate::{Device, GpuLayout, Result};
use ndarray::{Array, ArrayView, Dim};

macro_rules! exchange {
    ($($rank:literal)*) => {$(
        impl<T: GpuLayout> GpuArray<T, [usize; $rank]> {
            /// Uploads an `ndarray` view with any strides. Its last axis becomes `x`.
            pub fn from_ndarray(device: &Device, array: ArrayView<T, Dim<[usize; $rank]>>) -> Result<Self> {
                let extent = std::array::from_fn(|axis| array.shape()[$rank - 1 - axis]);
                Self::from_slice(device, extent, array.as_standard_layout().as_slice().expect("the layout is standard"))
            }
        }

        impl<T: GpuLayout> GpuSlice<'_, T, [usize; $rank]> {
            /// Downloads into an `ndarray` array, whose last axis is `x`.
            pub fn to_ndarray(&self) -> Result<Array<T, Dim<[usize; $rank]>>> {
                let mut shape = self.extent();
                shape.reverse();
                Array::from_shape_vec(shape, self.to_vec()?).map_err(|error| crate::Error::Invalid(error.to_string()))
            }
        }
    )*};
}

exchange!(2 3);
