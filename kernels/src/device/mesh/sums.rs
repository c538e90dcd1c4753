//! Reads what has been deposited.

use super::{Mesh, each, fixed};
use gpu_layout::{Parameter, Vector, accumulate::Number, prelude::*};

/// This many nodes share a flag, which says whether anything has been added to one of them.
pub const RUN: usize = 32;

/// What a [`Deposit`](crate::Deposit) holds, as a kernel's parameter. The caller passes that by `&`. [`Deposit`](crate::Deposit)
/// has an example.
#[derive(Clone, Copy, Parameter)]
pub struct Sums<'a, V: Number, R: Real = f32, const D: usize = 3> {
    pub(crate) mesh: Mesh<R, D>,
    /// What 1 stands for in each component.
    pub(crate) unit: V,
    pub(crate) planes: View<'a, i64>,
    pub(crate) flags: View<'a, u32>,
}

impl<V: Number, R: Real, const D: usize> Sums<'_, V, R, D> {
    /// Returns the mesh.
    #[inline(always)]
    pub fn mesh(&self) -> Mesh<R, D> {
        self.mesh
    }

    /// Returns a node's sum, or `None` if that is zero in every component. Empty parts of the mesh cost almost no reads.
    /// Where most of it is empty, [`Collecting`](crate::Collecting) is quicker still.
    ///
    /// # Panics
    ///
    /// If the mesh has no such node.
    #[inline(always)]
    #[track_caller]
    pub fn get<const N: usize>(&self, node: [usize; D]) -> Option<V>
    where
        V: Vector<R, N>,
    {
        let nodes = self.mesh.nodes();
        assert!((0..D).fold(true, |all, k| all & (node[k] < nodes[k])), "the mesh has no such node");
        let (node, stride) = (self.mesh.number(node), RUN * self.flags.len());
        if self.flags.at(node / RUN) == 0 {
            return None;
        }
        sum_of(self.unit, |plane| self.planes.at(plane * stride + node))
    }

    /// Returns a node's sum.
    ///
    /// # Panics
    ///
    /// If the mesh has no such node.
    #[inline(always)]
    #[track_caller]
    pub fn at<const N: usize>(&self, node: [usize; D]) -> V
    where
        V: Vector<R, N>,
    {
        self.get(node).unwrap_or(V::from_components([R::ZERO; N]))
    }
}

impl<V: Number, R: Real, const D: usize> core::fmt::Debug for Sums<'_, V, R, D> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "Sums on {:?} nodes", self.mesh.nodes())
    }
}

/// The sum that a node's integers stand for, unless they are all zero.
#[inline(always)]
pub(super) fn sum_of<V: Vector<R, N>, R: Real, const N: usize>(
    unit: V,
    integer: impl Fn(usize) -> i64,
) -> Option<V> {
    let parts = fixed::parts::<R>();
    let sums: [[i64; 2]; N] = each(|c| each(|part| if part < parts { integer(parts * c + part) } else { 0 }));
    let (any, unit) = (sums.iter().fold(0, |any, sum| any | sum[0] | sum[1]), unit.into_components());
    (any != 0).then(|| V::from_components(each(|c| fixed::value::<R>(sums[c]) * unit[c])))
}
