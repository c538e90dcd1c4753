//! Finds overlapping balls through a hash table of cells, whose size follows the number of balls and not the space that they take.
//!
//! Balls of like size form a level, which has cells as wide as its largest ball. A ball searches its own level and those of larger
//! balls, so it never looks at more than four cells on an axis. The cells of a row along `x` are consecutive buckets.

use super::{cells::Ticket, domain::Domain, each, is_finite, search::passing};
use gpu_layout::{Parameter, prelude::*, team::*};

#[derive(Clone, Copy, Debug, GpuLayout)]
#[repr(C)]
pub struct Ball<R, const D: usize> {
    pub centre: [R; D],
    pub radius: R,
}

impl<R: Real, const D: usize> Ball<R, D> {
    pub const NOWHERE: Whole<Self> = Whole(Self { centre: [R::ZERO; D], radius: R::ZERO });

    /// Returns this ball, wider by `margin`, at its image inside the box.
    #[inline(always)]
    pub fn prepared(self, domain: Domain<R, D>, margin: R) -> Self {
        Self { centre: domain.wrap(self.centre).0, radius: self.radius + margin }
    }
}

/// The cells for balls up to some size.
#[derive(Clone, Copy, Debug, GpuLayout)]
pub struct Level<const D: usize> {
    /// The largest radius, and that with what rounding may add to a distance.
    largest: f64,
    reach: f64,
    cells_per_length: [f64; D],
    /// The number of cells on a periodic axis, which is 1 or a multiple of 4, and 0 on an open one.
    period: [i64; D],
}

impl<const D: usize> Level<D> {
    pub fn new<R: Real>(domain: Domain<R, D>, largest: f64) -> Self {
        let width = domain.widen(R::from_f64(2.0 * largest)).to_f64();
        let side = |k: usize| domain.side()[k].to_f64();
        let period = each(|k| match domain.is_periodic(k) {
            true => (((side(k) / width) as i64).min(1 << 40) / 4 * 4).max(1),
            false => 0,
        });
        let cells_per_length = each(|k| match period[k] {
            0 => width.recip(),
            1 => 0.0,
            cells => cells as f64 / side(k),
        });
        Self { largest, reach: width - largest, cells_per_length, period }
    }

    /// The cell at some distance from the box's corner. It never falls as the distance grows. Where floats are too coarse for
    /// cells of that width, a cell holds 16 floats.
    #[inline(always)]
    fn cell(&self, axis: usize, distance: f64) -> i64 {
        const FAR: f64 = (1_u64 << 48) as f64;
        let at = distance * self.cells_per_length[axis];
        if at.abs() < FAR {
            return at.floor() as i64;
        }
        let far = FAR as i64 + (at.abs().to_bits().wrapping_sub(FAR.to_bits()) >> 4) as i64;
        if at < 0.0 { -far } else { far }
    }

    /// The cell that stands for one which may be up to a period beyond a side.
    #[inline(always)]
    fn wrap(&self, axis: usize, cell: i64) -> i64 {
        let period = self.period[axis];
        cell + if cell < 0 {
            period
        } else if cell >= period {
            -period
        } else {
            0
        }
    }
}

/// Where balls go in a table.
#[derive(Clone, Copy, Debug, Parameter)]
pub struct Buckets<'a, R: Real, const D: usize> {
    pub domain: Domain<R, D>,
    /// The levels go from the smallest balls to the largest.
    pub levels: View<'a, Whole<Level<D>>>,
    /// There are `1 << bits` buckets, and at least 4.
    pub bits: u32,
}

