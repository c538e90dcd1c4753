//! Records that belong to one team: in shared memory, or its part of a vector.

use crate::{GpuLayout, View, view::Window};
use core::{fmt, marker::PhantomData};

/// Says that a [`Tile`] is in shared memory.
#[derive(Debug)]
pub enum InShared {}

/// Says that a [`Tile`] is part of a vector, in global memory: a [`Chunk`].
#[derive(Debug)]
pub enum InGlobal {}

/// Records in a team's shared memory (or in its [`Chunk`] of a vector), which all its lanes read through
/// [`view`](Self::view), and write through [`Team::write`](super::Team::write).
///
/// The [module](super) has an example.
#[doc(alias = "__shared__")]
pub struct Tile<'a, T, Home = InShared> {
    pub(super) window: Window,
    records: crate::Borrowing<'a, (T, Home)>,
}

/// A team's own part of a vector: [`Teams::covering`](super::Teams::covering) says how many records that is.
/// The last team's part may be shorter.
///
/// The [module](super) has an example.
pub type Chunk<'a, T> = Tile<'a, T, InGlobal>;

impl<T: GpuLayout, Home> Tile<'_, T, Home> {
    /// The window must hold records of type `T` that only the running team uses.
    #[inline(always)]
    pub(crate) const unsafe fn new(window: Window) -> Self {
        Self { window, records: PhantomData }
    }

    /// Returns the number of records.
    #[inline(always)]
    pub const fn len(&self) -> usize {
        self.window.region.count()
    }

    /// Returns whether there are no records.
    #[inline(always)]
    pub const fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the records, to read.
    #[inline(always)]
    pub fn view(&self) -> View<'_, T> {
        // SAFETY: writing needs `&mut self` in every lane, and starts and ends with a barrier.
        unsafe { View::new(self.window) }
    }
}

impl<T: GpuLayout, Home> fmt::Debug for Tile<'_, T, Home> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tile of {}", self.len())
    }
}
