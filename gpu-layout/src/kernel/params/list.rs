//! A kernel's list of parameters, as nested pairs that end in `()`.

use super::{Param, Position, decoder, signature::Signature, words::Reader};

decoder! {
    [] (), lent as (), Signature::EMPTY,
    decode: |_words| -> () {}
    lend: |_, _| {}
}

impl<A: Param, B: Param> Param for (A, B) {
    const SIGNATURE: Signature = A::SIGNATURE.then(B::SIGNATURE);
    const NO_PARTIAL: Self::Partial = (A::NO_PARTIAL, B::NO_PARTIAL);

    type Shared = (A::Shared, B::Shared);
    type Slots<const R: usize> = (A::Slots<R>, B::Slots<R>);
    type Partial = (A::Partial, B::Partial);
    type Item<'a> = (A::Item<'a>, B::Item<'a>);

    #[inline(always)]
    unsafe fn decode(words: &mut Reader) -> Self::Shared {
        // SAFETY: the caller's promise.
        unsafe { (A::decode(words), B::decode(words)) }
    }

    #[inline(always)]
    fn in_tile(shared: Self::Shared, first: usize) -> Self::Shared {
        (A::in_tile(shared.0, first), B::in_tile(shared.1, first))
    }

    #[inline(always)]
    unsafe fn open<const R: usize>(shared: &Self::Shared, position: Position) -> Self::Slots<R> {
        // SAFETY: the caller's promise.
        unsafe { (A::open(&shared.0, position), B::open(&shared.1, position)) }
    }

    #[inline(always)]
    unsafe fn lend<'a, const R: usize>(
        shared: &'a Self::Shared,
        slots: &'a mut Self::Slots<R>,
        partial: &'a mut Self::Partial,
        position: Position,
        r: usize,
    ) -> Self::Item<'a> {
        // SAFETY: the caller's promise.
        unsafe {
            let first = A::lend::<R>(&shared.0, &mut slots.0, &mut partial.0, position, r);
            (first, B::lend::<R>(&shared.1, &mut slots.1, &mut partial.1, position, r))
        }
    }

    #[inline(always)]
    unsafe fn close<const R: usize>(shared: &Self::Shared, slots: &Self::Slots<R>, position: Position) {
        // SAFETY: the caller's promise.
        unsafe {
            A::close::<R>(&shared.0, &slots.0, position);
            B::close::<R>(&shared.1, &slots.1, position);
        }
    }

    #[inline(always)]
    fn merge(first: Self::Partial, second: Self::Partial) -> Self::Partial {
        (A::merge(first.0, second.0), B::merge(first.1, second.1))
    }

    #[inline(always)]
    unsafe fn publish(shared: &Self::Shared, group: usize, total: Self::Partial) {
        // SAFETY: the caller's promise.
        unsafe {
            A::publish(&shared.0, group, total.0);
            B::publish(&shared.1, group, total.1);
        }
    }

    #[inline(always)]
    unsafe fn finish(words: &mut Reader, round: usize, task: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            A::finish(words, round, task);
            B::finish(words, round, task);
        }
    }
}
