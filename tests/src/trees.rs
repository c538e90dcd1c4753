//! Each query of a tree.

use gpu_layout::prelude::*;
use gpu_layout_kernels::Tree;

pub const NEAREST: usize = 5;

/// How many points a query has found, and a hash of their indices that does not depend on their order.
pub type Digest = (u32, u64);

pub fn add(digest: &mut Digest, index: usize) {
    *digest = (digest.0 + 1, digest.1.wrapping_add((index as u64 + 1).wrapping_pow(7)));
}

#[derive(Clone, Copy, Debug, Default, PartialEq, GpuLayout)]
pub struct Answers<R> {
    pub within: Digest,
    pub in_box: Digest,
    pub nearest: [Option<(u32, R)>; NEAREST],
}

/// The box is the cube around the ball.
#[kernel(for <f32, 3>, <f64, 2>)]
pub fn ask<R: Real, const D: usize>(
    answers: &mut Answers<R>,
    &(centre, radius): &([R; D], R),
    tree: Tree<R, D>,
) {
    *answers = Answers::default();
    tree.for_each_within(centre, radius, |index, _| add(&mut answers.within, index));
    tree.for_each_in_box(centre.map(|x| x - radius), centre.map(|x| x + radius), |index| {
        add(&mut answers.in_box, index)
    });
    let nearest = tree.nearest::<NEAREST>(centre);
    answers.nearest =
        core::array::from_fn(|rank| nearest.get(rank).map(|(index, squared)| (index as u32, squared)));
    assert!(nearest.iter().count() == answers.nearest.iter().filter(|each| each.is_some()).count());
}
