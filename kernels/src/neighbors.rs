//! Lists each point's neighbours.

use crate::cells::Lattice;
use gpu_layout::prelude::*;

#[cfg(not(target_os = "cuda"))]
use {
    crate::CellList,
    gpu_layout::{Error, Records, Result, accumulate::Greatest},
};

/// The cells next to `cell` on one axis, itself included and each once: the first of them, and how many. They
/// may run past the last cell, and then go on from the first.
#[inline(always)]
fn adjacent(cell: u32, cells: u32, periodic: bool) -> (u32, u32) {
    if !periodic {
        (cell.saturating_sub(1), (cell + 2).min(cells) - cell.saturating_sub(1))
    } else if cells <= 3 {
        (0, cells)
    } else {
        (if cell == 0 { cells - 1 } else { cell - 1 }, 3)
    }
}

#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>, block = 128)]
fn search<R: Real, const D: usize>(
    count: &mut u32,
    #[column] mut found: ViewMut<u32>,
    point: &Whole<[R; D]>,
    #[index] i: usize,
    (lattice, reach): (Lattice<R, D>, R),
    starts: View<u32>,
    order: View<u32>,
    sorted: View<Whole<[R; D]>>,
    most: Max<u32>,
) {
    let (own, cells) = (lattice.cell_of(point.0), lattice.cells);
    let around = |k: usize| adjacent(own[k], cells[k], k < D && lattice.domain.is_periodic(k));
    let ((x, width), (y, height), (z, depth)) = (around(0), around(1), around(2));
    let wrapped = |cell: u32, k: usize| if cell >= cells[k] { cell - cells[k] } else { cell };
    let mut total = 0;
    for z in z..z + depth {
        for y in y..y + height {
            // A row of cells is one run of points, or two where it crosses the boundary.
            let row = lattice.number([0, wrapped(y, 1), wrapped(z, 2)]);
            let (mut first, mut end) = (x, x + width);
            loop {
                let run = starts.at(row + first as usize) as usize
                    ..starts.at(row + end.min(cells[0]) as usize) as usize;
                let indices = order.slice(run.clone());
                sorted.slice(run).iter().enumerate().for_each(|(k, other)| {
                    if lattice.domain.separation(point.0, other.0).1 < reach * reach
                        && indices.at(k) != i as u32
                    {
                        if total < found.len() {
                            found.set(total, indices.at(k));
                        }
                        total += 1;
                    }
                });
                if end <= cells[0] {
                    break;
                }
                (first, end) = (0, end - cells[0]);
            }
        }
    }
    *count = total as u32;
    most.add(*count);
}

/// For each point, the indices of all others within reach of it, in an order that is the same on every run.
///
/// A kernel takes [`counts`](Self::counts) as `&u32`, and [`indices`](Self::indices) as a `#[column] View<u32>`.
/// Distances are to the nearest periodic image, so each neighbour is listed once.
#[cfg(not(target_os = "cuda"))]
#[derive(Debug)]
pub struct NeighborList {
    counts: GpuVec<u32>,
    indices: GpuArray2<u32>,
    most: Total<u32, Greatest>,
}

#[cfg(not(target_os = "cuda"))]
impl NeighborList {
    /// An empty list.
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            counts: GpuVec::new(device),
            indices: GpuArray2::filled(device, [0, 0], 0)?,
            most: Total::new(device)?,
        })
    }

    /// Finds the neighbours of the points that `cells` describes. It waits for the device, to learn whether
    /// they all had room, and grows if not.
    pub fn build<R: Real, const D: usize>(
        &mut self,
        cells: &CellList<R, D>,
        points: impl Records<Item = Whole<[R; D]>, Index = usize>,
    ) -> Result<()> {
        let points = points.into_slice();
        if points.len() != cells.order.len() {
            let (listed, given) = (cells.order.len(), points.len());
            return Err(Error::LengthMismatch(format!(
                "the cell list was built from {listed} points, not {given}"
            )));
        }
        self.counts.resize(points.len(), 0)?;
        let mut rows = self.indices.extent()[1];
        loop {
            if self.indices.extent() != [points.len(), rows] {
                // The old array goes first, so that the two need not fit together.
                self.indices = GpuArray2::filled(points.device(), [0, 0], 0)?;
                self.indices = GpuArray2::filled(points.device(), [points.len(), rows], 0)?;
            }
            let CellList { lattice, reach, starts, order, sorted, .. } = cells;
            search(
                &mut self.counts,
                &mut self.indices,
                points,
                (*lattice, *reach),
                starts,
                order,
                sorted,
                &mut self.most,
            )?;
            let needed = self.most.get()? as usize;
            if needed <= rows {
                return Ok(());
            }
            rows = needed + needed / 8;
        }
    }

    /// How many neighbours each point has.
    pub fn counts(&self) -> GpuSlice<'_, u32> {
        self.counts.as_slice()
    }

    /// Column `i` starts with the neighbours of point `i`.
    pub fn indices(&self) -> GpuSlice<'_, u32, [usize; 2]> {
        self.indices.as_slice()
    }
}
