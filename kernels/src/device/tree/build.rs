//! The kernels that build a tree, in their order.

use super::{Corners, FAN, Family, LEAF, Leaf, curve::Curve, infinity};
use crate::device::{each, is_finite};
use gpu_layout::{accumulate::Least, prelude::*};

/// Finds the lowest corner of the finite points, and minus the highest.
#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn find_bounds<R: Real, const D: usize>(point: &Whole<[R; D]>, bounds: Min<[[R; D]; 2]>) {
    bounds.add(if is_finite(point.0) { [point.0, point.map(|x| -x)] } else { [[infinity(); D]; 2] });
}

#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn lay_curve<R: Real, const D: usize>(curve: &mut Curve<R, D>, #[total(Least)] bounds: [[R; D]; 2]) {
    *curve = Curve::new(bounds[0], bounds[1].map(|x| -x));
}

#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn make_short_keys<R: Real, const D: usize>(
    key: &mut u32,
    index: &mut u32,
    point: &Whole<[R; D]>,
    #[index] i: usize,
    curve: View<Curve<R, D>>,
) {
    (*key, *index) = (curve.at(0).short_key(point.0), i as u32);
}

/// Gives their whole keys to the points whose short keys, which are sorted, tie with another.
#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn make_tied_keys<R: Real, const D: usize>(
    key: &mut u64,
    #[index] place: usize,
    short: View<u32>,
    order: View<u32>,
    points: View<Whole<[R; D]>>,
    curve: View<Curve<R, D>>,
) {
    let own = Some(short.at(place));
    let is_tied = short.get(place.wrapping_sub(1)) == own || short.get(place + 1) == own;
    *key = if is_tied { curve.at(0).key(points.at(order.at(place) as usize).0) } else { 0 };
}

/// The longest run of tied points that is ranked by comparing each with each.
const MOST_TIED: usize = 1024;

/// Orders each run of tied points by their whole keys. If one is too long for that, it sets `gave_up`.
#[kernel]
pub fn break_ties(
    &index: &u32,
    #[index] place: usize,
    short: View<u32>,
    keys: View<u64>,
    order: AtomicView<u32>,
    gave_up: AtomicView<u32>,
) {
    let (own, mut new_place) = (short.at(place), place);
    let is_tied = |other: usize| own != u32::MAX && short.get(other) == Some(own);
    if is_tied(place + MOST_TIED) || is_tied(place.wrapping_sub(MOST_TIED)) {
        gave_up.store(0, 1);
    } else if is_tied(place + 1) || is_tied(place.wrapping_sub(1)) {
        let (key, mut first, mut end) = (keys.at(place), place, place + 1);
        for step in (0..MOST_TIED.ilog2()).rev().map(|bit| 1 << bit) {
            first -= if is_tied(first.wrapping_sub(step)) { step } else { 0 };
            end += if is_tied(end + step - 1) { step } else { 0 };
        }
        new_place = first;
        for (other, its) in (first..).zip(keys.slice(first..end)) {
            new_place += usize::from(its < key + u64::from(other < place));
        }
    }
    order.store(new_place, index);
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

/// A point that is not finite becomes NaN, like the padding, so that no query finds it.
#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>, block = 128)]
pub fn make_leaves<R: Real, const D: usize>(
    leaf: &mut Leaf<R, D>,
    corners: &mut Corners<R, D>,
    first_key: &mut u64,
    #[index] number: usize,
    order: View<u32>,
    points: View<Whole<[R; D]>>,
    curve: View<Curve<R, D>>,
) {
    let members = points.at_each::<LEAF>(each(|n| order.near(LEAF * number, n as isize)));
    let counts = |n: usize| LEAF * number + n < order.len() && is_finite(members[n].0);
    leaf.0 = each(|k| each(|n| if counts(n) { members[n][k] } else { R::from_f64(f64::NAN) }));
    (*corners, *first_key) = (around(|k| [leaf[k]; 2]), curve.at(0).key(members[0].0));
}

#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>, block = 64)]
pub fn make_families<R: Real, const D: usize>(
    family: &mut Family<R, D>,
    corners: &mut Corners<R, D>,
    #[index] number: usize,
    boxes: View<Corners<R, D>>,
) {
    let empty = [[infinity(); D], [-infinity::<R>(); D]];
    let members: [_; FAN] = each(|n| boxes.get(FAN * number + n).unwrap_or(empty));
    family.0 = each(|k| each(|end| each(|n| members[n][end][k])));
    *corners = around(|k| family[k]);
}
