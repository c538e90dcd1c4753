//! Balls sorted into a hash table of cells.

use super::{
    cells::sort_tickets,
    scratch::{none, room, unspecified, zeros},
};
use crate::{
    Domain,
    device::{
        cells::Ticket,
        hashed::{
            Ball, BucketsArguments, Hashed, HashedArguments, Level, SIZE_SHIFT, SIZES, count_buckets,
            make_balls, mark_sizes, sort_balls,
        },
        search::SPARE,
    },
};
use gpu_layout::{Argument, Result, ToKernel, prelude::*, team::Teams};

/// A level takes radii down to its largest over this. More levels cost each search more rows, and fewer cost it more tests.
const SPREAD: f64 = 1.6;

pub type Balls<'a, R, const D: usize> = GpuSlice<'a, Whole<Ball<R, D>>>;

pub struct HashedCells<R: Real, const D: usize> {
    domain: Domain<R, D>,
    levels: GpuVec<Whole<Level<D>>>,
    bits: u32,
    starts: GpuVec<u32>,
    order: GpuVec<u32>,
    balls: GpuVec<Whole<Ball<R, D>>>,
    marks: GpuVec<Whole<[u32; 2]>>,
}

/// The largest radius of each level, rising, for sets of balls that are each made wider by `margin`. It waits.
pub fn plan_levels<R: Real, const D: usize>(sets: &[Balls<R, D>], margin: R) -> Result<Vec<f64>> {
    let mut sizes = zeros::<u32>(sets[0], SIZES)?;
    sets.iter().try_for_each(|&balls| {
        mark_sizes::<R, D>(Teams::covering(balls.len(), SIZES), balls, margin, &mut sizes)
    })?;
    let mut levels = Vec::new();
    for (size, _) in sizes.to_vec()?.into_iter().enumerate().rev().filter(|&(_, is_seen)| is_seen != 0) {
        let largest = f64::from(f32::from_bits((size as u32 + 1) << SIZE_SHIFT));
        if levels.first().is_none_or(|&above| SPREAD * largest < above) {
            levels.insert(0, largest);
        }
    }
    Ok(if levels.is_empty() { vec![1.0] } else { levels })
}

impl<R: Real, const D: usize> HashedCells<R, D> {
    /// There may be 2³¹ balls at most. Each is made wider by `margin`.
    pub fn new(given: Balls<R, D>, domain: Domain<R, D>, margin: R, largest: &[f64]) -> Result<Self> {
        let len = given.len();
        let mut levels = GpuVec::with_capacity_beside(given, largest.len())?;
        levels.extend(largest.iter().map(|&largest| Whole(Level::new(domain, largest))))?;
        let bits = (2 * len).next_power_of_two().ilog2().clamp(4, 30);
        let (mut tickets, mut tags) = (unspecified::<Ticket>(given, len)?, unspecified::<u32>(given, len)?);
        let (mut starts, buckets) =
            (zeros(given, (1 << bits) + 1)?, BucketsArguments { domain, levels: &levels, bits });
        count_buckets::<R, D>(&mut tickets, &mut tags, given, margin, buckets, &mut starts)?;
        let order = sort_tickets(&tickets, &mut starts, false)?;
        let (mut balls, mut marks) = (room(given, len + SPARE, Ball::NOWHERE)?, unspecified(given, len)?);
        sort_balls::<R, D>(balls.slice_mut(..len)?, &mut marks, &order, given, &tags, domain, margin)?;
        Ok(Self { domain, levels, bits, starts, order, balls, marks })
    }

    /// The table in which points overlap if they are within `reach`. It does not wait.
    pub fn of_points(points: GpuSlice<Whole<[R; D]>>, domain: Domain<R, D>, reach: R) -> Result<Self> {
        let (mut balls, radius) = (room(points, points.len(), Ball::NOWHERE)?, R::from_f64(0.5) * reach);
        make_balls::<R, D>(&mut balls, &none(points), points, &none(points), radius)?;
        Self::new(balls.as_slice(), domain, R::ZERO, &[radius.to_f64()])
    }

    /// The indices of the balls, bucket by bucket.
    pub fn order(&self) -> GpuSlice<'_, u32> {
        self.order.as_slice()
    }
}

impl<R: Real, const D: usize> ToKernel<fn(Hashed<R, D>)> for &HashedCells<R, D> {
    fn to_kernel(self) -> impl Argument<Self::Parameter> {
        let HashedCells { domain, levels, bits, starts, balls, marks, .. } = self;
        HashedArguments {
            buckets: BucketsArguments { domain: *domain, levels, bits: *bits },
            starts,
            balls,
            marks,
        }
    }
}
