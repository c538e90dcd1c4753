//! Shares a domain among the ranks.

use super::{Ranks, halo::Halo};
use crate::{
    Domain,
    device::bricks::{Wall, bring_near, count_ghosts, find_owner, list_ghosts},
    exclusive_scan,
    host::{
        checks::expect_box,
        points::Points,
        scratch::{unspecified, zeros},
    },
};
use gpu_layout::{Records, Result, Vector, accumulate::Add, prelude::*, profile};

/// A [`Domain`] cut into equal boxes (*bricks*), one for each rank, with the least surface between them.
///
/// A rank owns the points in its brick, and has a copy (a *ghost*) of each other point that is within a given distance (the
/// *reach*) of the brick along every axis. It has one ghost however many images are near, so ghosts keep their owners'
/// coordinates, and [`Domain::separation`] gives the distances. `R` is `f32` or `f64`, and `D` is 2 or 3.
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::{Bricks, CellList, Domain, NeighborList, Ranks};
///
/// # let (ranks, device) = (Ranks::alone(), Device::best()?);
/// # let mut points: GpuVec<_> = GpuVec::from_slice(&device, &[Whole([0.5, 1.0]), Whole([9.9, 1.0])])?;
/// let bricks = Bricks::new(&ranks, Domain::new([0.0; 2], [10.0; 2], [true; 2]), 1.5)?;
/// let owners = bricks.owners(&points)?;
/// ranks.migrate(&mut points, &owners)?;
///
/// let halo = bricks.halo(&points)?;
/// points.resize(halo.owned() + halo.ghosts(), Whole([0.0; 2]))?;
/// halo.gather(&mut points)?; // and again whenever they have moved
///
/// let (mut cells, local) = (CellList::new(&device, bricks.local_domain(), 1.5)?, bricks.to_local(&points)?);
/// let mut list = NeighborList::new(&device)?;
/// cells.build(&local)?;
/// assert_eq!(list.build_with_ghosts(&cells, &local, halo.owned())?, 1);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[derive(Clone, Debug)]
#[doc(alias("decomposition", "CartDecomposition"))]
pub struct Bricks<R: Real = f32, const D: usize = 3> {
    ranks: Ranks,
    wall: Wall<R, D>,
}

impl<R: Real, const D: usize> Bricks<R, D> {
    /// Cuts the domain into a brick for each rank. A brick may be thinner than the reach. Its ghosts then come from farther
    /// ranks too.
    pub fn new(ranks: &Ranks, domain: Domain<R, D>, reach: R) -> Result<Self> {
        expect_box("a decomposition", domain, reach)?;
        let side = |k: usize| if k < D { domain.side()[k] } else { R::ONE };
        let bricks = factors::<D>(ranks.count() as u32, domain.side().map(R::to_f64));
        let bricks_per_length = [0, 1, 2].map(|k| R::from_i32(bricks[k] as i32) / side(k));
        let wall = Wall {
            domain,
            rank: ranks.rank() as u32,
            margin: domain.widen(reach),
            bricks,
            bricks_per_length,
        };
        Ok(Self { ranks: ranks.clone(), wall })
    }

    /// Returns the number of bricks along each axis. Ranks count through them with `x` fastest.
    pub fn counts(&self) -> [usize; D] {
        std::array::from_fn(|k| self.wall.bricks[k] as usize)
    }

    /// Returns the rank that owns each point, for [`Ranks::migrate`]. A point beyond an open side belongs to the brick there.
    pub fn owners(&self, points: impl Records<Item: Vector<R, D>, Index = usize>) -> Result<GpuVec<u32>> {
        let _call = profile::algorithm("Bricks::owners");
        let points = Points::new(points)?;
        let mut owners = unspecified(points.as_slice(), points.as_slice().len())?;
        find_owner(&mut owners, points.as_slice(), self.wall).map(|()| owners)
    }

    /// Makes the [`Halo`], given the points that this rank owns. All ranks must call it, and it waits for the device.
    pub fn halo(&self, points: impl Records<Item: Vector<R, D>, Index = usize>) -> Result<Halo> {
        let _call = profile::algorithm("Bricks::halo");
        let (points, wall) = (points.into_slice(), self.wall);
        let list = || -> Result<_> {
            let points = Points::new(points)?;
            let points = points.as_slice();
            let (len, mut starts) = (points.len(), zeros::<u64>(points, points.len() + 1)?);
            count_ghosts(starts.slice_mut(..len)?, points, wall)?;
            exclusive_scan(&mut starts, Add)?;
            let total = starts.get(len)? as usize;
            let (mut indices, mut ranks) = (unspecified(points, total)?, unspecified(points, total)?);
            list_ghosts(starts.slice(..len)?, points, wall, &mut indices, &mut ranks)
                .map(|()| (indices, ranks))
        };
        let (indices, destinations) = self.ranks.agree(list())?;
        Halo::new(&self.ranks, points.len(), &indices, &destinations)
    }

    /// Returns the box of this rank's brick and what is within reach of it, for a [`CellList`](crate::CellList). It is periodic
    /// only where it spans a period.
    pub fn local_domain(&self) -> Domain<R, D> {
        let Wall { domain, mut rank, margin, bricks, .. } = self.wall;
        let (mut low, mut side, mut periodic) = (domain.low(), domain.side(), [false; D]);
        for k in 0..D {
            let width = side[k] / R::from_i32(bricks[k] as i32);
            // A second margin keeps the images of a point at the edge apart, whatever the rounding.
            if width + R::from_i32(2) * domain.widen(margin) < side[k] {
                low[k] += R::from_i32((rank % bricks[k]) as i32) * width - margin;
                side[k] = width + R::from_i32(2) * margin;
            } else {
                periodic[k] = domain.is_periodic(k);
            }
            rank /= bricks[k];
        }
        Domain::new(low, side, periodic)
    }

    /// Returns the periodic image of each point that is in the [`local_domain`](Self::local_domain), or nearest to it.
    pub fn to_local(
        &self,
        points: impl Records<Item: Vector<R, D>, Index = usize>,
    ) -> Result<GpuVec<Whole<[R; D]>>> {
        let _call = profile::algorithm("Bricks::to_local");
        let mut local = Points::new(points)?.as_slice().to_layout()?;
        bring_near(&mut local, self.wall.domain, self.local_domain()).map(|()| local)
    }
}

/// The bricks along each axis. Among equals, the later axes are cut first.
fn factors<const D: usize>(count: u32, sides: [f64; D]) -> [u32; 3] {
    let divisors = |of: u32| (1..=of).filter(move |&divisor| of.is_multiple_of(divisor));
    let all = divisors(count).flat_map(|x| divisors(count / x).map(move |y| [x, y, count / x / y]));
    // For a given volume, the surface is in proportion to this.
    let surface = |bricks: &[u32; 3]| (0..D).map(|k| f64::from(bricks[k]) / sides[k]).sum::<f64>();
    let possible = all.filter(|bricks| D == 3 || bricks[2] == 1);
    possible.min_by(|a, b| surface(a).total_cmp(&surface(b))).expect("one row of bricks is always possible")
}

#[cfg(test)]
mod tests {
    use super::factors;

    #[test]
    fn bricks_are_as_near_to_cubes_as_their_number_allows() {
        assert_eq!(factors(1000, [1.0; 3]), [10; 3]);
        assert_eq!(factors(7, [1.0; 3]), [1, 1, 7]);
        assert_eq!(factors(8, [16.0, 2.0, 2.0]), [8, 1, 1]);
        assert_eq!(factors(12, [4.0, 3.0]), [4, 3, 1]);
    }
}
