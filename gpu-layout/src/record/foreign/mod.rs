//! Layouts for the types of other crates, each behind the feature of its name. The fields of a vector or a matrix are
//! numbered, and those of a matrix are its columns.

#[cfg(feature = "glam")]
mod glam;
#[cfg(feature = "nalgebra")]
mod nalgebra;

#[cfg(feature = "half")]
mod half {
    use crate::record::{Scalar, builtin::scalars};
    use half::{bf16, f16};

    scalars!(f16, bf16);
}

#[cfg(feature = "num-complex")]
mod complex {
    use crate::GpuLayout;
    use num_complex::Complex;

    crate::__struct_layout! {
        named [] [pub] ComplexFields for Complex<T>, Self, [T: GpuLayout,] [T,] [] []
        [pub] re: T => T, []
        [pub] im: T => T, []
    }

    crate::__vector! {
        [T: GpuLayout,] Complex<T>, [] [T; 2], |z| [z.re, z.im], |[re, im]| Self { re, im }
    }
}
