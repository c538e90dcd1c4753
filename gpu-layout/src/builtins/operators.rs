//! `%` on floats, and casts between floats and 128-bit integers. The build replaces those instructions by calls to
//! these functions, so they must not use them.

use gpu_layout_abi::builtin_symbol;

/// Drops the fraction, and saturates. A NaN gives 0.
fn to_unsigned(x: f64) -> u128 {
    let (exponent, mantissa) = ((x.to_bits() >> 52) as i32 - 1075, x.to_bits() & ((1 << 52) - 1) | 1 << 52);
    if x >= u128::MAX as f64 {
        u128::MAX
    } else if x >= u64::MAX as f64 {
        u128::from(mantissa).wrapping_shl(exponent as u32)
    } else {
        u128::from(x as u64)
    }
}

fn to_signed(x: f64) -> i128 {
    let magnitude = to_unsigned(x.abs());
    if x < 0.0 {
        0_i128.saturating_sub_unsigned(magnitude)
    } else {
        0_i128.saturating_add_unsigned(magnitude)
    }
}

/// The leading 64 bits of a number, and the power of two that scales them back. The last of those bits is set if any
/// was dropped, so that they round as the whole number would.
fn leading_bits(n: u128) -> (u64, u32) {
    let dropped = 64 - ((n >> 64) as u64).leading_zeros();
    let kept = n.wrapping_shr(dropped);
    (kept as u64 | u64::from(kept.wrapping_shl(dropped) != n), dropped)
}

macro_rules! operators {
    ($($type:ident: $bits:ident;)*) => {$(
        const _: () = {
            #[unsafe(export_name = builtin_symbol!(rem, $type))]
            fn rem(x: $type, y: $type) -> $type {
                crate::math::fmod(x, y)
            }

            #[unsafe(export_name = builtin_symbol!(to_u128, $type))]
            fn to_u128(x: $type) -> u128 {
                to_unsigned(x.into())
            }

            #[unsafe(export_name = builtin_symbol!(to_i128, $type))]
            fn to_i128(x: $type) -> i128 {
                to_signed(x.into())
            }

            #[unsafe(export_name = builtin_symbol!(from_u128, $type))]
            fn from_u128(n: u128) -> $type {
                let (bits, power) = leading_bits(n);
                let exponent = $bits::from(power + $type::MAX_EXP as u32 - 1);
                bits as $type * $type::from_bits(exponent << ($type::MANTISSA_DIGITS - 1))
            }

            #[unsafe(export_name = builtin_symbol!(from_i128, $type))]
            fn from_i128(n: i128) -> $type {
                if n < 0 { -from_u128(n.unsigned_abs()) } else { from_u128(n as u128) }
            }
        };
    )*};
}

operators! {
    f32: u32;
    f64: u64;
}
