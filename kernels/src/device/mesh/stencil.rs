//! The nodes around a point, their weights, and interpolation from them.

use super::{Mesh, each};
use core::marker::PhantomData;
use gpu_layout::{Coordinates, Vector, prelude::*};

/// The `W` nodes on each axis around a point of type `P`, with their weights. A [`Mesh`] makes one, and has an example.
///
/// Its methods read an array that has a [`Vector`] for each node, or a single number. They panic if the array is smaller than
/// the mesh. A point that is not finite has weights of NaN.
#[derive(Clone, Copy, Debug)]
pub struct Stencil<P, const W: usize, R = f32, const D: usize = 3> {
    pub(super) mesh: Mesh<R, D>,
    /// The lowest node. It may be beyond a side.
    pub(super) first: [i32; D],
    /// The point's distance from that node, in cells.
    from_first: [R; D],
    point: PhantomData<P>,
}

/// One node of a [`Stencil`], as [`Stencil::for_each`] passes it. What a kernel does not use of it is not computed.
///
/// ```
/// use gpu_layout_kernels::{Domain, Mesh};
///
/// let mesh = Mesh::new(Domain::new([0.0_f32; 2], [4.0; 2], [true; 2]), [4, 4])?;
/// let mut weights = Vec::new();
/// mesh.linear([0.25, 0.0]).for_each(|node| weights.push((node.index, node.weight)));
/// assert_eq!(weights, [([0, 0], 0.75), ([1, 0], 0.25), ([0, 1], 0.0), ([1, 1], 0.0)]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Node<P, R = f32, const D: usize = 3> {
    /// The node's index in an array of the mesh's nodes.
    pub index: [usize; D],
    /// The node's share of the point.
    pub weight: R,
    /// The gradient of the weight with respect to the point.
    pub gradient: P,
    /// The vector to the node from the point.
    pub offset: P,
}

impl<P: Vector<R, D>, const W: usize, R: Real, const D: usize> Stencil<P, W, R, D> {
    #[inline(always)]
    pub(super) fn new(mesh: Mesh<R, D>, point: P) -> Self {
        let at = mesh.locate(point.into_components());
        let first: [R; D] = each(|k| (at[k] - R::from_f64(W as f64 / 2.0 - 1.0)).floor());
        let from_first = each(|k| at[k] - first[k]);
        Self { mesh, first: each(|k| first[k].to_i32()), from_first, point: PhantomData }
    }

    /// Returns the weighted sum of the nodes' values.
    #[inline(always)]
    #[track_caller]
    pub fn interpolate<V: Vector<R, N>, const N: usize>(&self, values: View<V, [usize; D]>) -> V
    where
        [usize; D]: Coordinates,
    {
        self.contract(values, |_, _| R::ZERO).0
    }

    /// Returns the derivative of [`interpolate`](Self::interpolate) along each axis.
    #[inline(always)]
    #[track_caller]
    pub fn gradient<V: Vector<R, N>, const N: usize>(&self, values: View<V, [usize; D]>) -> [V; D]
    where
        [usize; D]: Coordinates,
    {
        self.contract(
            values,
            #[inline(always)]
            |k, n| self.slope(k, n),
        )
        .1
    }

    /// Returns the value at the point, and the derivative along each axis, of the affine function that fits the nodes best by
    /// weighted least squares. For velocities, the derivatives are the columns of the matrix `C` of APIC and MLS-MPM.
    #[inline(always)]
    #[track_caller]
    #[doc(alias("APIC", "G2P"))]
    pub fn affine<V: Vector<R, N>, const N: usize>(&self, values: View<V, [usize; D]>) -> (V, [V; D])
    where
        [usize; D]: Coordinates,
    {
        // The weights have a variance of `W / 12` cells squared. That of linear ones varies, and their fit is their gradient.
        self.contract(
            values,
            #[inline(always)]
            |k, n| match W {
                2 => self.slope(k, n),
                _ => {
                    let factor = R::from_f64(12.0 / W as f64) * self.mesh.cells_per_length[k];
                    factor * self.weight(k, n) * self.offset(k, n)
                }
            },
        )
    }

