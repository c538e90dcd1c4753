//! How a record is addressed in one, two or three dimensions.

/// An index or an extent: `usize`, `[x, y]` or `[x, y, z]`. `x` runs along a row, where neighbours are adjacent in memory.
/// Sealed.
///
/// [`View2`](crate::View2) has an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an index",
    note = "write `usize`, `[usize; 2]` or `[usize; 3]`"
)]
pub trait Coordinates: Copy + PartialEq + core::fmt::Debug + Send + Sync + 'static + crate::Sealed {
    /// The number of dimensions.
    const RANK: usize;

    /// A signed distance along each axis: `isize`, `[isize; 2]` or `[isize; 3]`.
    type Offset: Copy;

    #[doc(hidden)]
    fn widen_offset(offset: Self::Offset) -> [isize; 3];

    /// Returns three coordinates, with `filler` in the dimensions that it lacks.
    #[doc(hidden)]
    fn widen(self, filler: usize) -> [usize; 3];

    #[doc(hidden)]
    fn narrow(all: [usize; 3]) -> Self;
}

impl crate::Sealed for [usize; 2] {}
impl crate::Sealed for [usize; 3] {}

impl Coordinates for usize {
    const RANK: usize = 1;

    type Offset = isize;

    #[inline(always)]
    fn widen_offset(offset: isize) -> [isize; 3] {
        [offset, 0, 0]
    }

    #[inline(always)]
    fn widen(self, filler: usize) -> [usize; 3] {
        [self, filler, filler]
    }

    #[inline(always)]
    fn narrow(all: [usize; 3]) -> Self {
        all[0]
    }
}

impl Coordinates for [usize; 2] {
    const RANK: usize = 2;

    type Offset = [isize; 2];

    #[inline(always)]
    fn widen_offset(offset: [isize; 2]) -> [isize; 3] {
        [offset[0], offset[1], 0]
    }

    #[inline(always)]
    fn widen(self, filler: usize) -> [usize; 3] {
        [self[0], self[1], filler]
    }

    #[inline(always)]
    fn narrow(all: [usize; 3]) -> Self {
        [all[0], all[1]]
    }
}

impl Coordinates for [usize; 3] {
    const RANK: usize = 3;

    type Offset = [isize; 3];

    #[inline(always)]
    fn widen_offset(offset: [isize; 3]) -> [isize; 3] {
        offset
    }

    #[inline(always)]
    fn widen(self, _: usize) -> [usize; 3] {
        self
    }

    #[inline(always)]
    fn narrow(all: [usize; 3]) -> Self {
        all
    }
}
