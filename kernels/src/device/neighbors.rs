//! Reads the neighbours of one point.

use gpu_layout::prelude::*;

/// Four indices of neighbours, which are loaded together. A point's own index pads its last four.
pub type Quad = Whole<[u32; 4]>;

/// One point's part of a [`NeighborList`](crate::NeighborList), inside a kernel.
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::{Neighbors, Quad};
///
/// /// Called as `density(&mut out, list.counts(), list.quads(), &masses)`.
/// #[kernel]
/// fn density(out: &mut f32, count: &u32, #[column] quads: View<Quad>, masses: View<f32>) {
///     *out = Neighbors::new(*count, quads).iter().map(|j| masses.at(j)).sum();
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Neighbors<'a> {
    count: usize,
    quads: View<'a, Quad>,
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
        let len = count.div_ceil(4) as usize;
        assert!(len <= quads.len(), "a point has more neighbours than the list has room for");
        Self { count: count as usize, quads: quads.slice(..len) }
    }

    /// Their indices.
    #[inline(always)]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = usize> + use<'a> {
        let quads = self.quads;
        (0..self.count).map(move |k| {
            let [a, b, c, d] = quads.at(k / 4).0;
            let (even, odd) = if k % 4 < 2 { (a, b) } else { (c, d) };
            (if k % 2 == 0 { even } else { odd }) as usize
        })
    }

    /// The quickest way through them: `fetch` takes their indices four at a time, padded with the point's own, and
    /// `finish` takes what it returns, in the same order. Split the work about evenly, with the loads in `fetch`.
    /// A GPU loads the next indices meanwhile, and the CPU overlaps each `finish` with the next `fetch`.
    #[inline(always)]
    pub fn for_each_quad<F>(&self, fetch: impl FnMut([u32; 4]) -> F, finish: impl FnMut(F)) {
        crate::tuning::pipeline(self.quads, fetch, finish);
    }
}
