//! What the series need to know about each precision.

/// A bound of `Real` brings these names into scope, so they are ones that no user's trait will have.
pub trait Float: Copy {
    /// π/2 and ln 2 as sums of terms, each the rounding error of those before.
    const __HALF_PI: [Self; 3];
    const __LN_2: [Self; 2];
    /// Below this magnitude, the terms of `__HALF_PI` reduce an angle accurately.
    const __SMALL_ANGLE: Self;
    /// Beyond this magnitude, the exponential has overflowed or vanished.
    const __EXP_RANGE: Self;
    /// The degree at which Taylor's series have converged: for `exp` up to ln(2)/2, for `sin` up to π/4.
    const __EXP_DEGREE: usize;
    const __SIN_DEGREE: usize;
    /// Adding this rounds a small number to an integer, and leaves that in the low bits.
    const __ROUNDER: Self;

    /// The exponent must be that of a normal number.
    fn __power_of_two(exponent: i32) -> Self;
    fn __low_bits(x: Self) -> i32;
}

impl Float for f32 {
    const __HALF_PI: [Self; 3] =
        [f32::from_bits(0x3fc90fdb), f32::from_bits(0xb33bbd2e), f32::from_bits(0xa6f72ced)];
    const __LN_2: [Self; 2] = [f32::from_bits(0x3f317218), f32::from_bits(0xb102e308)];
    const __SMALL_ANGLE: Self = 65_536.0;
    const __EXP_RANGE: Self = 110.0;
    const __EXP_DEGREE: usize = 7;
    const __SIN_DEGREE: usize = 9;
    const __ROUNDER: Self = (3 << 22) as Self;

    #[inline(always)]
    fn __power_of_two(exponent: i32) -> Self {
        Self::from_bits((exponent.wrapping_add(127) as u32) << 23)
    }

    #[inline(always)]
    fn __low_bits(x: Self) -> i32 {
        x.to_bits().wrapping_sub(Self::__ROUNDER.to_bits()) as i32
    }
}

impl Float for f64 {
    const __HALF_PI: [Self; 3] = [
        f64::from_bits(0x3ff921fb54442d18),
        f64::from_bits(0x3c91a62633145c07),
        f64::from_bits(0xb91f1976b7ed8fbc),
    ];
    const __LN_2: [Self; 2] = [f64::from_bits(0x3fe62e42fefa39ef), f64::from_bits(0x3c7abc9e3b39803f)];
    const __SMALL_ANGLE: Self = 1e9;
    const __EXP_RANGE: Self = 750.0;
    const __EXP_DEGREE: usize = 13;
    const __SIN_DEGREE: usize = 17;
    const __ROUNDER: Self = (3_u64 << 51) as Self;

    #[inline(always)]
    fn __power_of_two(exponent: i32) -> Self {
        Self::from_bits((exponent.wrapping_add(1023) as u64) << 52)
    }

    #[inline(always)]
    fn __low_bits(x: Self) -> i32 {
        x.to_bits() as i32
    }
}

/// The bits of 2/π, after one word of zeros that stands before the binary point.
pub(super) static TWO_OVER_PI: [u64; 20] = [
    0,
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b6bab,
];
