//! Records that are awkward in different ways.

use gpu_layout::prelude::*;
use upstream::{Complex, Span};

#[derive(Clone, Copy, Debug, Default, PartialEq, GpuLayout)]
pub struct Particle {
    pub pos: [f32; 3],
    pub vel: [f32; 3],
    pub force: [f32; 3],
    pub mass: f32,
    pub charge: f32,
    pub id: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, GpuLayout)]
#[repr(C)]
pub struct Padded {
    pub a: u8,
    pub b: f64,
    pub c: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
#[repr(i16)]
pub enum Phase {
    Solid = -7,
    Liquid = 300,
    Gas,
}

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub enum Only {
    One,
}

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Unit;

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Pair<A, B = u8>(pub A, pub B);

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Matrix<T, const N: usize>
where
    T: Copy,
{
    pub cells: [[T; N]; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
#[repr(align(64))]
pub struct Aligned {
    pub flag: bool,
    pub value: f32,
}

gpu_layout::foreign_layout! {
    pub struct Amplitude(Complex<f32>) as AmplitudeFields { re: f32, im: f32 }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Underived {
    pub small: i8,
    pub large: i128,
}

gpu_layout::impl_layout! {
    pub struct Underived as UnderivedFields { pub small: i8, pub large: i128 }
}

/// Some of everything.
#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Zoo {
    pub phase: Phase,
    pub nothing: (Unit, Only, [u64; 0], ()),
    pub span: Span<f64>,
    pub matrix: Matrix<i16, 3>,
    pub pair: Pair<(char, usize)>,
    pub aligned: Aligned,
    pub underived: Underived,
    #[gpu_layout(with = Amplitude)]
    pub amplitude: Complex<f32>,
    pub turn: glam::Quat,
    pub place: glam::DVec3,
    pub small: half::f16,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, GpuLayout)]
pub struct Wide {
    #[gpu_layout(whole)]
    pub pos: [f32; 3],
    #[gpu_layout(whole)]
    pub odd: [u8; 3],
    #[gpu_layout(whole)]
    pub padded: Padded,
    pub id: u16,
}

/// More columns than one launch of the copy kernel takes, and than arrays are unrolled for.
#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Long(pub [u32; 200], pub u8);

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct SixtyFour {
    pub fields: [[f32; 8]; 8],
}

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Flagged {
    pub alive: bool,
    pub phase: Phase,
    pub age: u8,
    pub mass: f32,
}

/// Names that generated code might have wanted for itself.
pub mod clashing {
    pub struct Result;

    #[derive(Clone, Copy, Debug, PartialEq, gpu_layout::GpuLayout)]
    pub struct View {
        pub len: u32,
        pub index: u8,
        pub ptr: u64,
        pub r#type: i16,
        pub visitor: f32,
        pub offsets: u8,
    }

    #[gpu_layout::kernel]
    pub fn r#move(call: &mut View, item0: View, r#in: u32) {
        call.len += item0.len + r#in;
    }
}
