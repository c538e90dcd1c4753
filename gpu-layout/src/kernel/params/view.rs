//! Views of a whole container, and `#[column]` views of one column of an array.

use super::{
    decoder, encoder,
    signature::{GATHERS, NEEDS_PHASES, PER_RECORD, Signature},
    words::WINDOW_WORDS,
};
use crate::{AtomicView, Coordinates, GpuLayout, UnsafeView, View, ViewMut, team::InPhase, view::Window};
use core::marker::PhantomData;

/// Stands for a `#[column]` parameter.
///
/// [`ViewMut`] has an example.
#[derive(Debug)]
pub struct Column<P>(PhantomData<P>);

macro_rules! views {
    ($($view:ident: $argument:ident, write $write:literal, $flags:expr;)*) => {$(
        encoder! {
            [T: GpuLayout, I, A: $argument<Record = T, Rank = I>] A => fn($view<T, I>), |records, call| {
                call.window(records.operand(), $write).map(drop)
            };
        }

        decoder! {
            [T: GpuLayout, I: Coordinates] fn($view<T, I>), lent as $view<'a, T, I>,
            Signature::new::<T>(stringify!($view), WINDOW_WORDS, $flags),
            decode: |words| -> Window { words.window_for::<I, $write>() }
            lend: |window, _| $view::new(window)
        }
    )*};
}

views! {
    View: Readable, write false, GATHERS;
    UnsafeView: Writable, write true, GATHERS;
    AtomicView: Writable, write true, GATHERS | PER_RECORD;
}

encoder! {
    [T: GpuLayout, I, A: Writable<Record = T, Rank = I>] A => fn(InPhase<AtomicView<T, I>>), |records, call| {
        call.window(records.operand(), true).map(drop)
    };
}

decoder! {
    [T: GpuLayout, I: Coordinates] fn(InPhase<AtomicView<T, I>>), lent as InPhase<AtomicView<'a, T, I>>,
    Signature::new::<T>("phase atomics", WINDOW_WORDS, NEEDS_PHASES),
    decode: |words| -> Window { words.window::<I>() }
    lend: |window, _| InPhase(AtomicView::new(window))
}

macro_rules! columns {
    ($($view:ident: $argument:ident, write $write:literal;)*) => {$(
        encoder! {
            [T: GpuLayout, A: $argument<Record = T, Rank = [usize; 2]>] A => Column<fn($view<T>)>, |array, call| {
                let operand = array.operand();
                call.zip(operand, [operand.span.window.region.extent[0], 1, 1], $write)
            };
        }

        decoder! {
            [T: GpuLayout] Column<fn($view<T>)>, lent as $view<'a, T>,
            Signature::new::<T>(concat!("column ", stringify!($view)), WINDOW_WORDS, GATHERS | PER_RECORD),
            decode: |words| -> Window { words.window_for::<[usize; 2], $write>() }
            lend: |window, [x, _, _]| $view::new(window.column(x))
        }
    )*};
}

columns! {
    View: Readable, write false;
    ViewMut: Writable, write true;
}
