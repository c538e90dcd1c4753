//! `#[total]`: the value of a `Total` that an earlier kernel has accumulated.
//!
//! A `Total` holds one value for each group of records. Before the launch proper, the kernel's entry point for any layout
//! is launched in one round or two, in each of which a warp combines 1024 neighbours. So the code for a user's type and
//! operator is always there, and the order is that of `Total::get`.

use super::{
    Param, Position, encoder,
    signature::{FINISHES, Signature},
    words::Reader,
};
use crate::{
    GpuLayout,
    accumulate::{
        Add, LANES, Operator,
        rounds::{RESULT, TASK_LEN, rounds, start},
    },
    record::access,
    team::exec,
};
use core::marker::PhantomData;
use gpu_layout_runtime::mapping::Mapping;

/// Stands for a `#[total]` parameter.
///
/// [`Total`](crate::Total) has an example.
#[derive(Debug)]
pub struct Finished<T, Op = Add>(PhantomData<(T, Op)>);

encoder! {
    [T: GpuLayout, Op: Operator<T>] &mut crate::Total<T, Op> => Finished<T, Op>, |total, call| {
        let (span, count) = total.parts();
        call.storage(span)?;
        call.words.extend([span.window.mapping.lanes, count.get()].map(|word| word as u64));
        call.rounds = call.rounds.max(rounds(count.get()));
        Ok(())
    };
}

/// Combines each pair of neighbours in a sequence.
#[inline(always)]
fn pairs<T, Op: Operator<T>>(value: impl Fn(usize) -> T) -> impl Fn(usize) -> T {
    #[inline(always)]
    move |index| Op::combine(value(2 * index), value(2 * index + 1))
}

/// The records of the `Total`, and how many groups it has.
#[inline(always)]
unsafe fn storage(words: &mut Reader) -> (Mapping, usize) {
    // SAFETY: the caller's promise.
    unsafe { (Mapping::columns(words.address(), words.size()), words.size()) }
}

impl<T: GpuLayout, Op: Operator<T>> Param for Finished<T, Op> {
    const SIGNATURE: Signature = Signature::new::<T>("finished total", 3, FINISHES);
    const NO_PARTIAL: () = ();

    type Shared = T;
    type Slots<const R: usize> = ();
    type Partial = ();
    type Item<'a> = T;

    #[inline(always)]
    unsafe fn decode(words: &mut Reader) -> T {
        // SAFETY: the caller's promise. The rounds are over, so nothing writes the result.
        unsafe { access::load(&storage(words).0, RESULT) }
    }

    #[inline(always)]
    unsafe fn open<const R: usize>(_: &T, _: Position) {}

    #[inline(always)]
    unsafe fn lend<'a, const R: usize>(
        total: &'a T,
        _: &'a mut (),
        _: &'a mut (),
        _: Position,
        _: usize,
    ) -> T {
        *total
    }

    #[inline(always)]
    unsafe fn finish(words: &mut Reader, round: usize, task: usize) {
        // SAFETY: the caller's promise.
        let (records, groups) = unsafe { storage(words) };
        let len = if round == 0 { groups } else { groups.div_ceil(TASK_LEN) };
        if round >= rounds(groups) || (task != 0 && task * TASK_LEN >= len) {
            return;
        }
        let share = pairs::<T, Op>(pairs::<T, Op>(pairs::<T, Op>(pairs::<T, Op>(pairs::<T, Op>(
            #[inline(always)]
            |index| {
                // SAFETY: the round's input has room for whole tasks, and the round writes none of it. A load under no
                // condition can overlap with the others.
                let value = unsafe { access::load(&records, start(round) + index) };
                if index < len { value } else { Op::IDENTITY }
            },
        )))));
        let shares = exec::map(
            LANES,
            #[inline(always)]
            |lane| share(task * LANES + lane),
        );
        // SAFETY: the whole warp has this task.
        let mut totals = unsafe { exec::reduce_groups(&shares, LANES, Op::combine) };
        let place = if round + 1 == rounds(groups) { RESULT } else { start(round + 1) + task };
        exec::update(&mut totals, |lane, total| {
            if lane == 0 {
                // SAFETY: the place is this task's own, since the last round has only one.
                unsafe { access::store(&records, place, *total) }
            }
        });
    }
}
