//! What every view is underneath: a box of records in a mapping, of no particular type.

use core::ops::{Bound, RangeBounds};
use gpu_layout_runtime::{
    PitchedPtrMut,
    mapping::{Mapping, Offset, Region},
    target::{OFFSET_EACH_COLUMN, keep_narrow, out_of_bounds},
};

#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub(crate) mapping: Mapping,
    pub(crate) region: Region,
    /// The distance between neighbours along `x`, in records. It is 1 except in a column of an array.
    pub(crate) step: usize,
    /// Whether it is such a column. Unlike the step, this is a constant, so a loop need not test it in each turn.
    pub(crate) is_column: bool,
    /// The capacity of the vector if this is all of it, or else the number of records.
    pub(crate) capacity: usize,
    /// Promises that the extents, and the index of each row's start, fit in 32 bits. It is a constant in each entry point,
    /// and false for a line, which would gain nothing.
    pub(crate) narrow: bool,
    /// Promises that the records are not in a team's shared memory. It is a constant too.
    pub(crate) global: bool,
}

impl Window {
    #[inline(always)]
    pub(crate) const fn new(mapping: Mapping, region: Region) -> Self {
        Self {
            mapping,
            region,
            step: 1,
            is_column: false,
            capacity: region.count(),
            narrow: false,
            global: false,
        }
    }

    /// No window is narrow on the CPU. Saying so spares a helper that is not inlined the test.
    #[inline(always)]
    const fn is_narrow(&self) -> bool {
        !OFFSET_EACH_COLUMN && self.narrow
    }

    #[inline(always)]
    pub(crate) const fn contains(&self, [x, y, z]: [usize; 3]) -> bool {
        let [width, height, depth] = self.region.extent;
        if self.is_narrow() {
            // The first test mostly folds away, and leaves one instruction for each axis.
            (x | y | z <= u32::MAX as usize)
                & ((x as u32) < width as u32)
                & ((y as u32) < height as u32)
                & ((z as u32) < depth as u32)
        } else {
            (x < width) & (y < height) & (z < depth)
        }
    }

    /// Panics if the index lies outside.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn check<I: super::Coordinates>(&self, index: I) {
        if !self.contains(index.widen(0)) {
            let extent = I::narrow(self.region.extent).widen(1);
            // The check has only the low halves of a narrow extent at hand.
            let extent = if self.is_narrow() { extent.map(|len| len as u32 as usize) } else { extent };
            out_of_bounds(I::RANK, index.widen(0), extent);
        }
    }

    #[inline(always)]
    pub(crate) const fn index(&self, [x, y, z]: [usize; 3]) -> usize {
        self.region.index([x * self.step, y, z])
    }

    /// A mapping, and the index in it of the record at a position inside the window. The sum is split between the two
    /// in the way that leaves the least work for each column.
    #[inline(always)]
    pub(crate) fn place(&self, position @ [x, y, z]: [usize; 3]) -> (Mapping, usize) {
        if self.is_narrow() {
            // One instruction adds a 32-bit row to an address, and neighbours in a row differ by a constant.
            let [row, plane] = self.region.pitch;
            let row = (y as u32).wrapping_mul(row as u32).wrapping_add((z as u32).wrapping_mul(plane as u32));
            (self.mapping.skip(x * self.step), keep_narrow(row) as usize)
        } else if OFFSET_EACH_COLUMN {
            (self.mapping, self.index(position))
        } else {
            (self.mapping.skip(self.index(position)), 0)
        }
    }

    /// [`Self::place`], for looking up a `T`. A line with one column has its start computed once, so that a GPU finds each
    /// address in one instruction. That needs no spare register, which might be one that an earlier load has yet to fill.
    #[inline(always)]
    pub(crate) fn place_to_gather<T: crate::GpuLayout, I: super::Coordinates>(
        &self,
        index: I,
    ) -> (Mapping, usize) {
        if const { I::RANK == 1 && T::SHAPE.narrowest == T::SHAPE.packed } {
            (self.mapping, self.index(index.widen(0)))
        } else {
            self.place(index.widen(0))
        }
    }

    #[inline(always)]
    pub(crate) const fn field(self, offset: Offset) -> Self {
        Self { mapping: self.mapping.field(offset), ..self }
    }

    /// The box from `origin` with this extent, if it lies inside.
    #[inline(always)]
    pub(crate) fn part(self, origin: [usize; 3], extent: [usize; 3]) -> Option<Self> {
        let fits = |axis: usize| {
            origin[axis] <= self.region.extent[axis]
                && extent[axis] <= self.region.extent[axis] - origin[axis]
        };
        (fits(0) && fits(1) && fits(2)).then(|| {
            let part = Self::new(self.mapping.skip(self.index(origin)), Region { extent, ..self.region });
            Self {
                step: self.step,
                is_column: self.is_column,
                narrow: self.narrow,
                global: self.global,
                ..part
            }
        })
    }

    /// A range along `x`, if it lies inside.
    #[inline(always)]
    pub(crate) fn range(self, range: impl RangeBounds<usize>) -> Option<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.checked_add(1)?,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.checked_add(1)?,
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.region.extent[0],
        };
        self.part([start, 0, 0], [end.checked_sub(start)?, 1, 1])
    }

    #[inline(always)]
    pub(crate) fn row(self, y: usize) -> Option<Self> {
        Self { narrow: false, ..self }.part([0, y, 0], [self.region.extent[0], 1, 1])
    }

    #[inline(always)]
    pub(crate) fn plane(self, z: usize) -> Option<Self> {
        self.part([0, 0, z], [self.region.extent[0], self.region.extent[1], 1])
    }

    /// One column of a plane, as a line. `x` must be inside.
    #[inline(always)]
    pub(crate) const fn column(self, x: usize) -> Self {
        let line = Self::new(self.mapping.skip(x * self.step), Region::line(self.region.extent[1]));
        Self { step: self.region.pitch[0], is_column: true, ..line }
    }

    /// A walk down a column of an array meets a new line at each step, which the CPU does not foresee. So this
    /// fetches the lines that the next columns will need. It folds away for any other view.
    #[inline(always)]
    pub(crate) fn look_ahead<T: crate::GpuLayout, I: super::Coordinates>(&self, index: I) {
        if I::RANK == 1 && self.is_column {
            crate::record::access::look_ahead::<T>(&self.mapping, self.index(index.widen(0)));
        }
    }

    /// The address of the first record, if they are scalars that lie next to each other along `x`.
    #[inline(always)]
    pub(crate) fn scalars<T>(self) -> Option<*mut T> {
        let Mapping { lanes, tile_bytes, flat, shift, .. } = self.mapping;
        let adjacent = flat || shift == Mapping::ONE_TILE || tile_bytes == lanes * size_of::<T>();
        (adjacent && self.step == 1).then(|| self.mapping.base.cast::<T>().wrapping_add(self.mapping.first))
    }

    /// The address of the first record with the pitch of the rows, if they are scalars that lie next to each other along `x`.
    #[inline(always)]
    pub(crate) fn pitched<T>(self) -> Option<PitchedPtrMut<T>> {
        self.scalars().map(|first| PitchedPtrMut::new(first, self.region.pitch[0] * size_of::<T>()))
    }
}
