//! Adds particles' values to the nodes around them.
//!
//! A block takes one batch of particles, adds their terms to 32-bit sums in shared memory, and then adds those to the mesh's
//! 64-bit sums. A term that is outside the tile, or that might overflow it, goes to the mesh directly, as the same integer.

use super::{
    Mesh, each, fixed,
    stencil::{Node, Stencil},
    sums::RUN,
    tiles::{Batch, Tiling},
};
use crate::tuning::add_in_tile;
use gpu_layout::{Parameter, Vector, accumulate::Number, prelude::*, team::*};

/// A bound on any sum in a tile, and the limit of such bounds on the mesh.
const TILE_LOAD: u64 = 1 << 31;
const MOST_LOAD: u64 = 1 << 62;

/// Particles of type `T` that add values of type `V` to a mesh, as a kernel's parameter. [`Deposit::of`](crate::Deposit::of)
/// makes the argument, and [`Deposit`](crate::Deposit) has an example.
///
/// It holds a [`Team`] (a thread block), so the kernel's body is one call of [`for_each`](Self::for_each). Its other parameters
/// are values and views.
#[derive(Parameter)]
pub struct Depositing<'a, T, V: Number, R: Real = f32, const D: usize = 3> {
    pub(crate) team: Team<'a>,
    pub(crate) tile: Tile<'a, i32>,
    /// No two of these overlap.
    pub(crate) batches: View<'a, Batch<D>>,
    pub(crate) particles: UnsafeView<'a, T>,
    pub(crate) mesh: Mesh<R, D>,
    /// What 1 becomes in each component.
    pub(crate) gain: V,
    pub(crate) planes: InPhase<AtomicView<'a, i64>>,
    pub(crate) flags: InPhase<AtomicView<'a, u32>>,
    /// A bound on every sum, and then the number of particles that have left their tiles.
    pub(crate) counters: InPhase<AtomicView<'a, u64>>,
}

/// The nodes of a mesh, for one particle to add to. [`Depositing::for_each`] lends it, and [`Deposit`](crate::Deposit) has an
/// example.
///
/// Each method takes a [`Stencil`] of the deposit's [`mesh`](Self::mesh). It panics if a position or a value is not finite, or if
/// a value is more than 2²⁹ times the deposit's scale.
pub struct Nodes<'a, V, R = f32, const D: usize = 3> {
    mesh: Mesh<R, D>,
    gain: V,
    batch: Batch<D>,
    tile: AtomicView<'a, i32>,
    planes: AtomicView<'a, i64>,
    flags: AtomicView<'a, u32>,
    /// What this thread may still add to any one sum of the tile.
    room: R,
    /// A bound on what it has added to any one sum of the mesh.
    load: u64,
    strays: u32,
}

impl<T: GpuLayout, V: Number, R: Real, const D: usize> Depositing<'_, T, V, R, D> {
    /// Returns the mesh.
    #[inline(always)]
    pub fn mesh(&self) -> Mesh<R, D> {
        self.mesh
    }

    /// Calls `visit` once for each particle. It may change the particle, and move it too.
    #[inline(always)]
    pub fn for_each<const N: usize>(self, visit: impl Fn(&mut T, &mut Nodes<V, R, D>) + Sync)
    where
        V: Vector<R, N>,
    {
        let Self { team, mut tile, batches, particles, mesh, gain, planes, flags, counters } = self;
        // The additions to the tile rely on this.
        assert!(
            tile.len() == N * fixed::parts::<R>() * Tiling::<D>::NODES,
            "the tile does not suit the deposit"
        );
        let (batch, lanes) = (batches.at(team.index()), team.lanes());
        let room = R::from_i32((0.999 * TILE_LOAD as f32 / lanes as f32) as i32);
        team.write_atomically(
            &mut tile,
            #[inline(always)]
            |lane, tile| {
                let (planes, flags, counters) = (planes.get(lane), flags.get(lane), counters.get(lane));
                let load = if lane.index() == 0 { TILE_LOAD } else { 0 };
                let mut nodes = Nodes { mesh, gain, batch, tile, planes, flags, room, load, strays: 0 };
                let mut index = batch.start as usize + lane.index();
                while index < batch.end as usize {
                    // SAFETY: each particle is in one batch, which has one team, and there it has one lane.
                    unsafe { particles.assume_exclusive() }.update(
                        index,
                        #[inline(always)]
                        |particle| visit(particle, &mut nodes),
                    );
                    index += lanes;
                }
                if nodes.load != 0 {
                    let load = counters.fetch_add(0, nodes.load.min(MOST_LOAD)).saturating_add(nodes.load);
                    assert!(load < MOST_LOAD, "the sums of a deposit may overflow; give it a larger scale");
                }
                if nodes.strays != 0 && batch.is_tiled {
                    counters.add(1, nodes.strays.into());
                }
            },
        );
        let (tile, side) = (tile.view(), Tiling::<D>::SIDE as u32);
        team.map(
            #[inline(always)]
            |lane| {
                let mut place = lane.index();
                while place < Tiling::<D>::NODES {
                    let part = |plane: usize| i64::from(tile.at(plane * Tiling::<D>::NODES + place));
                    let sums: [[i64; 2]; N] = each(|c| {
                        if fixed::parts::<R>() == 1 { [part(c), 0] } else { [part(2 * c), part(2 * c + 1)] }
                    });
                    if sums.iter().fold(0, |any, sum| any | sum[0] | sum[1]) != 0 {
                        let step = |k: usize| (place as u32 / side.pow(k as u32) % side) as i32;
                        let node = mesh.number(each(|k| mesh.fold(k, batch.origin[k] + step(k))));
                        add_to_mesh::<R, N>(planes.get(lane), flags.get(lane), node, sums);
                    }
                    place += lanes;
                }
            },
        );
    }
}

