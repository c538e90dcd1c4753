//! Records passed from one running invocation to others, without fences.

use super::AtomicView;
use crate::{
    GpuLayout,
    record::coding::{decode, for_each_slot},
};
use gpu_layout_runtime::target::{pause_polling, poll};

/// Each word holds 32 bits of the record, and this mark that it has arrived.
const ARRIVED: u64 = 1 << 32;

/// The first word of a slot of a `T`.
#[inline(always)]
fn word<T: GpuLayout>(bytes: usize, number: usize) -> usize {
    const { T::SHAPE.slots }.position(bytes, number, 4)
}

impl AtomicView<'_, u64> {
    /// The words to set aside for one [`post`](Self::post) of a `T`.
    pub const fn words_to_post<T: GpuLayout>() -> usize {
        // A slot takes a word for every 4 bytes or part of them, and the shape counts one for every 8.
        2 * T::SHAPE.words()
    }

    /// Stores a record in the words from `first` on, for other invocations to [`receive`](Self::receive).
    ///
    /// Each word carries a mark that it has arrived, so neither side needs a fence. This is how a scan passes totals
    /// from one team to later ones within a launch.
    ///
    /// # Panics
    ///
    /// If the words are out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn post<T: GpuLayout>(&self, first: usize, record: T) {
        for_each_slot(&record, |bytes, number, bits| {
            for part in 0..bytes.div_ceil(4) {
                self.store(
                    first + word::<T>(bytes, number) + part,
                    ARRIVED | u64::from((bits >> (32 * part)) as u32),
                );
            }
        });
    }

    /// Waits for the record that is posted at `first`, and returns it. If any invocation panics, this one ends too.
    ///
    /// Invocations do not all run at once, so wait only for one that is known to have started.
    ///
    /// # Safety
    ///
    /// The message's words must start the launch as zeros, and be written by one `post` of a `T` at most.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn receive<T: GpuLayout>(&self, first: usize) -> T {
        loop {
            let mut marks = ARRIVED;
            let slot = |bytes: usize, number| {
                let mut bits = 0;
                for part in 0..bytes.div_ceil(4) {
                    let next = first + word::<T>(bytes, number) + part;
                    // A tag says which words to read next, so a coded record waits for each in turn.
                    let word = if const { T::SHAPE.coded } {
                        self.wait_until(next, |word| word & ARRIVED != 0)
                    } else {
                        // SAFETY: `fenced` gives the address of a word that is only accessed atomically.
                        self.fenced(next, true, false, |at| unsafe { poll(at) })
                    };
                    (bits, marks) = (bits | u128::from(word as u32) << (32 * part), marks & word);
                }
                bits
            };
            // SAFETY: by the caller's promise, the words that have arrived are those of a `T`.
            let record = unsafe { decode(slot) };
            if marks != 0 {
                // SAFETY: by the caller's promise, these are the leaves of the one record that was posted.
                return unsafe { record.assume_init() };
            }
            pause_polling();
        }
    }
}
