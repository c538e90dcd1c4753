//! Moves values of every type into and out of the words that kernels read and write.
//!
//! Kernels reach their words through a view, and not as records: the code that loads and stores a record of
//! this many columns takes several times as long to compile as a kernel's body.

use gpu_layout::UnsafeView;

/// The inputs of a kernel.
pub const INPUTS: usize = 4;

/// One invocation's inputs, followed by the result of each statement. Each has a low and a high word.
pub type Words = [[u64; 2]; INPUTS + STATEMENTS];

/// The part of the launch's words that belongs to one invocation.
pub struct Row<'a>(&'a mut Words);

impl<'a> Row<'a> {
    /// The row with this number.
    ///
    /// # Safety
    ///
    /// No other invocation may take the same row.
    pub unsafe fn new(words: UnsafeView<'a, u64>, number: usize) -> Self {
        const LEN: usize = size_of::<Words>() / size_of::<u64>();
        // SAFETY: only this row is used, and the caller promises that nobody else uses it.
        let row = unsafe { words.assume_exclusive() }.slice(number * LEN..(number + 1) * LEN);
        let (pairs, _) = row.into_slice().expect("the words should be contiguous").as_chunks_mut();
        Self(pairs.first_chunk_mut().expect("the slice is one row long"))
    }

    /// Reads an input.
    pub fn input<T: Bits>(&self, n: usize) -> T {
        T::narrow(join(self.0[n]))
    }

    /// Writes the result of a statement. The high word of a type of up to 64 bits stays as it is.
    pub fn store<T: Bits>(&mut self, n: usize, value: T) {
        let [low, high] = split(value.widen());
        self.0[INPUTS + n][0] = low;
        if size_of::<T>() > 8 {
            self.0[INPUTS + n][1] = high;
        }
    }
}

/// The number with this low and this high word.
pub fn join([low, high]: [u64; 2]) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

/// The low and the high word of a number.
pub fn split(bits: u128) -> [u64; 2] {
    [bits as u64, (bits >> 64) as u64]
}

/// A type that generated kernels compute with.
pub trait Bits {
    /// The value in the low bits of a number.
    fn narrow(word: u128) -> Self;

    /// The bits of the value. A signed integer is sign-extended, and all NaNs have one pattern.
    fn widen(self) -> u128;
}

/// Hides the sign and the payload of a NaN, which may differ between devices.
pub trait HideNan {
    /// The value itself, or one unlikely number in place of a NaN. The optimiser may exchange one NaN for another.
    fn hide_nan(self) -> Self;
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
    f32, f64: |word| Self::from_bits(word as _), |value| value.hide_nan().to_bits().into();
    bool: |word| word & 1 == 1, |value| value.into();
}

impl HideNan for f32 {
    fn hide_nan(self) -> Self {
        if self.is_nan() { Self::from_bits(0x7e12_3456) } else { self }
    }
}

impl HideNan for f64 {
    fn hide_nan(self) -> Self {
        if self.is_nan() { Self::from_bits(0x7fd1_2345_6789_abcd) } else { self }
    }
}
