//! A plain value, which travels as one word for each slot, and two for one of 128 bits.

use super::{decoder, encoder, signature::Signature, words::Reader};
use crate::{GpuLayout, record::coding};

encoder! {
    [T: GpuLayout] T => fn(T), |value, call| {
        let first = call.words.len();
        call.words.resize(first + T::SHAPE.words(), 0);
        coding::for_each_slot(&value, |bytes, number, bits| {
            let words = &mut call.words[first + T::SHAPE.slots.position(bytes, number, 8)..];
            words[0] = bits as u64;
            if bytes == 16 {
                words[1] = (bits >> 64) as u64;
            }
        });
        Ok(())
    };
}

decoder! {
    [T: GpuLayout] fn(T), lent as T, Signature::new::<T>("value", T::SHAPE.words(), 0),
    decode: |words| -> T { words.value() }
    lend: |value, _| value
}

impl Reader {
    /// The next words must be the slots of a valid `T`.
    #[inline(always)]
    unsafe fn value<T: GpuLayout>(&mut self) -> T {
        // SAFETY: the caller's promise.
        unsafe {
            let words = self.skip(const { T::SHAPE.words() });
            coding::decode(
                #[inline(always)]
                |bytes, number| {
                    let word = words.add(const { T::SHAPE.slots }.position(bytes, number, 8));
                    u128::from(word.read())
                        | if bytes == 16 { u128::from(word.add(1).read()) << 64 } else { 0 }
                },
            )
            .assume_init()
        }
    }
}
