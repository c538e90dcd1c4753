//! Goes through the nodes that have been added to, and sets them back to zero.

use super::{
    Mesh, each, fixed,
    sums::{RUN, sum_of},
};
use gpu_layout::{Coordinates, Parameter, Vector, accumulate::Number, prelude::*, team::*};

/// A warp takes this many consecutive flags from each of several parts of the mesh, so that full and empty parts even out.
const TOGETHER: usize = 2;

const _: () = assert!(RUN == WARP);

/// A deposit's sums, for teams that have a lane for each flag between them.
#[derive(Parameter)]
pub struct Emptying<'a> {
    pub team: Team<'a>,
    pub planes: InPhase<AtomicView<'a, i64>>,
    pub flags: InPhase<AtomicView<'a, u32>>,
    /// The first is a bound on every sum.
    pub counters: InPhase<AtomicView<'a, u64>>,
}

impl Emptying<'_> {
    /// Calls `empty` once for each node of each flagged run, with the planes and their length, and then lowers the flags.
    #[inline(always)]
    fn for_each(&self, empty: impl Fn(usize, AtomicView<i64>, usize) + Sync) {
        let Self { team, planes, flags, counters } = self;
        let (first, warps) = (team.index() * (team.lanes() / WARP), team.count() * (team.lanes() / WARP));
        // Each part is turned by its own amount, since particles that lie along one side would be at the same place in each.
        let run = |lane: Lane, member: usize| {
            let (part, warp) = (member / TOGETHER, first + lane.index() / WARP);
            let turned =
                warp + ((u64::from((part as u32).wrapping_mul(0x9e37_79b9)) * warps as u64) >> 32) as usize;
            (part * warps + if turned < warps { turned } else { turned - warps }) * TOGETHER
                + member % TOGETHER
        };
        let own = |lane: Lane| run(lane, lane.index() % WARP);
        let pending =
            team.ballot(|lane| own(lane) < flags.get(lane).len() && flags.get(lane).load(own(lane)) != 0);
        team.phase(
            #[inline(always)]
            |lane| {
                let mut pending = pending[lane];
                while pending != 0 {
                    let node = run(lane, pending.trailing_zeros() as usize) * RUN + lane.index() % RUN;
                    empty(node, planes.get(lane), RUN * flags.get(lane).len());
                    pending &= pending - 1;
                }
            },
        );
        // After a panic the flags stay up, so that `clear` finds what is left.
        team.map(|lane| {
            if pending[lane] >> (lane.index() % WARP) & 1 != 0 {
                flags.get(lane).store(own(lane), 0);
            }
            if first + lane.index() == 0 {
                counters.get(lane).store(0, 0);
            }
        });
    }
}

#[kernel]
pub fn clear(sums: Emptying) {
    sums.for_each(|mut at, planes, stride| {
        while at < planes.len() {
            planes.store(at, 0);
            at += stride;
        }
    });
}

/// The nodes of a [`Deposit`](crate::Deposit) that hold a sum of type `V`, each with its record of type `T` in an array, as a
/// kernel's parameter. [`Deposit::collect`](crate::Deposit::collect) makes the argument, and has an example.
///
/// It holds a [`Team`], which is a thread block, so the kernel's body is one call of [`for_each`](Self::for_each). Its other parameters are values and
/// views.
#[derive(Parameter)]
pub struct Collecting<'a, T, V: Number, R: Real = f32, const D: usize = 3>
where
    [usize; D]: Coordinates,
{
    pub(crate) sums: Emptying<'a>,
    pub(crate) records: UnsafeView<'a, T, [usize; D]>,
    pub(crate) mesh: Mesh<R, D>,
    /// What 1 stands for in each component.
    pub(crate) unit: V,
}

impl<T: GpuLayout, V: Number, R: Real, const D: usize> Collecting<'_, T, V, R, D>
where
    [usize; D]: Coordinates,
{
    /// Returns the mesh.
    #[inline(always)]
    pub fn mesh(&self) -> Mesh<R, D> {
        self.mesh
    }

    /// Calls `visit` with the record, the index and the sum of each node whose sum is not zero, and sets that sum to zero.
    #[inline(always)]
    pub fn for_each<const N: usize>(self, visit: impl Fn(&mut T, [usize; D], V) + Sync)
    where
        V: Vector<R, N>,
    {
        let Self { sums, records, mesh, unit } = self;
        sums.for_each(
            #[inline(always)]
            |number, planes, stride| {
                let Some(sum) = sum_of(unit, |plane| planes.load(plane * stride + number)) else { return };
                for plane in 0..N * fixed::parts::<R>() {
                    planes.store(plane * stride + number, 0);
                }
                let nodes = mesh.nodes().map(|count| (count as u32).max(1));
                let (row, x) = (number as u32 / nodes[0], number as u32 % nodes[0]);
                let node = if D == 2 { [x, row, 0] } else { [x, row % nodes[1], row / nodes[1]] };
                let node = each(|k| node[k] as usize);
                // SAFETY: each number has one lane, and no two numbers have the same node.
                unsafe { records.assume_exclusive() }.update(
                    node,
                    #[inline(always)]
                    |record| visit(record, node, sum),
                );
            },
        );
    }
}

impl<T: GpuLayout, V: Number, R: Real, const D: usize> core::fmt::Debug for Collecting<'_, T, V, R, D>
where
    [usize; D]: Coordinates,
{
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "Sums to collect from {:?} nodes", self.mesh.nodes())
    }
}
