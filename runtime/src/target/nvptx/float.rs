//! The hardware's approximations, and what is made of them.

pub use reciprocals::{f32, f64};

// As intrinsics, unlike assembly, the hardware's approximations leave loops free to be unrolled.
gpu_layout_abi::llvm_intrinsics! {
    #[link_name = "llvm.nvvm.rcp.approx.ftz.f"]
    safe fn rcp_approx(x: f32) -> f32;
    #[link_name = "llvm.nvvm.rcp.approx.ftz.d"]
    safe fn rcp_approx_f64(x: f64) -> f64;
    #[link_name = "llvm.nvvm.rsqrt.approx.ftz.f"]
    safe fn rsqrt_approx(x: f32) -> f32;
    #[link_name = "llvm.nvvm.sqrt.approx.ftz.f"]
    safe fn sqrt_approx(x: f32) -> f32;
    #[link_name = "llvm.nvvm.ex2.approx.ftz.f"]
    safe fn ex2_approx(x: f32) -> f32;
    #[link_name = "llvm.nvvm.lg2.approx.ftz.f"]
    safe fn lg2_approx(x: f32) -> f32;
    #[link_name = "llvm.nvvm.sin.approx.ftz.f"]
    safe fn sin_approx(x: f32) -> f32;
    #[link_name = "llvm.nvvm.cos.approx.ftz.f"]
    safe fn cos_approx(x: f32) -> f32;
    // The build replaces this register, which is `FAST_MATH_REGISTER`, by 0 or 1.
    #[link_name = "llvm.nvvm.read.ptx.sreg.envreg31"]
    safe fn fast_math() -> u32;
}

/// Refinements of the hardware's guess at `1 / x`, which unlike a division have no branch.
mod reciprocals {
    pub mod f32 {
        use super::super::rcp_approx;

        #[inline(always)]
        pub fn recip_fast(x: f32) -> f32 {
            rcp_approx(x)
        }

        #[inline(always)]
        pub fn recip_normal(x: f32) -> f32 {
            let guess = rcp_approx(x);
            (-x).mul_add(guess, 1.0).mul_add(guess, guess)
        }
    }

    pub mod f64 {
        use super::super::rcp_approx_f64;

        /// The guess has 20 bits, and this step of Halley's kind triples them.
        #[inline(always)]
        fn refine(x: f64, guess: f64) -> f64 {
            let error = (-x).mul_add(guess, 1.0);
            error.mul_add(error, error).mul_add(guess, guess)
        }

        #[inline(always)]
        pub fn recip_fast(x: f64) -> f64 {
            refine(x, rcp_approx_f64(x))
        }

        #[inline(always)]
        pub fn recip_normal(x: f64) -> f64 {
            // A low word that is not zero keeps the last step off a tie when the significand of `x` is all ones.
            let guess = refine(x, f64::from_bits(rcp_approx_f64(x).to_bits() | 0x4030_0401));
            (-x).mul_add(guess, 1.0).mul_add(guess, guess)
        }
    }
}

pub mod approximate {
    use super::{cos_approx, ex2_approx, lg2_approx, rsqrt_approx, sin_approx, sqrt_approx};
    use core::f32::consts::{LN_2, LOG2_E};

    #[inline(always)]
    pub fn is_wanted() -> bool {
        super::fast_math() != 0
    }

    macro_rules! functions {
        ($($name:ident($x:ident) = $value:expr;)*) => {$(
            #[inline(always)]
            pub fn $name($x: f32) -> Option<f32> {
                Some($value)
            }
        )*};
    }

    functions! {
        rsqrt(x) = rsqrt_approx(x);
        sqrt(x) = sqrt_approx(x);
        exp(x) = ex2_approx(x * LOG2_E);
        ln(x) = lg2_approx(x) * LN_2;
        sin(x) = sin_approx(x);
        cos(x) = cos_approx(x);
    }
}
