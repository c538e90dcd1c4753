//! What Python passes for each kind of parameter.

use super::{
    call::Given,
    values::{Value, plain},
};
use crate::{
    AtomicView, Coordinates, Device, Fields, GpuLayout, GpuSlice, GpuSliceMut, RecordMut, RecordRef, Result,
    Total, View, ViewMut,
    accumulate::{Accumulator, Operator},
    parameter::{Column, Mut, OnDevice, Ref},
    record::shape::Shape,
};

#[derive(Clone, Copy)]
pub enum Need {
    /// Records, with the number of their axes, unless any will do. A plain function takes a slice, and may use it on any
    /// stream.
    Records {
        shape: &'static Shape,
        is_written: bool,
        rank: Option<usize>,
        is_slice: bool,
    },
    Value(&'static Shape),
    /// Python passes nothing, and gets this back.
    Total(&'static Shape),
}

/// A parameter, spelled as the module `parameter` says.
#[diagnostic::on_unimplemented(
    message = "Python cannot pass the parameter `{Self}`",
    note = "put `#[python]` on a plain function that takes `GpuSlice`, `GpuSliceMut` and values, and launch the kernel from that"
)]
pub trait Input {
    const NEED: Need;

    /// What must last for the call.
    type Held: Sized;
    type Passed<'a>;

    fn hold(device: &Device) -> Result<Self::Held>;

    /// # Safety
    ///
    /// `given` must meet the need, and be passed only once.
    unsafe fn pass<'a>(given: &'a Given, held: &'a mut Self::Held) -> Self::Passed<'a>;

    fn finish(_: Self::Held, _: &mut Vec<Value>) -> Result<()> {
        Ok(())
    }
}

macro_rules! records {
    ($([$($index:ident)?] $marker:ty, $slice:ident, $axes:ty, $rank:expr, $is_slice:literal;)*) => {$(
        impl<T: GpuLayout, $($index: Coordinates)?> Input for $marker {
            const NEED: Need = Need::Records { shape: T::SHAPE, is_written: records!(@ $slice), rank: $rank, is_slice: $is_slice };

            type Held = ();
            type Passed<'a> = $slice<'a, T, $axes>;

            fn hold(_: &Device) -> Result<()> {
                Ok(())
            }

            unsafe fn pass<'a>(given: &'a Given, (): &'a mut ()) -> Self::Passed<'a> {
                let Given::Records(span) = given else { unreachable!() };
                // SAFETY: the caller's promise. No other argument overlaps one that is written.
                unsafe { $slice::new(*span) }
            }
        }
    )*};
    (@ GpuSlice) => { false };
    (@ GpuSliceMut) => { true };
}

records! {
    [] Ref<T>, GpuSlice, [usize; 3], None, false;
    [] Mut<T>, GpuSliceMut, [usize; 3], None, false;
    [] OnDevice<T>, GpuSlice, [usize; 3], None, false;
    [] fn(RecordRef<T>), GpuSlice, [usize; 3], None, false;
    [] fn(RecordMut<T>), GpuSliceMut, [usize; 3], None, false;
    [] Column<fn(View<T>)>, GpuSlice, [usize; 2], Some(2), false;
    [] Column<fn(ViewMut<T>)>, GpuSliceMut, [usize; 2], Some(2), false;
    [I] fn(View<T, I>), GpuSlice, I, Some(I::RANK), false;
    [I] fn(AtomicView<T, I>), GpuSliceMut, I, Some(I::RANK), false;
    [I] fn(Fields<T, I>), GpuSliceMut, I, Some(I::RANK), false;
    [I] fn(GpuSlice<T, I>), GpuSlice, I, Some(I::RANK), true;
    [I] fn(GpuSliceMut<T, I>), GpuSliceMut, I, Some(I::RANK), true;
}

impl<T: GpuLayout> Input for fn(T) {
    const NEED: Need = Need::Value(plain::<T>());

    type Held = ();
    type Passed<'a> = T;

    fn hold(_: &Device) -> Result<()> {
        Ok(())
    }

    unsafe fn pass(given: &Given, (): &mut ()) -> T {
        let Given::Value(value) = given else { unreachable!() };
        // SAFETY: the caller's promise.
        unsafe { value.get() }
    }
}

impl<T: GpuLayout, Op: Operator<T> + 'static> Input for fn(Accumulator<T, Op>) {
    const NEED: Need = Need::Total(plain::<T>());

    type Held = Total<T, Op>;
    type Passed<'a> = &'a mut Total<T, Op>;

    fn hold(device: &Device) -> Result<Self::Held> {
        Total::new(device)
    }

    unsafe fn pass<'a>(_: &'a Given, total: &'a mut Self::Held) -> Self::Passed<'a> {
        total
    }

    fn finish(total: Self::Held, returned: &mut Vec<Value>) -> Result<()> {
        total.get().map(|total| returned.push(Value::new(total)))
    }
}

/// What a function returns.
#[diagnostic::on_unimplemented(
    message = "a function for Python must return a `gpu_layout::Result` of a plain value, not `{Self}`"
)]
pub trait Output {
    const SHAPE: &'static Shape;

    fn finish(self, returned: &mut Vec<Value>) -> Result<()>;
}

impl<T: GpuLayout> Output for Result<T> {
    const SHAPE: &'static Shape = plain::<T>();

    fn finish(self, returned: &mut Vec<Value>) -> Result<()> {
        self.map(|value| returned.extend((size_of::<T>() > 0).then(|| Value::new(value))))
    }
}