impl<R: Real, const D: usize> Buckets<'_, R, D> {
    /// The first level that takes a ball of this radius, or else the number of levels.
    #[inline(always)]
    pub fn level_of(&self, radius: R) -> usize {
        self.levels.iter().filter(|level| level.0.largest < radius.to_f64()).count()
    }

    #[inline(always)]
    fn distance(&self, axis: usize, centre: [R; D]) -> f64 {
        let distance = centre[axis].to_f64() - self.domain.low()[axis].to_f64();
        if self.domain.is_periodic(axis) {
            distance.max(0.0).min(self.domain.side()[axis].to_f64())
        } else {
            distance
        }
    }

    /// The bucket of a row's cell 0, and a tag that differs among the rows of one search, since those may share buckets.
    #[inline(always)]
    fn row(&self, level: usize, y: i64, z: i64) -> (u32, u32) {
        // The first two are the steps of a sequence that fills a square evenly, so the rows of a block seldom overlap.
        let terms = [
            (y, 0xc13f_a9a9_02a6_328f_u64),
            (z, 0x91e1_0da5_c79e_7b1d),
            (level as i64, 0x9e37_79b9_7f4a_7c15),
        ];
        let hash =
            terms.iter().fold(0_u64, |hash, &(n, step)| hash.wrapping_add(step.wrapping_mul(n as u64)));
        ((hash >> 32) as u32 >> (32 - self.bits), (level as u32) << 4 | (y as u32 % 4) << 2 | (z as u32 % 4))
    }

    #[inline(always)]
    fn bucket(&self, row: u32, x: i64) -> u32 {
        // Cells that are far apart on one line must not pile up.
        let lap = ((x >> self.bits) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        row.wrapping_add(x as u32).wrapping_add((lap as u32) << 2) & ((1 << self.bits) - 1)
    }

    /// The bucket and the tag of a ball.
    #[inline(always)]
    fn home(&self, ball: Ball<R, D>) -> (u32, u32) {
        let number = self.level_of(ball.radius).min(self.levels.len() - 1);
        let level = self.levels.at(number).0;
        let cell: [i64; D] = each(|k| level.wrap(k, level.cell(k, self.distance(k, ball.centre))));
        let (row, tag) = self.row(number, cell[1], if D == 3 { cell[D - 1] } else { 0 });
        (self.bucket(row, cell[0]), tag)
    }
}

/// Balls in the order of their buckets.
#[derive(Clone, Copy, Debug, Parameter)]
pub struct Hashed<'a, R: Real, const D: usize> {
    pub buckets: Buckets<'a, R, D>,
    pub starts: View<'a, u32>,
    /// The balls as `Ball::prepared` gives them, with some to spare at the end.
    pub balls: View<'a, Whole<Ball<R, D>>>,
    /// The index and the tag of each ball.
    pub marks: View<'a, Whole<[u32; 2]>>,
}

