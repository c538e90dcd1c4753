//! The kernels that build a tree, in their order.

use super::{
    Corners, FAN, LEAF,
    curve::{Curve, is_finite},
    infinity,
};
use gpu_layout::{accumulate::Least, prelude::*, unroll};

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
pub fn make_keys<R: Real, const D: usize>(
    key: &mut u64,
    index: &mut u32,
    point: &Whole<[R; D]>,
    #[index] i: usize,
    curve: View<Curve<R, D>>,
) {
    (*key, *index) = (curve.at(0).key(point.0), i as u32);
}

/// A point that is not finite becomes NaN, like the padding, so that no query finds it.
#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn sort_points<R: Real, const D: usize>(
    sorted: &mut Whole<[R; D]>,
    #[index] place: usize,
    order: View<u32>,
    points: View<Whole<[R; D]>>,
) {
    let point = order.get(place).map(|index| points.at(index as usize));
    sorted.0 =
        point.map(|point| point.0).filter(|&point| is_finite(point)).unwrap_or([R::from_f64(f64::NAN); D]);
}

/// The box around some others. It passes over NaN.
#[inline(always)]
fn around<R: Real, const D: usize, const N: usize>(
    part: impl Fn(usize) -> Option<Corners<R, D>>,
) -> Corners<R, D> {
    let (mut low, mut high) = ([infinity::<R>(); D], [-infinity::<R>(); D]);
    unroll::<N>(|n| {
        if let Some([from, to]) = part(n) {
            unroll::<D>(|k| (low[k], high[k]) = (low[k].min(from[k]), high[k].max(to[k])));
        }
    });
    [Whole(low), Whole(high)]
}

#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn make_leaves<R: Real, const D: usize>(
    corners: &mut Corners<R, D>,
    first_key: &mut u64,
    #[index] leaf: usize,
    sorted: View<Whole<[R; D]>>,
    keys: View<u64>,
) {
    *corners = around::<R, D, LEAF>(|n| sorted.get(LEAF * leaf + n).map(|point| [point; 2]));
    *first_key = keys.get(LEAF * leaf).unwrap_or(u64::MAX);
}

#[kernel(for <f32, 2>, <f32, 3>, <f64, 2>, <f64, 3>)]
pub fn make_parents<R: Real, const D: usize>(
    corners: &mut Corners<R, D>,
    #[index] parent: usize,
    children: View<Corners<R, D>>,
) {
    *corners = around::<R, D, FAN>(|n| children.get(FAN * parent + n));
}
