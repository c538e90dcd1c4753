//! From an address back to a column and an index.

use super::Window;
use crate::{
    GpuLayout,
    record::{
        coding::Coded,
        leaf::{Bits, Cursor, Visitor},
    },
};
use gpu_layout_runtime::mapping::Column;

impl Window {
    /// The column's number and the record's position, if the address is in one of these records of type `T`.
    pub(crate) fn locate<T: GpuLayout>(self, address: *const u8) -> Option<(usize, [usize; 3])> {
        if T::SHAPE.coded && self.mapping.values {
            // Rust's own bytes for an enum are no columns.
            return None;
        }
        let mut search = Locate { window: self, address: address.addr(), columns: 0, found: None };
        // SAFETY: the visitor only computes.
        unsafe { T::visit(&mut search, Cursor::START) };
        search.found
    }
}

struct Locate {
    window: Window,
    address: usize,
    columns: usize,
    found: Option<(usize, [usize; 3])>,
}

impl Locate {
    fn try_column(&mut self, column: Column) {
        let Window { mapping, region, step, .. } = self.window;
        let position = || {
            let distance = self.address.checked_sub(mapping.base.addr() + mapping.start(column.start))?;
            let tile = distance.checked_div(mapping.tile_bytes).unwrap_or(0);
            let (in_tile, width) = (distance - tile * mapping.tile_bytes, mapping.pick(column.width));
            let lane = in_tile.checked_div(width)?;
            let is_own = column.start.group == 0 || in_tile % width < column.width.native;
            let index = (is_own && lane < mapping.lanes)
                .then(|| tile * mapping.lanes + lane)?
                .checked_sub(mapping.first)?;
            let z = if region.extent[2] > 1 { index.checked_div(region.pitch[1])? } else { 0 };
            let y = if region.extent[1] > 1 {
                (index - z * region.pitch[1]).checked_div(region.pitch[0])?
            } else {
                0
            };
            let position = [(index - region.index([0, y, z])).checked_div(step)?, y, z];
            (self.window.contains(position) && self.window.index(position) == index).then_some(position)
        };
        self.found = self.found.or(position().map(|position| (self.columns, position)));
        self.columns += usize::from(column.width.native != 0);
    }
}

impl Visitor for Locate {
    unsafe fn leaf<B: Bits>(&mut self, at: Cursor) {
        self.try_column(at.leaf::<B>().0);
    }

    unsafe fn whole<W: GpuLayout>(&mut self, at: Cursor) {
        self.try_column(at.leaf::<W>().0);
    }

    unsafe fn coded<C: Coded>(&mut self, at: Cursor) {
        C::SHAPE.for_each_slot_column(at.offset, |column| self.try_column(column));
    }
}
