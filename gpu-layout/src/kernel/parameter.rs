//! The names under which a kernel's parameters appear in its launcher's signature.
//!
//! `&T` appears as [`Ref<T>`], `&mut T` as [`Mut<T>`], a `#[column]` parameter as [`Column`], and any other
//! type `P` as `fn(P)`.

use super::{
    param::{Param, Position, simple_param},
    signature::{ACCUMULATES, GATHERS, PER_RECORD, Signature, ZIPPED},
    words::{Reader, WINDOW_WORDS},
};
use crate::{
    AtomicView, Coordinates, GpuLayout, UnsafeView, View, ViewMut,
    accumulate::{Accumulator, MAX_GROUPS, Operator},
    record::access,
    view::Window,
};
use core::{marker::PhantomData, mem::MaybeUninit};
use gpu_layout_runtime::{mapping::Mapping, unrolled};

/// Stands for `&T`.
#[derive(Debug)]
pub struct Ref<T>(PhantomData<T>);

/// Stands for `&mut T`.
#[derive(Debug)]
pub struct Mut<T>(PhantomData<T>);

/// Stands for a `#[column]` parameter.
#[derive(Debug)]
pub struct Column<P>(PhantomData<P>);

#[doc(hidden)]
pub struct OwnIndex<I>(PhantomData<I>);

#[inline(always)]
unsafe fn load_batch<T: GpuLayout, const R: usize>(window: &Window, position: Position) -> [T; R] {
    // SAFETY: the caller's promise. The host batches along `x` only where the runs are aligned.
    unsafe {
        if !position.vertical {
            return access::load_run(&window.mapping, window.index(position.at));
        }
        let mut records = MaybeUninit::<[T; R]>::uninit();
        unrolled!(r in batch R => records.as_mut_ptr().cast::<T>().add(r).write(access::load(&window.mapping, window.index(position.nth(r)))));
        records.assume_init()
    }
}

impl<T: GpuLayout> Param for Ref<T> {
    const SIGNATURE: Signature = Signature::new::<T>("&", WINDOW_WORDS, ZIPPED | PER_RECORD);
    const NO_PARTIAL: () = ();

    type Shared = Window;
    type Slots<const R: usize> = [T; R];
    type Partial = ();
    type Item<'a> = &'a T;

    #[inline(always)]
    unsafe fn decode(words: &mut Reader) -> Window {
        // SAFETY: the caller's promise.
        unsafe { words.window::<usize>() }
    }

    #[inline(always)]
    unsafe fn open<const R: usize>(window: &Window, position: Position) -> [T; R] {
        // SAFETY: the argument has the domain's shape.
        unsafe { load_batch(window, position) }
    }

    #[inline(always)]
    unsafe fn lend<'a, const R: usize>(
        _: &'a Window,
        records: &'a mut [T; R],
        _: &'a mut (),
        _: Position,
        r: usize,
    ) -> &'a T {
        &records[r]
    }
}

impl<T: GpuLayout> Param for Mut<T> {
    const SIGNATURE: Signature = Signature::new::<T>("&mut", WINDOW_WORDS, ZIPPED | PER_RECORD);
    const NO_PARTIAL: () = ();

    type Shared = Window;
    /// As loaded, and as the body has left them.
    type Slots<const R: usize> = ([T; R], [T; R]);
    type Partial = ();
    type Item<'a> = &'a mut T;

    #[inline(always)]
    unsafe fn decode(words: &mut Reader) -> Window {
        // SAFETY: the caller's promise.
        unsafe { words.window::<usize>() }
    }

    #[inline(always)]
    unsafe fn open<const R: usize>(window: &Window, position: Position) -> Self::Slots<R> {
        // SAFETY: the argument has the domain's shape.
        let records = unsafe { load_batch(window, position) };
        (records, records)
    }

