//! A team's shared memory as records of any type, since its length in records cannot be a generic constant.

use super::LANES;
use gpu_layout::UnsafeView;

/// Each lane's share.
pub const LANE_BYTES: usize = 128;

/// The length of the `#[shared]` parameter.
pub const WORDS: usize = LANE_BYTES * LANES / size_of::<u128>();

#[derive(Clone, Copy)]
pub struct Slots<T>(*mut T);

// SAFETY: each use of a slot says why no other lane has it.
unsafe impl<T> Sync for Slots<T> {}

impl<T> Slots<T> {
    #[inline(always)]
    pub fn new(memory: UnsafeView<u128>) -> Self {
        const { assert!(align_of::<T>() <= align_of::<u128>()) };
        // SAFETY: nothing is read or written through the view.
        Self(unsafe { memory.assume_exclusive() }.as_view().base_ptr().cast_mut().cast())
    }

    /// Returns the address of a slot. It is within the memory if that is longer than `slot` records.
    #[inline(always)]
    pub fn at(&self, slot: usize) -> *mut T {
        self.0.wrapping_add(slot)
    }
}
