//! The types of `glam`. The unused lane of a `Vec3A` has no column.

use crate::record::{
    GpuLayout, Split,
    builtin::{array_layout, element, visit_elements},
    leaf::{Cursor, Visitor},
    shape::Shape,
};
use glam::*;

macro_rules! arrays {
    ($($type:ty = [$element:ty; $len:literal],)*) => {$(
        const _: () = assert!(size_of::<$type>() == ($len * size_of::<$element>()).next_multiple_of(align_of::<$type>()));
        array_layout!([] $type = [$element; $len]);
    )*};
}

macro_rules! vectors {
    ($($type:ty = [$element:ty; $len:literal],)*) => {$(
        arrays!($type = [$element; $len],);
        crate::__vector!([] $type, [] [$element; $len], |vector| vector.to_array(), |array| Self::from_array(array));
    )*};
}

macro_rules! transforms {
    ($($type:ident as $views:ident { $matrix:ident: $linear:ty, translation: $shift:ty })*) => {$(
        crate::impl_layout!(pub struct $type as $views { pub $matrix: $linear, pub translation: $shift });
    )*};
}

vectors! {
    Vec2 = [f32; 2], Vec3 = [f32; 3], Vec3A = [f32; 3], Vec4 = [f32; 4],
    DVec2 = [f64; 2], DVec3 = [f64; 3], DVec4 = [f64; 4],
    IVec2 = [i32; 2], IVec3 = [i32; 3], IVec4 = [i32; 4],
    UVec2 = [u32; 2], UVec3 = [u32; 3], UVec4 = [u32; 4],
}

arrays! {
    Quat = [f32; 4], Mat2 = [Vec2; 2], Mat3 = [Vec3; 3], Mat3A = [Vec3A; 3], Mat4 = [Vec4; 4],
    DQuat = [f64; 4], DMat2 = [DVec2; 2], DMat3 = [DVec3; 3], DMat4 = [DVec4; 4],
}

transforms! {
    Affine2 as Affine2Fields { matrix2: Mat2, translation: Vec2 }
    Affine3 as Affine3Fields { matrix3: Mat3, translation: Vec3 }
    Affine3A as Affine3AFields { matrix3: Mat3A, translation: Vec3A }
    DAffine2 as DAffine2Fields { matrix2: DMat2, translation: DVec2 }
    DAffine3 as DAffine3Fields { matrix3: DMat3, translation: DVec3 }
}
