//! Smoothed particle hydrodynamics.

use glam::Vec3;
use gpu_layout::prelude::*;
use std::f32::consts::PI;

#[derive(Clone, Copy, Debug, GpuLayout)]
pub struct Droplet {
    pub x: Vec3,
    pub mass: f32,
}

/// Monaghan's cubic spline, which reaches to `2 h`.
fn spline(r: f32, h: f32) -> f32 {
    let q = r / h;
    let shape = if q < 1.0 {
        1.0 - 1.5 * q.powi(2) + 0.75 * q.powi(3)
    } else if q < 2.0 {
        0.25 * (2.0 - q).powi(3)
    } else {
        0.0
    };
    shape / (PI * h.powi(3))
}

#[kernel]
pub fn density(
    rho: &mut f32,
    me: &Droplet,
    count: &u32,
    #[column] neighbors: View<u32>,
    all: View<Droplet>,
    h: f32,
) {
    let mut sum = me.mass * spline(0.0, h);
    for k in 0..*count as usize {
        let other = all.at(neighbors.at(k) as usize);
        sum += other.mass * spline(me.x.distance(other.x), h);
    }
    *rho = sum;
}
