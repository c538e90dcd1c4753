//! Kernels in the Rust that people write without thinking of a GPU.

use glam::{Mat4, Quat, Vec4};
use gpu_layout::{kernel_println, prelude::*};
use num_complex::Complex;
use std::cmp::Ordering;

/// What the comparisons that compile to `memcmp` give.
pub fn comparisons((a, b): &([usize; 3], [usize; 3]), (c, d): &([u32; 5], [u32; 5])) -> [i8; 5] {
    let words = ["", "north", "northern", "northerly", "south"];
    let (first, second) = (words[a[2] % 5], words[b[2] % 5]);
    let bytes = |numbers: &[u32; 5]| numbers.map(|number| number as u8);
    let order = |order: Ordering| order as i8;
    [
        (a == b).into(),
        (c == d).into(),
        (first == second).into(),
        order(first.cmp(second)),
        order(bytes(c).cmp(&bytes(d))),
    ]
}

#[kernel]
pub fn compare(out: &mut [i8; 5], long: &([usize; 3], [usize; 3]), short: &([u32; 5], [u32; 5])) {
    *out = comparisons(long, short);
}

#[kernel]
pub fn debug_print(p: &crate::records::Flagged) {
    kernel_println!("{p:?}");
}

pub const METHODS: usize = 29;

macro_rules! float_methods {
    ($($function:ident, $kernel:ident: $type:ty;)*) => {$(
        /// Every method of `std` that is not exact, of numbers between 0 and 1.
        pub fn $function([x, y]: [$type; 2]) -> [$type; METHODS] {
            let z = 1.0 + x;
            [
                x.sin(), x.cos(), x.tan(), x.sin_cos().0, x.sin_cos().1, x.asin(), x.acos(), x.atan(), x.atan2(y),
                x.sinh(), x.cosh(), x.tanh(), x.asinh(), (1.0 + z).acosh(), (0.9 * x).atanh(), x.exp(), x.exp2(),
                x.exp_m1(), x.ln(), x.ln_1p(), x.log2(), x.log10(), z.log(2.0 + y), x.powf(y), x.powi(2), x.powi(-3),
                z.powi((y * 8.0) as i32), x.cbrt(), x.hypot(y),
            ]
        }

        #[kernel]
        pub fn $kernel(out: &mut [$type; METHODS], input: &[$type; 2]) {
            *out = $function(*input);
        }
    )*};
}

float_methods! {
    single_methods, call_single_methods: f32;
    double_methods, call_double_methods: f64;
}

/// What other crates compute by other instructions on the host: `glam` with SSE2, and `num-complex` with the C library.
pub fn foreign_results(values: [f32; 4]) -> [f32; 4] {
    let (vector, turn) = (Vec4::from_array(values), Quat::from_array(values));
    let matrix = Mat4::from_cols(
        vector + 4.0 * Vec4::X,
        vector + 4.0 * Vec4::Y,
        vector + 4.0 * Vec4::Z,
        vector + 4.0 * Vec4::W,
    );
    [
        (turn * turn).x,
        vector.dot(vector),
        matrix.inverse().x_axis.x,
        Complex::new(values[0], values[1]).norm(),
    ]
}

#[kernel]
pub fn call_foreign(values: &mut [f32; 4]) {
    *values = foreign_results(*values);
}

/// The sign of a computed NaN differs between the devices, so this gives a number in its place.
#[kernel]
pub fn root_or_infinity(x: &mut f32) {
    let root = x.sqrt();
    *x = if root.is_nan() { f32::INFINITY } else { root };
}

#[kernel]
pub fn change_signs(narrow: &mut [f32; 2], wide: &mut [f64; 2]) {
    (*narrow, *wide) = ([-narrow[0], narrow[1].abs()], [-wide[0], wide[1].abs()]);
}

/// Records whose names are those of types that cannot be stored.
pub mod namesakes {
    use gpu_layout::prelude::*;

    #[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
    pub struct Vec(pub [f32; 2]);

    #[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
    pub struct String(pub f32);

    #[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
    pub struct Option {
        pub strike: f32,
        pub payoff: Vec,
    }

    #[kernel]
    pub fn price(option: &mut Option, spot: String) {
        option.payoff = Vec([spot.0 - option.strike, option.strike - spot.0]);
    }
}
