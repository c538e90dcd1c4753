//! The draft that is bound by arithmetic, once more with the option `fast_math`. It does not count towards the mean.

use crate::mpm::{Clock, Node, Params, Particle, gather};
use gpu_layout::prelude::*;

#[kernel(fast_math)]
pub fn g2p_top_speed(p: &mut Particle, top: Max<f32>, grid: View3<Node>, clock: View<Clock>, prm: Params) {
    gather(p, grid, clock.at(0).dt, &prm);
    top.add(p.v.length());
}
