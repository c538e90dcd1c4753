//! How one kind of parameter gets from its words to the kernel's body and back.

use super::{signature::Signature, words::Reader};

/// Which records a thread is working on.
#[derive(Clone, Copy)]
pub struct Position {
    /// Of the first record. For a team, its number comes first.
    pub(crate) at: [usize; 3],
    /// Whether the other records of a batch follow along `y` rather than along `x`.
    pub(crate) vertical: bool,
}

impl Position {
    #[inline(always)]
    pub(crate) const fn new(at: [usize; 3]) -> Self {
        Self { at, vertical: false }
    }

    #[inline(always)]
    pub(crate) const fn nth(self, r: usize) -> [usize; 3] {
        let [x, y, z] = self.at;
        if self.vertical { [x, y + r, z] } else { [x + r, y, z] }
    }
}

/// A kernel parameter, or a pair of one and the rest.
///
/// A thread decodes the words once. For each batch of `R` records it opens slots, lends the body an item
/// for each record, and closes the slots.
///
/// # Safety
///
/// The methods must be called in that order, on the words that the matching `Argument` wrote, with positions
/// inside the launch's domain that no other thread uses.
#[diagnostic::on_unimplemented(
    message = "this type does not go with the parameter's attribute",
    label = "not a kernel parameter",
    note = "`#[column]` takes a `View<T>` or a `ViewMut<T>`, `#[shared(N)]` a `Tile<T>`, and `#[writes(…)]` a `Fields<T>`"
)]
#[allow(clippy::missing_safety_doc)]
#[doc(hidden)]
pub trait Param: 'static {
    const SIGNATURE: Signature;

    type Shared: Copy;
    type Slots<const R: usize>;
    /// What a lane has accumulated so far.
    type Partial: crate::GpuLayout;
    type Item<'a>;

    const NO_PARTIAL: Self::Partial;

    unsafe fn decode(words: &mut Reader) -> Self::Shared;

    /// Takes the invocations' own records as plain columns. The result holds only in the tile of record `first`, and only
    /// if their columns are packed.
    #[inline(always)]
    fn in_tile(shared: Self::Shared, _first: usize) -> Self::Shared {
        shared
    }

    unsafe fn open<const R: usize>(shared: &Self::Shared, position: Position) -> Self::Slots<R>;

    unsafe fn lend<'a, const R: usize>(
        shared: &'a Self::Shared,
        slots: &'a mut Self::Slots<R>,
        partial: &'a mut Self::Partial,
        position: Position,
        r: usize,
    ) -> Self::Item<'a>;

    #[inline(always)]
    unsafe fn close<const R: usize>(_: &Self::Shared, _: &Self::Slots<R>, _: Position) {}

    #[inline(always)]
    fn merge(first: Self::Partial, _: Self::Partial) -> Self::Partial {
        first
    }

    /// Stores the total of one group of records.
    #[inline(always)]
    unsafe fn publish(_: &Self::Shared, _: usize, _: Self::Partial) {}

    /// Does one task of a round before the launch proper, in place of all the other methods. Only a `#[total]` has any.
    #[inline(always)]
    unsafe fn finish(words: &mut Reader, _round: usize, _task: usize) {
        // SAFETY: the caller's promise.
        unsafe { words.skip(const { Self::SIGNATURE.words }) };
    }
}
