//! `&T` and `&mut T`: the invocation's own record, which is loaded before the body and stored after it.

use super::{
    Param, Position, encoder,
    signature::{PER_RECORD, Signature, ZIPPED},
    words::{Reader, WINDOW_WORDS},
};
use crate::{GpuLayout, record::access, view::Window};
use core::{array, marker::PhantomData, mem::MaybeUninit};
use gpu_layout_runtime::unrolled;

/// Stands for a kernel's `&T` parameter in its launcher's signature.
#[derive(Debug)]
pub struct Ref<T>(PhantomData<T>);

/// Stands for a kernel's `&mut T` parameter in its launcher's signature.
#[derive(Debug)]
pub struct Mut<T>(PhantomData<T>);

encoder! {
    [T: GpuLayout, A: Readable<Record = T>] A => Ref<T>, |records, call| {
        let operand = records.operand();
        call.zip(operand, operand.span.window.region.extent, false)
    };
    [T: GpuLayout, A: Writable<Record = T>] A => Mut<T>, |records, call| {
        let operand = records.operand();
        call.zip(operand, operand.span.window.region.extent, true)
    };
}

#[inline(always)]
unsafe fn load_batch<T: GpuLayout, const R: usize>(window: &Window, position: Position) -> [T; R] {
    // SAFETY: the caller's promise. The host batches along `x` only where the runs are aligned.
    unsafe {
        if !position.vertical {
            let (mapping, index) = window.place(position.at);
            return access::load_run(&mapping, index);
        }
        let mut records = MaybeUninit::<[T; R]>::uninit();
        unrolled!(r in batch R => {
            let (mapping, index) = window.place(position.nth(r));
            records.as_mut_ptr().cast::<T>().add(r).write(access::load(&mapping, index));
        });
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
        Window { narrow: words.narrow_rows, ..unsafe { words.window_for::<usize, false>() } }
    }

    #[inline(always)]
    fn in_tile(window: Window, first: usize) -> Window {
        Window { mapping: window.mapping.tile_of(first), ..window }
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
    /// The records twice: as they were loaded, and as the body has left them. Each record is copied only as it is lent, when
    /// the slots will not move again, so that the optimiser can trace a large array in the copy back to the original.
    type Slots<const R: usize> = ([T; R], [MaybeUninit<T>; R]);
    type Partial = ();
    type Item<'a> = &'a mut T;

    #[inline(always)]
    unsafe fn decode(words: &mut Reader) -> Window {
        // SAFETY: the caller's promise.
        Window { narrow: words.narrow_rows, ..unsafe { words.window::<usize>() } }
    }

    #[inline(always)]
    fn in_tile(window: Window, first: usize) -> Window {
        Window { mapping: window.mapping.tile_of(first), ..window }
    }

    #[inline(always)]
    unsafe fn open<const R: usize>(window: &Window, position: Position) -> Self::Slots<R> {
        // SAFETY: the argument has the domain's shape.
        (unsafe { load_batch(window, position) }, [MaybeUninit::uninit(); R])
    }

    #[inline(always)]
    unsafe fn lend<'a, const R: usize>(
        _: &'a Window,
        slots: &'a mut Self::Slots<R>,
        _: &'a mut (),
        _: Position,
        r: usize,
    ) -> &'a mut T {
        slots.1[r].write(slots.0[r])
    }

    #[inline(always)]
    unsafe fn close<const R: usize>(window: &Window, (old, new): &Self::Slots<R>, position: Position) {
        // SAFETY: these are the records that `open` loaded, and no other thread has them. Each has been lent.
        unsafe {
            let new = &*core::ptr::from_ref(new).cast::<[T; R]>();
            if position.vertical {
                unrolled!(r in batch R => {
                    let (mapping, index) = window.place(position.nth(r));
                    access::update_run(&mapping, index, array::from_ref(&old[r]), array::from_ref(&new[r]));
                });
            } else {
                let (mapping, index) = window.place(position.at);
                access::update_run(&mapping, index, old, new);
            }
        }
    }
}
