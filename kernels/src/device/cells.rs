//! A counting sort of points by cell.

use super::{is_finite, lattice::Lattice};
use gpu_layout::prelude::*;

/// A point's cell, and its place there in order of arrival.
pub type Ticket = [u32; 2];

#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn pack<R: Real, const D: usize>(point: &mut Whole<[R; D]>, columns: &[R; D]) {
    point.0 = *columns;
}

#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn unpack<R: Real, const D: usize>(columns: &mut [R; D], point: &Whole<[R; D]>) {
    *columns = point.0;
}

/// Points that are not finite are spread over all the cells, where they cost each search little.
#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn count<R: Real, const D: usize>(
    ticket: &mut Ticket,
    point: &Whole<[R; D]>,
    #[index] i: usize,
    lattice: Lattice<R, D>,
    counts: AtomicView<u32>,
) {
    let cell = if is_finite(point.0) {
        lattice.cell_of(point.0)
    } else {
        (i as u32 % (counts.len() - 1) as u32) as usize
    };
    *ticket = [cell as u32, counts.fetch_add(cell, 1)];
}

#[kernel]
pub fn place(&[cell, arrival]: &Ticket, #[index] i: usize, starts: View<u32>, arrivals: AtomicView<u32>) {
    arrivals.store((starts.at(cell as usize) + arrival) as usize, i as u32);
}

/// The order of arrival varies from run to run, so each cell's points are ranked by index.
#[kernel]
pub fn rank(
    &[cell, _]: &Ticket,
    #[index] i: usize,
    starts: View<u32>,
    arrivals: View<u32>,
    order: AtomicView<u32>,
) {
    let members = starts.at(cell as usize) as usize..starts.at(cell as usize + 1) as usize;
    let earlier = arrivals.slice(members.clone()).iter().filter(|&other| other < i as u32).count();
    order.store(members.start + earlier, i as u32);
}
