//! Reads the neighbours of one point.

use gpu_layout::{Parameter, prelude::*};

/// Four indices of neighbours, which are loaded together. A point's own index pads the last quad of its list.
pub type Quad = Whole<[u32; 4]>;

/// The invocation's own part of a [`NeighborList`](crate::NeighborList), as a kernel's parameter.
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::{CellList, Domain, NeighborList, Neighbors};
///
/// /// Adds up the masses of a point's neighbours.
/// #[kernel]
/// fn density(out: &mut f32, neighbors: Neighbors, masses: View<f32>) {
///     *out = neighbors.iter().map(|j| masses.at(j)).sum();
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let (device, domain) = (Device::cpu(), Domain::new([0.0; 3], [8.0; 3], [true; 3]));
/// let points: GpuVec<[f32; 3]> = GpuVec::from_slice(&device, &[[1.0; 3], [1.5; 3], [5.0; 3]])?;
/// let (mut cells, mut list) = (CellList::new(&device, domain, 1.2)?, NeighborList::new(&device)?);
/// cells.build(&points)?;
/// list.build(&cells, &points)?;
///
/// let masses: GpuVec<f32> = GpuVec::from_slice(&device, &[1.0, 2.0, 4.0])?;
/// let mut out = masses.try_clone()?;
/// density(&mut out, &list, &masses)?;
/// assert_eq!(out.to_vec()?, [2.0, 1.0, 0.0]);
/// # Ok(()) }
/// ```
///
/// Its methods panic if the list did not have room for all the point's neighbours, as can happen after a `refill`.
#[derive(Clone, Copy, Debug, Parameter)]
pub struct Neighbors<'a> {
    #[own]
    pub(crate) count: u32,
    #[column]
    pub(crate) quads: View<'a, Quad>,
}

impl<'a> Neighbors<'a> {
    /// Makes a point's neighbours from their number, and the point's column of [`quads`](crate::NeighborList::quads).
    ///
    /// # Panics
    ///
    /// If the column did not have room for them all.
    #[inline(always)]
    #[track_caller]
    pub fn new(count: u32, quads: View<'a, Quad>) -> Self {
        Self { count, quads: Self { count, quads }.filled() }
    }

    /// The part of the column that is in use.
    #[inline(always)]
    #[track_caller]
    pub(super) fn filled(&self) -> View<'a, Quad> {
        let len = self.count.div_ceil(4) as usize;
        assert!(len <= self.quads.len(), "a point has more neighbours than the list has room for");
        self.quads.slice(..len)
    }

    /// Returns the indices of the neighbours.
    #[inline(always)]
    #[track_caller]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = usize> + use<'a> {
        let quads = self.filled();
        (0..self.count as usize).map(move |k| {
            let [a, b, c, d] = quads.at(k / 4).0;
            let (even, odd) = if k % 4 < 2 { (a, b) } else { (c, d) };
            (if k % 2 == 0 { even } else { odd }) as usize
        })
    }

    /// Visits the neighbours in the quickest way. `fetch` takes their indices four at a time, padded with the point's own, and
    /// `finish` takes what it returns, in the same order. Split the work about evenly, with the loads in `fetch`.
    /// A GPU loads the next indices meanwhile, and the CPU overlaps each `finish` with the next `fetch`.
    #[inline(always)]
    #[track_caller]
    pub fn for_each_quad<F>(&self, fetch: impl FnMut([u32; 4]) -> F, finish: impl FnMut(F)) {
        crate::tuning::pipeline(self.filled(), |quad| quad, fetch, finish);
    }
}
