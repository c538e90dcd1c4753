//! `RecordRef<T>` and `RecordMut<T>`: the invocation's own record, left in its columns.

use super::{
    decoder, encoder,
    signature::{GATHERS, PER_RECORD, Signature, ZIPPED},
    words::WINDOW_WORDS,
};
use crate::{GpuLayout, RecordMut, RecordRef, view::Window};

macro_rules! references {
    ($($reference:ident: $argument:ident, write $write:literal;)*) => {$(
        encoder! {
            [T: GpuLayout, A: $argument<Record = T>] A => fn($reference<T>), |records, call| {
                let operand = records.operand();
                call.zip(operand, operand.span.window.region.extent, $write)
            };
        }

        // Which columns it reaches is not known, so it counts as a gather.
        decoder! {
            [T: GpuLayout] fn($reference<T>), lent as $reference<'a, T>,
            Signature::new::<T>(stringify!($reference), WINDOW_WORDS, ZIPPED | GATHERS | PER_RECORD),
            decode: |words| -> Window { words.window_for::<usize, $write>() }
            lend: |window, at| $reference::new(&window, at)
        }
    )*};
}

references! {
    RecordRef: Readable, write false;
    RecordMut: Writable, write true;
}