    #[inline(always)]
    unsafe fn lend<'a, const R: usize>(
        _: &'a Window,
        slots: &'a mut Self::Slots<R>,
        _: &'a mut (),
        _: Position,
        r: usize,
    ) -> &'a mut T {
        &mut slots.1[r]
    }

    #[inline(always)]
    unsafe fn close<const R: usize>(window: &Window, (old, new): &Self::Slots<R>, position: Position) {
        // SAFETY: these are the records that `open` loaded, and no other thread has them.
        unsafe {
            if position.vertical {
                unrolled!(r in batch R => access::update_run(&window.mapping, window.index(position.nth(r)), &[old[r]], &[new[r]]));
            } else {
                access::update_run(&window.mapping, window.index(position.at), old, new);
            }
        }
    }
}

impl<T: GpuLayout, Op: Operator<T>> Param for fn(Accumulator<T, Op>) {
    const SIGNATURE: Signature = Signature::new::<T>("total", 2, ACCUMULATES | PER_RECORD);
    const NO_PARTIAL: T = Op::IDENTITY;

    /// A record for each group.
    type Shared = Mapping;
    type Slots<const R: usize> = ();
    type Partial = T;
    type Item<'a> = Accumulator<'a, T, Op>;

    #[inline(always)]
    unsafe fn decode(words: &mut Reader) -> Mapping {
        // SAFETY: the caller's promise.
        unsafe { Mapping::columns(words.address(), words.size()) }
    }

    #[inline(always)]
    unsafe fn open<const R: usize>(_: &Mapping, _: Position) {}

    #[inline(always)]
    unsafe fn lend<'a, const R: usize>(
        _: &'a Mapping,
        _: &'a mut (),
        partial: &'a mut T,
        _: Position,
        _: usize,
    ) -> Self::Item<'a> {
        Accumulator::new(partial)
    }

    #[inline(always)]
    fn merge(first: T, second: T) -> T {
        Op::combine(first, second)
    }

    #[inline(always)]
    unsafe fn publish(groups: &Mapping, group: usize, total: T) {
        debug_assert!(group < MAX_GROUPS);
        // SAFETY: a `Total` has a record for every group, and each group has one publisher.
        unsafe { access::store(groups, group, total) }
    }
}

simple_param! {
    [T: GpuLayout] fn(T), lent as T, Signature::new::<T>("value", T::SHAPE.words, 0),
    decode: |words| -> T { words.value() }
    lend: |value, _| value
}

simple_param! {
    [I: Coordinates] OwnIndex<I>, lent as I, Signature::new::<()>("index", 0, PER_RECORD).with_rank(I::RANK),
    decode: |words| -> [usize; 3] { words.domain }
    lend: |[width, height, _], [x, y, z]| I::narrow(if I::RANK == 1 { [x + width * (y + height * z), 0, 0] } else { [x, y, z] })
}

/// A parameter that is a whole view.
macro_rules! views {
    ($($view:ident: $flags:expr,)*) => {$(
        simple_param! {
            [T: GpuLayout, I: Coordinates] fn($view<T, I>), lent as $view<'a, T, I>,
            Signature::new::<T>(stringify!($view), WINDOW_WORDS, $flags),
            decode: |words| -> Window { words.window::<I>() }
            lend: |window, _| $view::new(window)
        }
    )*};
}

views! {
    View: GATHERS,
    UnsafeView: GATHERS,
    AtomicView: GATHERS | PER_RECORD,
}

macro_rules! columns {
    ($($view:ident)*) => {$(
        simple_param! {
            [T: GpuLayout] Column<fn($view<T>)>, lent as $view<'a, T>,
            Signature::new::<T>(concat!("column ", stringify!($view)), WINDOW_WORDS, GATHERS | PER_RECORD),
            decode: |words| -> Window { words.window::<[usize; 2]>() }
            lend: |window, [x, _, _]| $view::new(window.column(x))
        }
    )*};
}

columns!(View ViewMut);
