//! The kernels that build a tree, in their order.

use super::{
    Corners, FAN, Family, LEAF, Leaf,
    curve::{Curve, STRETCHES, shorten},
    infinity,
};
use crate::device::{each, is_finite};
use gpu_layout::{Parameter, accumulate::Least, prelude::*, team::*};

/// Finds the lowest corner of the finite points, and minus the highest.
#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn find_bounds<R: Real, const D: usize>(point: &Whole<[R; D]>, bounds: Min<[[R; D]; 2]>) {
    bounds.add(if is_finite(point.0) { [point.0, point.map(|x| -x)] } else { [[infinity(); D]; 2] });
}

#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn lay_curve<R: Real, const D: usize>(curve: &mut Curve<R, D>, #[total(Least)] bounds: [[R; D]; 2]) {
    *curve = Curve::new(bounds[0], bounds[1].map(|x| -x));
}

/// The multiples of the golden ratio fall in step with no pattern in the points' order.
#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn take_samples<R: Real, const D: usize>(
    key: &mut u64,
    #[index] number: usize,
    points: View<Whole<[R; D]>>,
    curve: View<Curve<R, D>>,
) {
    let index = (u64::from((number as u32).wrapping_mul(0x9e37_79b9)) * points.len() as u64) >> 32;
    *key = curve.at(0).key(points.at(index as usize).0);
}

/// A warp takes each sample, and counts those that belong before it.
#[kernel(block = WARP)]
pub fn sort_samples(team: Team, samples: View<u64>, sorted: InPhase<AtomicView<u64>>) {
    let own = (samples.at(team.index()), team.index());
    let is_before = |other: usize| (other < samples.len()) & ((samples.near(other, 0), other) < own);
    let counts = team.map(|lane| {
        each::<_, { STRETCHES / WARP }>(|row| u32::from(is_before(row * WARP + lane.index())))
            .iter()
            .sum::<u32>()
    });
    let place = team.reduce(&counts, |a, b| a + b);
    team.map(|lane| sorted.get(lane).store(place as usize, own.0));
}

#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn make_short_keys<R: Real, const D: usize>(
    key: &mut u32,
    index: &mut u32,
    point: &Whole<[R; D]>,
    #[index] i: usize,
    curve: View<Curve<R, D>>,
    samples: View<u64>,
) {
    (*key, *index) = (shorten(curve.at(0).key(point.0), samples), i as u32);
}

/// Gives every point its whole key, for a second sort.
#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn make_keys<R: Real, const D: usize>(
    key: &mut u64,
    index: &mut u32,
    point: &Whole<[R; D]>,
    #[index] i: usize,
    curve: View<Curve<R, D>>,
) {
    (*key, *index) = (curve.at(0).key(point.0), i as u32);
}

/// The box around some others, from their lowest and highest places on each axis. It passes over NaN.
#[inline(always)]
fn around<R: Real, const D: usize, const N: usize>(ends: impl Fn(usize) -> [[R; N]; 2]) -> Corners<R, D> {
    [
        each(|k| ends(k)[0].iter().fold(infinity(), |low: R, &x| low.min(x))),
        each(|k| ends(k)[1].iter().fold(-infinity::<R>(), |high, &x| high.max(x))),
    ]
}

/// The sorted short keys, unless the points were sorted by their whole keys.
///
/// Points whose short keys tie stay in no useful order, so a query among them tests them all. `tests` gets an estimate of those.
#[derive(Parameter)]
pub struct Ties<'a> {
    pub short: View<'a, u32>,
    pub tests: AtomicView<'a, u64>,
}

impl Ties<'_> {
    #[inline(always)]
    fn count(&self, leaf: usize) {
        let Some(own) = self.short.get(LEAF * leaf).filter(|&key| key != u32::MAX) else { return };
        let is_tied = |distance: usize| self.short.get(LEAF * leaf + distance) == Some(own);
        if is_tied(32) {
            self.tests.add(
                0,
                LEAF as u64
                    * if is_tied(2048) {
                        2048
                    } else if is_tied(256) {
                        256
                    } else {
                        32
                    },
            );
        }
    }
}

/// A point that is not finite becomes NaN, like the padding, so that no query finds it.
#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>, block = 128)]
pub fn make_leaves<R: Real, const D: usize>(
    leaf: &mut Leaf<R, D>,
    corners: &mut Whole<Corners<R, D>>,
    first_key: &mut u64,
    #[index] number: usize,
    order: View<u32>,
    points: View<Whole<[R; D]>>,
    curve: View<Curve<R, D>>,
    ties: Ties,
) {
    ties.count(number);
    let members = points.at_each::<LEAF>(each(|n| order.near(LEAF * number, n as isize)));
    let counts = |n: usize| LEAF * number + n < order.len() && is_finite(members[n].0);
    *leaf = each(|k| Whole(each(|n| if counts(n) { members[n][k] } else { R::from_f64(f64::NAN) })));
    (corners.0, *first_key) = (around(|k| [leaf[k].0; 2]), curve.at(0).key(members[0].0));
}

#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>, block = 64)]
pub fn make_families<R: Real, const D: usize>(
    family: &mut Family<R, D>,
    corners: &mut Whole<Corners<R, D>>,
    #[index] number: usize,
    boxes: View<Whole<Corners<R, D>>>,
) {
    let empty = [[infinity(); D], [-infinity::<R>(); D]];
    let members: [_; FAN] = each(|n| boxes.get(FAN * number + n).map_or(empty, |corners| corners.0));
    *family = each(|k| Whole(each(|end| each(|n| members[n][end][k]))));
    corners.0 = around(|k| family[k].0);
}
