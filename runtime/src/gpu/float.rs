//! Floating-point instructions.

/// The float operations that `core` has only as unstable functions.
macro_rules! exact {
    ($($type:ident)*) => {$(
        pub mod $type {
            exact!(@ $type: sqrt(x) mul_add(x, y, z) floor(x) ceil(x) trunc(x) round_ties_even(x) fract(x));

            /// Written out, since PTX has no instruction for it.
            #[inline(always)]
            pub fn round(x: $type) -> $type {
                let whole = trunc(x);
                if (x - whole).abs() >= 0.5 { whole + $type::copysign(1.0, x) } else { whole }
            }
        }
    )*};
    (@ $type:ident: $($name:ident($($argument:ident),*))*) => {$(
        #[inline(always)]
        pub fn $name($($argument: $type),*) -> $type {
            core::$type::math::$name($($argument),*)
        }
    )*};
}

exact!(f32 f64);

/// The hardware's approximations. As intrinsics, unlike assembly, they leave loops free to be unrolled.
pub mod approximate {
    gpu_layout_abi::llvm_intrinsics! {
        #[link_name = "llvm.nvvm.rcp.approx.ftz.f"]
        pub safe fn recip(x: f32) -> f32;
        #[link_name = "llvm.nvvm.rcp.approx.ftz.d"]
        pub safe fn recip_f64(x: f64) -> f64;
        #[link_name = "llvm.nvvm.rsqrt.approx.ftz.f"]
        pub safe fn rsqrt(x: f32) -> f32;
        #[link_name = "llvm.nvvm.sqrt.approx.ftz.f"]
        pub safe fn sqrt(x: f32) -> f32;
        #[link_name = "llvm.nvvm.ex2.approx.ftz.f"]
        pub safe fn exp2(x: f32) -> f32;
        #[link_name = "llvm.nvvm.lg2.approx.ftz.f"]
        pub safe fn log2(x: f32) -> f32;
        #[link_name = "llvm.nvvm.sin.approx.ftz.f"]
        pub safe fn sin(x: f32) -> f32;
        #[link_name = "llvm.nvvm.cos.approx.ftz.f"]
        pub safe fn cos(x: f32) -> f32;
    }
}
