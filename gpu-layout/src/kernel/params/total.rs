//! `Sum<T>` and the other accumulators. Each group of records leaves its total in the caller's `Total`.

use super::{
    Param, Position, encoder,
    signature::{ACCUMULATES, PER_RECORD, Signature},
    words::Reader,
};
use crate::{
    GpuLayout,
    accumulate::{Accumulator, MAX_GROUPS, Operator},
    record::access,
};
use gpu_layout_runtime::mapping::Mapping;

encoder! {
    [T: GpuLayout, Op: Operator<T>] &mut crate::Total<T, Op> => fn(Accumulator<T, Op>), |total, call| {
        let (span, count) = total.parts();
        call.storage(span)?;
        call.words.push(span.window.mapping.lanes as u64);
        call.totals.push(count);
        Ok(())
    };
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
