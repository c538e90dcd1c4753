//! Reads the neighbours of one point.

use gpu_layout::{Parameter, prelude::*};

/// Four indices of neighbours, which are loaded together. A point's own index pads its last four.
pub type Quad = Whole<[u32; 4]>;

/// The invocation's own part of a [`NeighborList`](crate::NeighborList), as a kernel's parameter.
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::Neighbors;
///
/// /// Called as `density(&mut out, &list, &masses)`.
/// #[kernel]
/// fn density(out: &mut f32, neighbors: Neighbors, masses: View<f32>) {
///     *out = neighbors.iter().map(|j| masses.at(j)).sum();
/// }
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
    /// From the point's count, and its column of the list.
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

    /// Their indices.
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

    /// The quickest way through them: `fetch` takes their indices four at a time, padded with the point's own, and
    /// `finish` takes what it returns, in the same order. Split the work about evenly, with the loads in `fetch`.
    /// A GPU loads the next indices meanwhile, and the CPU overlaps each `finish` with the next `fetch`.
    #[inline(always)]
    #[track_caller]
    pub fn for_each_quad<F>(&self, fetch: impl FnMut([u32; 4]) -> F, finish: impl FnMut(F)) {
        crate::tuning::pipeline(self.filled(), |quad| quad, fetch, finish);
    }
}