impl<R: Real, const D: usize> Hashed<'_, R, D> {
    /// Calls `visit` with the index of each ball that overlaps a prepared one, from a level on that is not of smaller balls.
    #[inline(always)]
    pub fn search(&self, ball: Ball<R, D>, first_level: usize, mut visit: impl FnMut(u32)) {
        if !is_finite(ball.centre) {
            return;
        }
        let buckets = self.buckets;
        for number in first_level..buckets.levels.len() {
            let level = buckets.levels.at(number).0;
            let spans: [(i64, u32); D] = each(
                #[inline(always)]
                |k| {
                    let (at, reach) = (buckets.distance(k, ball.centre), ball.radius.to_f64() + level.reach);
                    let first = level.cell(k, at - reach);
                    (first, (level.cell(k, at + reach).wrapping_sub(first) as u32).min(3) + 1)
                },
            );
            let zs = if D == 3 { spans[D - 1] } else { (0, 1) };
            for z in 0..zs.1 {
                for y in 0..spans[1].1 {
                    let z = if D == 3 { level.wrap(D - 1, zs.0 + i64::from(z)) } else { 0 };
                    let (row, tag) = buckets.row(number, level.wrap(1, spans[1].0 + i64::from(y)), z);
                    // A row is one run of balls, unless it crosses a side of the box or an end of the table.
                    let (mut next, mut left) = spans[0];
                    while left > 0 {
                        let (x, size) = (level.wrap(0, next), 1 << buckets.bits);
                        let bucket = buckets.bucket(row, x);
                        let to_side = (level.period[0].wrapping_sub(x + 1) as u64).min(3) as u32 + 1;
                        let cells = left.min(to_side).min(size - bucket).min(size - x as u32 % size);
                        let [start, end] = self.starts.at_each([bucket, bucket + cells]);
                        self.search_run(ball, start, end, tag, &mut visit);
                        (next, left) = (next + i64::from(cells), left - cells);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn search_run(&self, ball: Ball<R, D>, mut first: u32, end: u32, tag: u32, visit: &mut impl FnMut(u32)) {
        while first < end {
            let len = (end - first).min(u32::BITS);
            let mut mask = passing::<_, 4>(
                self.balls,
                first,
                len,
                #[inline(always)]
                |Whole(other)| {
                    let reach = ball.radius + other.radius;
                    self.buckets.domain.separation(ball.centre, other.centre).1 < reach * reach
                },
            );
            while mask != 0 {
                let [index, its_tag] = self.marks.at((first + mask.trailing_zeros()) as usize).0;
                if its_tag == tag {
                    visit(index);
                }
                mask &= mask - 1;
            }
            first += len;
        }
    }
}

/// Each ball gets its own radius, or `radius` if there are none.
#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn make_balls<R: Real, const D: usize>(
    ball: &mut Whole<Ball<R, D>>,
    #[index] i: usize,
    columns: View<[R; D]>,
    whole: View<Whole<[R; D]>>,
    radii: View<R>,
    radius: R,
) {
    let centre = if whole.is_empty() { columns.at(i) } else { whole.at(i).0 };
    ball.0 = Ball { centre, radius: radii.get(i).unwrap_or(radius) };
}

/// Sizes are told apart by the leading bits of an `f32`, which makes 16 to an octave.
pub const SIZE_SHIFT: u32 = 19;

/// The number of sizes.
pub const SIZES: usize = 1 << (31 - SIZE_SHIFT);

/// Marks the size of each ball, once it is wider by `margin`. Most balls have the same few, so each team marks its own table first.
#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn mark_sizes<R: Real, const D: usize>(
    team: Team,
    balls: View<Whole<Ball<R, D>>>,
    margin: R,
    #[shared(SIZES)] mut seen: Tile<u32>,
    sizes: InPhase<AtomicView<u32>>,
) {
    let (first, lanes, end) =
        (team.index() * SIZES, team.lanes(), balls.len().min((team.index() + 1) * SIZES));
    team.write_atomically(&mut seen, |lane, seen| {
        for index in (first + lane.index()..end).step_by(lanes) {
            let given = balls.at(index).radius;
            let radius = (given + margin).to_f64() as f32;
            assert!(given >= R::ZERO && radius < 1e18, "a radius is negative, NaN or above 1e18");
            seen.store((radius.abs().to_bits() >> SIZE_SHIFT) as usize, 1);
        }
    });
    team.write(&mut seen, |lane, size, &mut is_seen| {
        if is_seen != 0 {
            sizes.get(lane).store(size, 1);
        }
    });
}

/// Balls that are not finite are spread over all the buckets.
#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn count_buckets<R: Real, const D: usize>(
    ticket: &mut Ticket,
    tag: &mut u32,
    ball: &Whole<Ball<R, D>>,
    #[index] i: usize,
    margin: R,
    buckets: Buckets<R, D>,
    counts: AtomicView<u32>,
) {
    let (ball, bucket) = (ball.prepared(buckets.domain, margin), i as u32 % (1 << buckets.bits));
    let (bucket, its_tag) = if is_finite(ball.centre) { buckets.home(ball) } else { (bucket, 0) };
    (*ticket, *tag) = ([bucket, counts.fetch_add(bucket as usize, 1)], its_tag);
}

#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn sort_balls<R: Real, const D: usize>(
    sorted: &mut Whole<Ball<R, D>>,
    mark: &mut Whole<[u32; 2]>,
    &index: &u32,
    balls: View<Whole<Ball<R, D>>>,
    tags: View<u32>,
    domain: Domain<R, D>,
    margin: R,
) {
    (sorted.0, mark.0) =
        (balls.at(index as usize).prepared(domain, margin), [index, tags.at(index as usize)]);
}
