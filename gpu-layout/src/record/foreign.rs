//! Layouts for the types of `glam` and `half`. A vector's or a matrix's fields are numbered.

#[cfg(feature = "half")]
mod half_types {
    use crate::record::{Scalar, builtin::scalars};
    use half::{bf16, f16};

    scalars!(f16, bf16);
}

#[cfg(feature = "glam")]
mod glam_types {
    use crate::record::{
        GpuLayout, Split,
        builtin::{array_layout, element, visit_elements},
        leaf::{Cursor, Visitor},
        shape::Shape,
    };
    use glam::*;

    macro_rules! arrays {
        ($($type:ty = [$element:ty; $len:literal],)*) => {$(
            const _: () = assert!(size_of::<$type>() == $len * size_of::<$element>());
            array_layout!([] $type = [$element; $len]);
        )*};
    }

    arrays! {
        Vec2 = [f32; 2], Vec3 = [f32; 3], Vec4 = [f32; 4], Quat = [f32; 4],
        DVec2 = [f64; 2], DVec3 = [f64; 3], DVec4 = [f64; 4], DQuat = [f64; 4],
        IVec2 = [i32; 2], IVec3 = [i32; 3], IVec4 = [i32; 4],
        UVec2 = [u32; 2], UVec3 = [u32; 3], UVec4 = [u32; 4],
        Mat2 = [Vec2; 2], Mat3 = [Vec3; 3], Mat4 = [Vec4; 4],
        DMat2 = [DVec2; 2], DMat3 = [DVec3; 3], DMat4 = [DVec4; 4],
    }
}
