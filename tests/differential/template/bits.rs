//! Moves values of every type into and out of the 128-bit words that kernels read and write.

/// The bits of a kernel's inputs.
pub type Inputs = [u128; 4];

/// A type that generated kernels compute with.
pub trait Bits {
    /// The value in the low bits of a word.
    fn narrow(word: u128) -> Self;

    /// The value as a word. A signed integer is sign-extended, and all NaNs become one.
    fn widen(self) -> u128;
}

/// Hides the sign and the payload of a NaN, which may differ between devices.
pub trait OneNan {
    /// The value itself, or the standard NaN in place of any other.
    fn one_nan(self) -> Self;
}

macro_rules! bits {
    ($($($type:ty),+: |$word:ident| $narrow:expr, |$value:ident| $widen:expr;)*) => {$($(
        impl Bits for $type {
            fn narrow($word: u128) -> Self {
                $narrow
            }

            fn widen(self) -> u128 {
                let $value = self;
                $widen
            }
        }
    )+)*};
}

bits! {
    i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize: |word| word as Self, |value| value as u128;
    f32, f64: |word| Self::from_bits(word as _), |value| value.one_nan().to_bits().into();
    bool: |word| word & 1 == 1, |value| value.into();
}

impl OneNan for f32 {
    fn one_nan(self) -> Self {
        if self.is_nan() { Self::from_bits(0x7fc0_0000) } else { self }
    }
}

impl OneNan for f64 {
    fn one_nan(self) -> Self {
        if self.is_nan() { Self::from_bits(0x7ff8_0000_0000_0000) } else { self }
    }
}
