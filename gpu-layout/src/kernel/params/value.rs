//! A plain value, which travels as one word for each scalar, and two for one of 128 bits.

use super::{decoder, encoder, signature::Signature, words::Reader};
use crate::{
    GpuLayout,
    record::leaf::{assemble, for_each_leaf},
};

encoder! {
    [T: GpuLayout] T => fn(T), |value, call| {
        for_each_leaf(&value, |bits, bytes| {
            call.words.push(bits as u64);
            if bytes == 16 {
                call.words.push((bits >> 64) as u64);
            }
        });
        Ok(())
    };
}

decoder! {
    [T: GpuLayout] fn(T), lent as T, Signature::new::<T>("value", T::SHAPE.words, 0),
    decode: |words| -> T { words.value() }
    lend: |value, _| value
}

impl Reader {
    /// The next words must be the leaves of a valid `T`.
    #[inline(always)]
    unsafe fn value<T: GpuLayout>(&mut self) -> T {
        // SAFETY: the caller's promise.
        unsafe {
            assemble(
                #[inline(always)]
                |_, bytes| {
                    u128::from(self.word()) | if bytes == 16 { u128::from(self.word()) << 64 } else { 0 }
                },
            )
        }
    }
}
