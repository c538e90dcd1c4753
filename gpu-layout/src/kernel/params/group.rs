//! A struct that derives `Parameter`. It travels as its fields do, and is put together for each invocation.

use super::{Param, Position, signature::Signature, words::Reader};
use core::marker::PhantomData;

/// What the derive implements, with `'static` for the struct's lifetimes.
pub trait Group: 'static {
    /// The fields, as a list of parameters.
    type Members: Param;
    type Item<'a>;

    /// # Safety
    ///
    /// The members must come from the struct's own arguments, since its private fields may have invariants.
    unsafe fn assemble<'a>(members: <Self::Members as Param>::Item<'a>) -> Self::Item<'a>;
}

pub struct Grouped<G>(PhantomData<G>);

impl<G: Group> Param for Grouped<G> {
    const SIGNATURE: Signature = G::Members::SIGNATURE;
    const NO_PARTIAL: Self::Partial = G::Members::NO_PARTIAL;

    type Shared = <G::Members as Param>::Shared;
    type Slots<const R: usize> = <G::Members as Param>::Slots<R>;
    type Partial = <G::Members as Param>::Partial;
    type Item<'a> = G::Item<'a>;

    #[inline(always)]
    unsafe fn decode(words: &mut Reader) -> Self::Shared {
        // SAFETY: the caller's promise.
        unsafe { G::Members::decode(words) }
    }

    #[inline(always)]
    fn in_tile(shared: Self::Shared, first: usize) -> Self::Shared {
        G::Members::in_tile(shared, first)
    }

    #[inline(always)]
    unsafe fn open<const R: usize>(shared: &Self::Shared, position: Position) -> Self::Slots<R> {
        // SAFETY: the caller's promise.
        unsafe { G::Members::open(shared, position) }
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
        unsafe { G::assemble(G::Members::lend::<R>(shared, slots, partial, position, r)) }
    }

    #[inline(always)]
    unsafe fn close<const R: usize>(shared: &Self::Shared, slots: &Self::Slots<R>, position: Position) {
        // SAFETY: the caller's promise.
        unsafe { G::Members::close::<R>(shared, slots, position) }
    }

    #[inline(always)]
    fn merge(first: Self::Partial, second: Self::Partial) -> Self::Partial {
        G::Members::merge(first, second)
    }

    #[inline(always)]
    unsafe fn publish(shared: &Self::Shared, group: usize, total: Self::Partial) {
        // SAFETY: the caller's promise.
        unsafe { G::Members::publish(shared, group, total) }
    }

    #[inline(always)]
    unsafe fn finish(words: &mut Reader, round: usize, task: usize) {
        // SAFETY: the caller's promise.
        unsafe { G::Members::finish(words, round, task) }
    }
}
