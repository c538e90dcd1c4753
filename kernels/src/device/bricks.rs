//! A domain cut into equal boxes (bricks), one for each rank.

use super::domain::Domain;
use gpu_layout::prelude::*;

/// The bricks, as one rank sees them. They are numbered with `x` fastest.
#[derive(Clone, Copy, Debug, GpuLayout)]
pub struct Wall<R, const D: usize> {
    pub domain: Domain<R, D>,
    pub rank: u32,
    /// How far a halo reaches, with what rounding may add.
    pub margin: R,
    /// `bricks` and `bricks_per_length` are 1 in the dimensions that the domain lacks.
    pub bricks: [u32; 3],
    pub bricks_per_length: [R; 3],
}

impl<R: Real, const D: usize> Wall<R, D> {
    /// The first brick along an axis within `distance` of a point inside the box, and how many there are.
    #[inline(always)]
    fn span(&self, point: [R; D], axis: usize, distance: R) -> (u32, u32) {
        if axis >= D {
            return (0, 1);
        }
        let bricks = self.bricks[axis] as i32;
        let at = |x: R| ((x - self.domain.low()[axis]) * self.bricks_per_length[axis]).floor().to_i32();
        let (first, last) = (at(point[axis] - distance), at(point[axis] + distance));
        if self.domain.is_periodic(axis) && distance > R::ZERO {
            let count = last.saturating_sub(first).clamp(0, bricks - 1) + 1;
            (first.rem_euclid(bricks) as u32, count as u32)
        } else {
            let (first, last) = (first.clamp(0, bricks - 1), last.clamp(0, bricks - 1));
            (first as u32, (last - first + 1) as u32)
        }
    }

    /// Calls `visit` once with each brick within `distance` along every axis. For 0, that is the owner.
    #[inline(always)]
    fn for_each_near(&self, point: [R; D], distance: R, mut visit: impl FnMut(u32)) {
        let (inside, [across, along, up]) = (self.domain.wrap(point).0, self.bricks);
        let [xs, ys, zs] =
            [self.span(inside, 0, distance), self.span(inside, 1, distance), self.span(inside, 2, distance)];
        for z in zs.0..zs.0 + zs.1 {
            for y in ys.0..ys.0 + ys.1 {
                for x in xs.0..xs.0 + xs.1 {
                    visit(x % across + across * (y % along + along * (z % up)));
                }
            }
        }
    }
}

#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn find_owner<R: Real, const D: usize>(owner: &mut u32, point: &Whole<[R; D]>, wall: Wall<R, D>) {
    wall.for_each_near(point.0, R::ZERO, |brick| *owner = brick);
}

#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn count_ghosts<R: Real, const D: usize>(count: &mut u64, point: &Whole<[R; D]>, wall: Wall<R, D>) {
    *count = 0;
    wall.for_each_near(point.0, wall.margin, |brick| *count += u64::from(brick != wall.rank));
}

#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn list_ghosts<R: Real, const D: usize>(
    start: &u64,
    point: &Whole<[R; D]>,
    #[index] i: usize,
    wall: Wall<R, D>,
    indices: AtomicView<u32>,
    ranks: AtomicView<u32>,
) {
    let mut place = *start as usize;
    wall.for_each_near(point.0, wall.margin, |brick| {
        if brick != wall.rank {
            indices.store(place, i as u32);
            ranks.store(place, brick);
            place += 1;
        }
    });
}

/// Moves a point by whole periods, to where it is nearest the middle of `local`.
#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn bring_near<R: Real, const D: usize>(
    point: &mut Whole<[R; D]>,
    domain: Domain<R, D>,
    local: Domain<R, D>,
) {
    for k in 0..D {
        if domain.is_periodic(k) {
            let from_middle = point[k] - local.side()[k].mul_add(R::from_f64(0.5), local.low()[k]);
            let periods = (from_middle / domain.side()[k] + R::from_f64(0.5)).floor();
            point[k] = periods.mul_add(-domain.side()[k], point[k]);
        }
    }
}
