//! A regular grid of nodes over a domain, and the transfers between it and particles.

pub mod collect;
pub mod deposit;
pub mod fixed;
pub mod stencil;
pub mod sums;
pub mod tiles;

use super::{domain::Domain, each};
use gpu_layout::{Vector, prelude::*};
use stencil::Stencil;

/// A regular grid over a [`Domain`], in 2 or 3 dimensions. It holds no values: those are in a `GpuArray2` or `GpuArray3` whose
/// extent is [`nodes`](Self::nodes). Kernels take it by value.
///
/// The nodes are the corners of the cells, and node 0 is at the domain's lowest corner. So a periodic axis has as many nodes as
/// cells, and an open one has one more. A point beyond an open side counts as on that side, and weight that would fall beyond
/// it goes to the node at the side. The weights of a point therefore always add up to 1.
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::{Domain, Mesh};
///
/// #[kernel]
/// fn probe(found: &mut f32, point: &[f32; 2], mesh: Mesh<f32, 2>, heights: View2<f32>) {
///     *found = mesh.linear(*point).interpolate(heights);
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let (device, mesh) = (Device::cpu(), Mesh::new(Domain::new([0.0; 2], [2.0; 2], [false; 2]), [1, 1])?);
/// let heights = GpuArray2::from_slice(&device, mesh.nodes(), &[0.0, 4.0, 0.0, 4.0])?;
/// let points: GpuVec<_> = GpuVec::from_slice(&device, &[[0.5, 1.0]])?;
/// let mut found: GpuVec<_> = GpuVec::filled(&device, 1, 0.0)?;
/// probe(&mut found, &points, mesh, &heights)?;
/// assert_eq!(found.to_vec()?, [1.0]);
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
#[doc(alias("grid", "PIC", "MPM"))]
pub struct Mesh<R = f32, const D: usize = 3> {
    low: [R; D],
    spacing: [R; D],
    cells_per_length: [R; D],
    cells: [R; D],
    /// `1 / cells` on a periodic axis, and 0 on an open one.
    frequency: [R; D],
    nodes: [i32; D],
    /// The number of nodes on a periodic axis, and 0 on an open one.
    period: [i32; D],
}

impl<R: Real, const D: usize> Mesh<R, D> {
    /// The counts must be from 1 to 2²⁰, and at least 4 on a periodic axis.
    pub(crate) fn with_cells(domain: Domain<R, D>, counts: [i32; D]) -> Self {
        use core::array::from_fn;
        let (side, cells) = (domain.side(), counts.map(R::from_i32));
        Self {
            low: domain.low(),
            spacing: from_fn(|k| side[k] / cells[k]),
            cells_per_length: from_fn(|k| cells[k] / side[k]),
            cells,
            frequency: from_fn(|k| if domain.is_periodic(k) { cells[k].recip() } else { R::ZERO }),
            nodes: from_fn(|k| counts[k] + i32::from(!domain.is_periodic(k))),
            period: from_fn(|k| if domain.is_periodic(k) { counts[k] } else { 0 }),
        }
    }

    /// Returns the number of nodes along each axis.
    #[inline(always)]
    pub fn nodes(&self) -> [usize; D] {
        each(|k| self.nodes[k] as u32 as usize)
    }

    /// Returns the distance between nodes along each axis.
    #[inline(always)]
    pub fn spacing(&self) -> [R; D] {
        self.spacing
    }

    /// Returns the place of a node.
    #[inline(always)]
    pub fn position<P: Vector<R, D>>(&self, node: [usize; D]) -> P {
        P::from_components(each(|k| R::from_i32(node[k] as i32).mul_add(self.spacing[k], self.low[k])))
    }

    /// Returns the 2 nodes on each axis around a point, with linear weights. This is also called cloud in cell.
    #[inline(always)]
    #[doc(alias = "CIC")]
    pub fn linear<P: Vector<R, D>>(&self, point: P) -> Stencil<P, 2, R, D> {
        Stencil::new(*self, point)
    }

    /// Returns the 3 nodes on each axis around a point, with the weights of a quadratic B-spline. This is also called a
    /// triangular-shaped cloud.
    #[inline(always)]
    #[doc(alias = "TSC")]
    pub fn quadratic<P: Vector<R, D>>(&self, point: P) -> Stencil<P, 3, R, D> {
        Stencil::new(*self, point)
    }

    /// Returns the 4 nodes on each axis around a point, with the weights of a cubic B-spline.
    #[inline(always)]
    pub fn cubic<P: Vector<R, D>>(&self, point: P) -> Stencil<P, 4, R, D> {
        Stencil::new(*self, point)
    }

    /// A point's place in units of cells, from 0 to their number. It is NaN if the point is not finite.
    #[inline(always)]
    fn locate(&self, point: [R; D]) -> [R; D] {
        each(
            #[inline(always)]
            |k| {
                let at = (point[k] - self.low[k]) * self.cells_per_length[k];
                let at = (at * self.frequency[k]).floor().mul_add(-self.cells[k], at);
                if at.is_nan() { at } else { at.max(R::ZERO).min(self.cells[k]) }
            },
        )
    }

    /// The node that stands for one which may be up to a period beyond a side.
    #[inline(always)]
    fn fold(&self, axis: usize, node: i32) -> usize {
        let (last, period) = (self.nodes[axis].wrapping_sub(1), self.period[axis]);
        let shift = if node < 0 {
            period
        } else if node > last {
            period.wrapping_neg()
        } else {
            0
        };
        node.wrapping_add(shift).min(last).max(0) as u32 as usize
    }

    /// A node's number, with `x` fastest.
    #[inline(always)]
    fn number(&self, node: [usize; D]) -> usize {
        (0..D).rfold(0, |number, k| number * self.nodes[k] as u32 + node[k] as u32) as usize
    }
}
