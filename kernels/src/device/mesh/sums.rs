//! Reads and clears what has been deposited.

use super::{Mesh, each, fixed};
use crate::device::{LANES, number};
use gpu_layout::{Parameter, Vector, accumulate::Number, prelude::*, team::*};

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

    /// Returns a node's sum, or `None` if that is zero in every component. Empty parts of the mesh cost almost no reads, so a
    /// kernel that writes only where there is a sum takes time mostly for those.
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
        let parts = fixed::parts::<R>();
        let sums: [[i64; 2]; N] = each(|c| {
            each(|part| if part < parts { self.planes.at((parts * c + part) * stride + node) } else { 0 })
        });
        let (any, unit) =
            (sums.iter().fold(0, |any, sum| any | sum[0] | sum[1]), self.unit.into_components());
        (any != 0).then(|| V::from_components(each(|c| fixed::value::<R>(sums[c]) * unit[c])))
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

/// A team has a flag for each lane, and a warp clears one run at a time.
#[kernel]
pub fn clear(
    team: Team,
    mut flags: Chunk<u32>,
    planes: InPhase<AtomicView<i64>>,
    stride: usize,
    load: InPhase<AtomicView<u64>>,
) {
    let first = team.index() * LANES;
    let pending = team.ballot(|lane| flags.view().get(number(lane)).is_some_and(|flag| flag != 0));
    team.phase(|lane| {
        let (planes, mut pending) = (planes.get(lane), pending[lane]);
        while pending != 0 {
            let run = first + number(lane) / RUN * RUN + pending.trailing_zeros() as usize;
            let mut at = run * RUN + number(lane) % RUN;
            while at < planes.len() {
                planes.store(at, 0);
                at += stride;
            }
            pending &= pending - 1;
        }
        if first + number(lane) == 0 {
            load.get(lane).store(0, 0);
        }
    });
    team.write(&mut flags, |_, _, flag| {
        if *flag != 0 {
            *flag = 0;
        }
    });
}

const _: () = assert!(RUN == WARP);
