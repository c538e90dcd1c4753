//! What a caller may pass for each kind of parameter.

use super::{
    call::Call,
    parameter::{Column, Mut, OwnIndex, Ref},
    words::value_words,
};
use crate::{
    AtomicView, Coordinates, GpuLayout, Result, Total, UnsafeView, View, ViewMut,
    accumulate::{Accumulator, Operator},
    container::{Readable, Writable},
};

/// Something that can be passed for the kernel parameter `P`. Sealed.
///
/// [`kernel`](crate::kernel) lists what goes with what.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for this kernel parameter",
    label = "the parameter is `{P}`",
    note = "pass `&vector` where the kernel reads and `&mut vector` where it writes, with records of the parameter's type"
)]
pub trait Argument<P>: Bind<P> {}

impl<P, A: Bind<P>> Argument<P> for A {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for this kernel parameter",
    label = "the parameter is `{P}`",
    note = "pass `&vector` where the kernel reads and `&mut vector` where it writes, with records of the parameter's type"
)]
pub trait Bind<P> {
    /// Writes the words that `P` decodes, and notes what the kernel may touch through them.
    fn bind<'a>(self, call: &mut Call<'a>) -> Result<()>
    where
        Self: 'a;
}

/// Implements [`Bind`], for `$argument` as `$this`.
macro_rules! bind {
    ($([$($generics:tt)*] $argument:ty => $parameter:ty, |$this:pat_param, $call:ident| $body:expr;)*) => {$(
        impl<$($generics)*> $crate::kernel::argument::Bind<$parameter> for $argument {
            #[inline]
            fn bind<'a>(self, $call: &mut $crate::kernel::call::Call<'a>) -> $crate::Result<()>
            where
                Self: 'a,
            {
                let $this = self;
                $body
            }
        }
    )*};
}
pub(crate) use bind;

bind! {
    [T: GpuLayout, A: Readable<Record = T>] A => Ref<T>, |records, call| zip(call, records, false);
    [T: GpuLayout, A: Writable<Record = T>] A => Mut<T>, |records, call| zip(call, records, true);
    [I: Coordinates] () => OwnIndex<I>, |(), _call| Ok(());
    [T: GpuLayout] T => fn(T), |value, call| {
        value_words(&value, |word| call.words.push(word));
        Ok(())
    };
    [T: GpuLayout, I, A: Readable<Record = T, Rank = I>] A => fn(View<T, I>), |records, call| {
        call.window(records.operand(), false).map(drop)
    };
    [T: GpuLayout, I, A: Writable<Record = T, Rank = I>] A => fn(UnsafeView<T, I>), |records, call| {
        call.window(records.operand(), true).map(drop)
    };
    [T: GpuLayout, I, A: Writable<Record = T, Rank = I>] A => fn(AtomicView<T, I>), |records, call| {
        call.window(records.operand(), true).map(drop)
    };
    [T: GpuLayout, A: Readable<Record = T, Rank = [usize; 2]>] A => Column<fn(View<T>)>, |array, call| columns(call, array, false);
    [T: GpuLayout, A: Writable<Record = T, Rank = [usize; 2]>] A => Column<fn(ViewMut<T>)>, |array, call| columns(call, array, true);
    [T: GpuLayout, Op: Operator<T>] &mut Total<T, Op> => fn(Accumulator<T, Op>), |total, call| Total::pass(total, call);
}

fn zip<'a>(call: &mut Call<'a>, records: impl Readable + 'a, write: bool) -> Result<()> {
    let operand = records.operand();
    call.zip(operand, operand.span.window.region.extent, write)
}

fn columns<'a>(call: &mut Call<'a>, array: impl Readable + 'a, write: bool) -> Result<()> {
    let operand = array.operand();
    call.zip(operand, [operand.span.window.region.extent[0], 1, 1], write)
}
