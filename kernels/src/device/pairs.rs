//! Sums what each pair contributes to one point. The loop, the periodic images and the order of the sum are here, so that a
//! kernel holds only the formula.

use super::{domain::Domain, each, neighbors::Neighbors};
use crate::tuning::{keep_together, pipeline};
use gpu_layout::{
    Parameter, Vector,
    accumulate::{Add, Number, Operator},
    prelude::*,
};

/// The pairs of the invocation's own point with those within a cutoff of it, as a kernel's parameter.
/// [`NeighborList::pairs`](crate::NeighborList::pairs) makes the argument, and the kernel runs once for each list.
///
/// `V` is the type of the points, which is a [`Vector`] of `D` numbers of type `R`. The order of a sum is the same on every run
/// and on both devices, so a formula that uses [`math`] gives the same bits.
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::{CellList, Domain, NeighborList, Pairs};
///
/// /// Springs of length 1.
/// #[kernel]
/// fn springs(force: &mut [f32; 3], pairs: Pairs<[f32; 3]>, stiffness: f32) {
///     *force = pairs.force(|pair| stiffness * (pair.inverse_r_squared.sqrt() - 1.0));
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let (device, domain) = (Device::cpu(), Domain::new([0.0; 3], [8.0; 3], [true; 3]));
/// let points: GpuVec<_> = GpuVec::from_slice(&device, &[[0.25, 1.0, 1.0], [7.75, 1.0, 1.0]])?;
/// let (mut cells, mut list) = (CellList::new(&device, domain, 1.2)?, NeighborList::new(&device)?);
/// cells.build(&points)?;
/// list.build(&cells, &points)?;
///
/// let mut forces = points.try_clone()?;
/// springs(&mut forces, list.pairs(&points, domain, 1.0)?, 10.0)?;
/// assert_eq!(forces.to_vec()?, [[5.0, 0.0, 0.0], [-5.0, 0.0, 0.0]]);
/// # Ok(()) }
/// ```
///
/// # Formulas
///
/// [`sum`](Self::sum), [`force`](Self::force) and [`force_and_sum`](Self::force_and_sum) work on four pairs at once, without
/// branches. So they also call their closure for listed points beyond the cutoff, and for the point itself, and drop those
/// results. The closure should only compute. To assert or to write, use [`for_each`](Self::for_each).
///
/// A bounds check is a branch, which keeps the four apart. [`View::near`] looks up the other point's data without one.
#[derive(Clone, Copy, Debug, Parameter)]
pub struct Pairs<'a, V: Vector<R, D>, R: Real = f32, const D: usize = 3> {
    #[index]
    own: usize,
    pub(crate) neighbors: Neighbors<'a>,
    pub(crate) points: View<'a, V>,
    pub(crate) domain: Domain<R, D>,
    pub(crate) cutoff_squared: R,
    /// The search radius of the neighbour list.
    pub(crate) reach: R,
}

/// One pair of points, as the methods of [`Pairs`] pass it to their closures. What a formula does not use of it is not computed.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pair<V, R = f32> {
    /// The index of the other point.
    pub other: usize,
    /// The vector to the invocation's own point from the nearest image of the other.
    pub separation: V,
    /// The squared length of `separation`.
    pub r_squared: R,
    /// The reciprocal of `r_squared`, which is quicker than a division. It is unspecified outside the range of
    /// [`math::recip_normal`], as for two points at one place.
    pub inverse_r_squared: R,
}

