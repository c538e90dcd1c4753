//! The types that a kernel takes by value, and the `Param` of each.

use super::Param;
use crate::{
    Appender, AtomicView, Coordinates, GpuLayout, RecordMut, RecordRef, UnsafeView, View,
    accumulate::{Accumulator, Operator},
    team::{Chunk, Grid, GridView, InPhase, Team, Tile},
};

#[doc = include_str!("parameter.md")]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take a `{Self}`",
    label = "not a kernel parameter",
    note = "write `&T` or `&mut T` for this invocation's record, `View<T>` to read any record, or a plain value `T`, where `T` derives `GpuLayout`",
    note = "a struct that holds views derives `Parameter` instead"
)]
pub unsafe trait Parameter {
    #[doc(hidden)]
    type Param: Param;
}

// SAFETY: what is bound for `fn(T)` is what `fn(T)` decodes.
#[diagnostic::do_not_recommend]
unsafe impl<T: GpuLayout> Parameter for T {
    type Param = fn(T);
}

macro_rules! parameters {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        // SAFETY: what is bound for `fn(P)` is what `fn(P)` decodes.
        unsafe impl<$($generics)*> Parameter for $type {
            type Param = fn($type);
        }
    )*};
}

parameters! {
    [T: GpuLayout, I: Coordinates] View<'_, T, I>;
    [T: GpuLayout, I: Coordinates] AtomicView<'_, T, I>;
    [T: GpuLayout, I: Coordinates] UnsafeView<'_, T, I>;
    [T: GpuLayout] RecordRef<'_, T>;
    [T: GpuLayout] RecordMut<'_, T>;
    [T: GpuLayout] Appender<'_, T>;
    [T: GpuLayout, Op: Operator<T>] Accumulator<'_, T, Op>;
    [] Team<'_>;
    [T: GpuLayout] Chunk<'_, T>;
    [T: GpuLayout + Default] Tile<'_, T>;
    [] Grid<'_>;
    [T: GpuLayout] GridView<'_, T>;
    [T: GpuLayout, I: Coordinates] InPhase<AtomicView<'_, T, I>>;
}
