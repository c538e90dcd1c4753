//! The CPU has no approximations that are worth their other bits.

macro_rules! reciprocals {
    ($($type:ident)*) => {$(
        pub mod $type {
            #[inline(always)]
            pub fn recip_normal(x: $type) -> $type {
                x.recip()
            }

            pub use self::recip_normal as recip_fast;
        }
    )*};
}

reciprocals!(f32 f64);

pub mod approximate {
    #[inline(always)]
    pub fn none(_: f32) -> Option<f32> {
        None
    }

    #[inline(always)]
    pub fn is_wanted() -> bool {
        false
    }

    pub use self::{none as cos, none as exp, none as ln, none as rsqrt, none as sin, none as sqrt};
}