impl<V: Vector<R, D>, R: Real, const D: usize> Pairs<'_, V, R, D> {
    /// Returns the index of the invocation's own point.
    #[inline(always)]
    pub fn index(&self) -> usize {
        self.own
    }

    /// Returns the invocation's own point.
    #[inline(always)]
    pub fn point(&self) -> V {
        self.points.at(self.own)
    }

    /// Returns the sum of what each pair contributes, which may be a number, an array or a vector.
    #[inline(always)]
    pub fn sum<T: Number>(&self, term: impl Fn(Pair<V, R>) -> T) -> T {
        self.add_up::<T, false>(
            #[inline(always)]
            |pair| (R::ZERO, term(pair)),
        )
        .1
    }

    /// Returns the sum of forces that act along the separations. The closure gives a pair's force divided by its distance, which
    /// is positive if the points repel each other. A point at the very same place gives no direction, and is left out.
    #[inline(always)]
    pub fn force(&self, force_over_r: impl Fn(Pair<V, R>) -> R) -> V {
        self.add_up::<[R; 0], true>(
            #[inline(always)]
            |pair| (force_over_r(pair), []),
        )
        .0
    }

    /// Returns the results of [`force`](Self::force) and [`sum`](Self::sum) from one pass, as for a force and an energy. Here a
    /// point at the very same place counts for both.
    #[inline(always)]
    pub fn force_and_sum<T: Number>(&self, both: impl Fn(Pair<V, R>) -> (R, T)) -> (V, T) {
        self.add_up::<T, true>(both)
    }

    /// Calls `visit` for each pair within the cutoff and for no other, in the order of the list.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(Pair<V, R>)) {
        let here = self.point().into_components();
        for other in self.neighbors.iter() {
            let (separation, r_squared) =
                self.domain.separation(here, self.points.at(other).into_components());
            if r_squared < self.cutoff_squared {
                visit(Pair::new(other, separation, r_squared));
            }
        }
    }

    #[inline(always)]
    fn add_up<T: Number, const FORCE: bool>(&self, both: impl Fn(Pair<V, R>) -> (R, T)) -> (V, T) {
        let (here, domain) = (self.point().into_components(), self.domain);
        if domain.spares_images(here, self.reach) {
            let (force, sum, farthest) = self.in_fours::<T, FORCE>(
                &both,
                #[inline(always)]
                |there| Domain::direct_separation(here, there),
            );
            // A neighbour that lies far outside the box may have a nearer image.
            if keep_together(farthest).iter().all(|&squared| domain.is_nearest(squared)) {
                return (force, sum);
            }
        }
        let (force, sum, _) = self.in_fours::<T, FORCE>(
            &both,
            #[inline(always)]
            |there| domain.separation(here, there),
        );
        (force, sum)
    }

    /// Keeps four sums side by side: a GPU overlaps their loads, and a CPU makes vectors of them. It also returns the largest
    /// squared separation in each.
    #[inline(always)]
    fn in_fours<T: Number, const FORCE: bool>(
        &self,
        both: &impl Fn(Pair<V, R>) -> (R, T),
        separation: impl Fn([R; D]) -> ([R; D], R),
    ) -> (V, T, [R; 4]) {
        let (mut forces, mut sums, mut farthest) = ([[R::ZERO; 4]; D], [Add::IDENTITY; 4], [R::ZERO; 4]);
        pipeline(
            self.neighbors.filled(),
            #[inline(always)]
            |quad| {
                (
                    quad,
                    each(
                        #[inline(always)]
                        |n| {
                            // SAFETY: a list holds only the indices of the points that it was built from, and `pairs` has checked their number.
                            unsafe { self.points.get_unchecked(quad[n] as usize) }
                        },
                    ),
                )
            },
            #[inline(always)]
            |(quad, [a, b, c, d])| {
                let apart = [
                    separation(a.into_components()),
                    separation(b.into_components()),
                    separation(c.into_components()),
                    separation(d.into_components()),
                ];
                (quad, apart)
            },
            #[inline(always)]
            |(quad, apart)| {
                for n in 0..4 {
                    let (separation, r_squared) = apart[n];
                    // The point itself pads the list. Only a sum has to tell it from another at the very same place.
                    let is_other =
                        if size_of::<T>() == 0 { r_squared > R::ZERO } else { quad[n] != self.own as u32 };
                    let counts = is_other & (r_squared < self.cutoff_squared);
                    let (slope, term) = (*both)(Pair::new(quad[n] as usize, separation, r_squared));
                    let (slope, term) = if counts { (slope, term) } else { (R::ZERO, Add::IDENTITY) };
                    for k in 0..D {
                        forces[k][n] = slope.mul_add(separation[k], forces[k][n]);
                    }
                    sums[n] = Add::combine(sums[n], term);
                    farthest[n] = if r_squared > farthest[n] { r_squared } else { farthest[n] };
                }
            },
        );
        let mut force = [R::ZERO; D];
        if FORCE {
            gpu_layout::unroll::<D>(|k| force[k] = math::sum_of_four(forces[k]));
        }
        let [a, b, c, d] = keep_together(sums);
        (V::from_components(force), Add::combine(Add::combine(a, b), Add::combine(c, d)), farthest)
    }
}

impl<V, R: Real> Pair<V, R> {
    #[inline(always)]
    fn new<const D: usize>(other: usize, separation: [R; D], r_squared: R) -> Self
    where
        V: Vector<R, D>,
    {
        let (separation, inverse_r_squared) = (V::from_components(separation), math::recip_normal(r_squared));
        Self { other, separation, r_squared, inverse_r_squared }
    }
}