#[inline(always)]
fn add_to_mesh<R, const N: usize>(
    planes: AtomicView<i64>,
    flags: AtomicView<u32>,
    node: usize,
    sums: [[i64; 2]; N],
) {
    let (parts, stride) = (fixed::parts::<R>(), RUN * flags.len());
    flags.store(node / RUN, 1);
    for plane in 0..N * parts {
        planes.add(plane * stride + node, sums[plane / parts][plane % parts]);
    }
}

impl<V: Number, R: Real, const D: usize> Nodes<'_, V, R, D> {
    /// Returns the mesh.
    #[inline(always)]
    pub fn mesh(&self) -> Mesh<R, D> {
        self.mesh
    }

    /// Adds `value`, times its weight, to each node of a stencil.
    #[inline(always)]
    pub fn add<P: Vector<R, D>, const W: usize, const N: usize>(
        &mut self,
        stencil: Stencil<P, W, R, D>,
        value: V,
    ) where
        V: Vector<R, N>,
    {
        let value = self.scaled(value);
        self.add_bounded(
            stencil,
            each(|c| value[c].abs()),
            #[inline(always)]
            |_| value,
        );
    }

    /// Adds an affine function's value at each node of a stencil, times the node's weight. The function has `value` at the
    /// particle, and these derivatives along the axes. This is how APIC and MLS-MPM deposit momentum.
    #[inline(always)]
    #[doc(alias("APIC", "P2G"))]
    pub fn add_affine<P: Vector<R, D>, const W: usize, const N: usize>(
        &mut self,
        stencil: Stencil<P, W, R, D>,
        value: V,
        derivatives: [V; D],
    ) where
        V: Vector<R, N>,
    {
        let (value, gain) = (self.scaled(value), self.gain.into_components());
        let per_cell: [[R; N]; D] =
            each(|k| each(|c| derivatives[k].into_components()[c] * (gain[c] * self.mesh.spacing[k])));
        // No node's weight times its offset is above half the largest weight.
        let bound = each(|c| {
            (0..D).fold(value[c].abs(), |sum, k| R::from_f64(0.5).mul_add(per_cell[k][c].abs(), sum))
        });
        let at_first: [R; N] =
            each(|c| (0..D).fold(value[c], |sum, k| stencil.offset(k, 0).mul_add(per_cell[k][c], sum)));
        self.add_bounded(
            stencil,
            bound,
            #[inline(always)]
            |steps| {
                let mut at_node = at_first;
                for k in (0..D).rev() {
                    if steps[k] > 0 {
                        at_node = each(|c| R::from_i32(steps[k] as i32).mul_add(per_cell[k][c], at_node[c]));
                    }
                }
                at_node
            },
        );
    }

    /// Adds what `value` returns to each node of a stencil, with no further weight. It may be called twice for a node.
    #[inline(always)]
    pub fn add_with<P: Vector<R, D>, const W: usize, const N: usize>(
        &mut self,
        stencil: Stencil<P, W, R, D>,
        value: impl Fn(Node<P, R, D>) -> V,
    ) where
        V: Vector<R, N>,
    {
        let (gain, corner) = (self.gain.into_components(), self.corner(&stencil));
        let term = |steps| -> [R; N] {
            let value = value(stencil.node(steps)).into_components();
            each(|c| value[c] * gain[c])
        };
        let mut left = all_nodes::<W, D>();
        if let Some(corner) = corner
            && stencil.peak().is_finite()
        {
            let (limit, mut most) = (self.room.min(R::from_f64(fixed::SMALL)), R::ZERO);
            Stencil::<P, W, R, D>::for_each_step(
                #[inline(always)]
                |steps| {
                    let term = term(steps);
                    let magnitude = fixed::magnitude(largest::<R, N>(each(|c| term[c].abs())));
                    if magnitude < limit {
                        // SAFETY: both come from this stencil.
                        unsafe { self.add_to_tile(corner, steps, R::ONE, term) };
                        (most, left) = (most.max(magnitude), left & !(1 << number(steps, W)));
                    }
                },
            );
            self.room -= most;
        }
        self.add_directly(&stencil, left, |steps| (R::ONE, term(steps)));
    }

    #[inline(always)]
    fn scaled<const N: usize>(&self, value: V) -> [R; N]
    where
        V: Vector<R, N>,
    {
        let (value, gain) = (value.into_components(), self.gain.into_components());
        each(|c| value[c] * gain[c])
    }

    /// Adds each node's `term` times its weight. No such product may be above `bound` times the largest weight.
    #[inline(always)]
    fn add_bounded<P: Vector<R, D>, const W: usize, const N: usize>(
        &mut self,
        stencil: Stencil<P, W, R, D>,
        bound: [R; N],
        term: impl Fn([usize; D]) -> [R; N],
    ) where
        V: Vector<R, N>,
    {
        let (magnitude, mut left) = (fixed::magnitude(stencil.peak() * largest(bound)), all_nodes::<W, D>());
        if let Some(corner) = self.corner(&stencil)
            && magnitude < self.room.min(R::from_f64(fixed::SMALL))
        {
            Stencil::<P, W, R, D>::for_each_step(
                #[inline(always)]
                // SAFETY: both come from this stencil.
                |steps| unsafe { self.add_to_tile(corner, steps, stencil.whole_weight(steps), term(steps)) },
            );
            (self.room, left) = (self.room - magnitude, 0);
        }
        self.add_directly(
            &stencil,
            left,
            #[inline(always)]
            |steps| (stencil.whole_weight(steps), term(steps)),
        );
    }

    /// The place in the tile of a stencil's first node, if the tile holds all of them.
    #[inline(always)]
    fn corner<P, const W: usize>(&mut self, stencil: &Stencil<P, W, R, D>) -> Option<usize> {
        let is_ours = (0..D).fold(true, |all, k| all & (stencil.mesh.nodes[k] == self.mesh.nodes[k]));
        assert!(is_ours, "a stencil is not of the deposit's mesh");
        let (side, last) = (Tiling::<D>::SIDE, Tiling::<D>::SIDE - W);
        let steps: [usize; D] = each(|k| stencil.first[k].wrapping_sub(self.batch.origin[k]) as u32 as usize);
        let is_inside = steps.iter().fold(true, |all, &step| all & (step <= last));
        self.strays += u32::from(!is_inside);
        is_inside.then(|| number(steps, side))
    }

    /// The steps must be those of a node of the stencil that gave the corner.
    #[inline(always)]
    unsafe fn add_to_tile<const N: usize>(&self, corner: usize, steps: [usize; D], weight: R, term: [R; N])
    where
        V: Vector<R, N>,
    {
        let (place, parts) = (corner + number(steps, Tiling::<D>::SIDE), fixed::parts::<R>());
        for plane in 0..N * parts {
            let integer = fixed::small(weight, term[plane / parts])[plane % parts];
            let index = plane * Tiling::<D>::NODES + place;
            // SAFETY: the place is in the tile, by the caller's promise, and `for_each` has checked the number of planes.
            unsafe { core::hint::assert_unchecked(index < self.tile.len()) };
            add_in_tile(self.tile, index, integer);
        }
    }

    /// Adds the terms of the nodes that have a bit in `left` to the mesh.
    #[inline(always)]
    fn add_directly<P: Vector<R, D>, const W: usize, const N: usize>(
        &mut self,
        stencil: &Stencil<P, W, R, D>,
        mut left: u64,
        term: impl Fn([usize; D]) -> (R, [R; N]),
    ) {
        while left != 0 {
            let steps = each(|k| (left.trailing_zeros() / W.pow(k as u32) as u32 % W as u32) as usize);
            let (weight, term) = term(steps);
            let magnitude = fixed::magnitude(weight * largest::<R, N>(each(|c| term[c].abs())));
            assert!(
                magnitude < R::from_f64(fixed::LARGE) && stencil.peak().is_finite(),
                "a deposited value or its position is not finite, or the value is far above the deposit's scale"
            );
            self.load = self.load.saturating_add(magnitude.to_f64() as u64);
            let node = self.mesh.number(stencil.index(steps));
            add_to_mesh::<R, N>(self.planes, self.flags, node, each(|c| fixed::large(weight, term[c])));
            left &= left - 1;
        }
    }
}

/// A bit for each node of a stencil.
#[inline(always)]
const fn all_nodes<const W: usize, const D: usize>() -> u64 {
    u64::MAX >> (64 - W.pow(D as u32))
}

/// The number of a place in a cube, with `x` fastest.
#[inline(always)]
fn number<const D: usize>(steps: [usize; D], side: usize) -> usize {
    (0..D).rfold(0, |number, k| number * side + steps[k])
}

/// The largest of some magnitudes, or NaN if one of them is not finite.
#[inline(always)]
fn largest<R: Real, const N: usize>(magnitudes: [R; N]) -> R {
    let (most, sum) = (1..N).fold((magnitudes[0], magnitudes[0]), |(most, sum), c| {
        (most.max(magnitudes[c]), sum + magnitudes[c])
    });
    sum.mul_add(R::ZERO, most)
}

impl<T, V: Number, R: Real, const D: usize> core::fmt::Debug for Depositing<'_, T, V, R, D>
where
    T: GpuLayout,
{
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "{} particles to deposit", self.particles.len())
    }
}

impl<V, R: Real, const D: usize> core::fmt::Debug for Nodes<'_, V, R, D> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "{:?} nodes", self.mesh.nodes())
    }
}
