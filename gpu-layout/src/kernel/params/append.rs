//! `Appender<T>`: the room for new records, and the length that says where the next one goes.

use super::{
    decoder, encoder,
    signature::{GATHERS, PER_RECORD, Signature},
    words::WINDOW_WORDS,
};
use crate::{Appender, GpuLayout, view::Window};

encoder! {
    [T: GpuLayout] crate::Append<'_, T> => fn(Appender<T>), |append, call| {
        call.window(append.room.operand(), true)?;
        call.window(append.len.operand(), true).map(drop)
    };
}

decoder! {
    [T: GpuLayout] fn(Appender<T>), lent as Appender<'a, T>, Signature::new::<T>("appender", 2 * WINDOW_WORDS, GATHERS | PER_RECORD),
    decode: |words| -> (Window, Window) { (words.window::<usize>(), words.window::<usize>()) }
    lend: |(room, len), _| Appender::new(room, len)
}