    /// Calls `visit` for each node, with `x` fastest. At an open side, several may have the same index.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(Node<P, R, D>)) {
        Self::for_each_step(
            #[inline(always)]
            |steps| visit(self.node(steps)),
        );
    }

    /// Calls `visit` with each node's steps from the first.
    #[inline(always)]
    pub(super) fn for_each_step(mut visit: impl FnMut([usize; D])) {
        for z in 0..if D == 3 { W } else { 1 } {
            for y in 0..W {
                for x in 0..W {
                    visit(each(|k| [x, y, z][k]));
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn node(&self, steps: [usize; D]) -> Node<P, R, D> {
        let gradient = each(
            #[inline(always)]
            |axis| {
                product::<R, D>(each(|k| {
                    if k == axis { self.slope(k, steps[k]) } else { self.weight(k, steps[k]) }
                }))
            },
        );
        Node {
            index: self.index(steps),
            weight: self.whole_weight(steps),
            gradient: P::from_components(gradient),
            offset: P::from_components(each(|k| self.offset(k, steps[k]) * self.mesh.spacing[k])),
        }
    }

    #[inline(always)]
    pub(super) fn index(&self, steps: [usize; D]) -> [usize; D] {
        each(|k| self.mesh.fold(k, self.first[k].wrapping_add(steps[k] as i32)))
    }

    #[inline(always)]
    pub(super) fn whole_weight(&self, steps: [usize; D]) -> R {
        product::<R, D>(each(|k| self.weight(k, steps[k])))
    }

    /// The largest weight that a node can have, or NaN if the weights are.
    #[inline(always)]
    pub(super) fn peak(&self) -> R {
        let peak = product([R::from_f64([1.0, 0.75, 2.0 / 3.0][W - 2]); D]);
        (0..D).fold(peak, |peak, k| self.from_first[k].mul_add(R::ZERO, peak))
    }

    /// The distance to node `n` of an axis from the point, in cells.
    #[inline(always)]
    pub(super) fn offset(&self, axis: usize, n: usize) -> R {
        R::from_i32(n as i32) - self.from_first[axis]
    }

    #[inline(always)]
    fn weight(&self, axis: usize, n: usize) -> R {
        let (r, c) = (self.offset(axis, n).abs(), R::from_f64);
        let rest = c(W as f64 / 2.0) - r;
        match (W, n == 0 || n == W - 1) {
            (2, _) => rest,
            (3, true) => c(0.5) * rest * rest,
            (3, false) => r.mul_add(-r, c(0.75)),
            (_, true) => c(1.0 / 6.0) * rest * rest * rest,
            (_, false) => (r * r).mul_add(c(0.5).mul_add(r, -R::ONE), c(2.0 / 3.0)),
        }
    }

    /// The derivative of a weight with respect to the point.
    #[inline(always)]
    fn slope(&self, axis: usize, n: usize) -> R {
        let (offset, c) = (self.offset(axis, n), R::from_f64);
        let (rest, side) = (c(W as f64 / 2.0) - offset.abs(), if n == 0 { -R::ONE } else { R::ONE });
        let per_cell = match (W, n == 0 || n == W - 1) {
            (2, _) => side,
            (3, true) => side * rest,
            (3, false) => offset + offset,
            (_, true) => side * c(0.5) * rest * rest,
            (_, false) => offset * c(-1.5).mul_add(offset.abs(), c(2.0)),
        };
        per_cell * self.mesh.cells_per_length[axis]
    }

    /// Sums the values with the weights, and for each axis with `other` in place of that axis's weights. It takes one axis at a
    /// time, which needs less than half the products.
    #[inline(always)]
    #[track_caller]
    fn contract<V: Vector<R, N>, const N: usize>(
        &self,
        values: View<V, [usize; D]>,
        other: impl Fn(usize, usize) -> R,
    ) -> (V, [V; D])
    where
        [usize; D]: Coordinates,
    {
        let (extent, nodes) = (values.extent(), self.mesh.nodes());
        let fits = (0..D).fold(true, |all, k| all & (nodes[k].wrapping_sub(1) < extent[k]));
        assert!(fits, "an array is smaller than the mesh");
        // Each sum has the weights first, and then `other` on each axis so far.
        let mut whole = [[R::ZERO; N]; 4];
        for z in 0..if D == 3 { W } else { 1 } {
            let mut plane = [[R::ZERO; N]; 4];
            for y in 0..W {
                let mut row = [[R::ZERO; N]; 4];
                for x in 0..W {
                    // SAFETY: each coordinate is below the mesh's count of nodes, which is above zero and fits the array.
                    let value =
                        unsafe { values.get_unchecked(self.index(each(|k| [x, y, z][k]))) }.into_components();
                    add_along(&mut row, 0, x, [self.weight(0, x), other(0, x)], &[value; 4]);
                }
                add_along(&mut plane, 1, y, [self.weight(1, y), other(1, y)], &row);
            }
            match D {
                3 => add_along(&mut whole, 2, z, [self.weight(D - 1, z), other(D - 1, z)], &plane),
                _ => whole = plane,
            }
        }
        (V::from_components(whole[0]), each(|k| V::from_components(whole[k + 1])))
    }
}

/// Adds what has been summed along the lower axes, at node `n` of an axis.
#[inline(always)]
fn add_along<R: Real, const N: usize>(
    sums: &mut [[R; N]; 4],
    axis: usize,
    n: usize,
    [weight, other]: [R; 2],
    terms: &[[R; N]; 4],
) {
    for t in 0..axis + 2 {
        let (factor, term) = if t > axis { (other, terms[0]) } else { (weight, terms[t]) };
        for c in 0..N {
            sums[t][c] = if n == 0 { factor * term[c] } else { factor.mul_add(term[c], sums[t][c]) };
        }
    }
}

/// Multiplies the factors from the last axis down, so that the nodes of a row share all products but one.
#[inline(always)]
fn product<R: Real, const D: usize>(factors: [R; D]) -> R {
    (0..D - 1).rfold(factors[D - 1], |product, k| product * factors[k])
}
