//! Floating-point operations, from `std`.

macro_rules! exact {
    ($($type:ident)*) => {$(
        pub mod $type {
            exact!(@ $type: sqrt(x) mul_add(x, y, z) floor(x) ceil(x) trunc(x) round(x) round_ties_even(x) fract(x) recip(x));

            pub use self::{recip as recip_fast, recip as recip_normal};
        }
    )*};
    (@ $type:ident: $($name:ident($($argument:ident),*))*) => {$(
        #[inline(always)]
        pub fn $name($($argument: $type),*) -> $type {
            <$type>::$name($($argument),*)
        }
    )*};
}

exact!(f32 f64);

pub mod approximate {
    #[inline(always)]
    pub fn none(_: f32) -> Option<f32> {
        None
    }

    pub use self::{none as cos, none as exp, none as ln, none as rsqrt, none as sin, none as sqrt};
}
