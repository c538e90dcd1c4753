//! The material point method with moving least squares (Hu et al. 2018), for water and jelly.

use glam::{Mat3, Vec3};
use gpu_layout::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
#[repr(u8)]
pub enum Kind {
    Water,
    Jelly,
}

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Material {
    pub kind: Kind,
    pub mu: f32,
    pub lambda: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Particle {
    pub x: Vec3,
    pub v: Vec3,
    pub c: Mat3,
    pub f: Mat3,
    pub material: Material,
    pub tracer: u32,
}

#[derive(Clone, Copy, Debug, Default, GpuLayout)]
pub struct Node {
    pub p: [f32; 3],
    pub m: f32,
}

#[derive(Clone, Copy, Debug, GpuLayout)]
#[repr(C)]
pub struct Params {
    pub n: u32,
    pub dx: f32,
    pub inv_dx: f32,
    pub vol: f32,
    pub mass: f32,
    pub gravity: Vec3,
    pub cfl: f32,
    pub sound: f32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, GpuLayout)]
pub struct Clock {
    pub t: f64,
    pub dt: f32,
    pub step: u32,
}

/// Returns the first of the 27 nodes around `x`, the offset from it in cells, and the weights along each axis.
fn stencil(x: Vec3, inv_dx: f32) -> ([usize; 3], Vec3, [Vec3; 3]) {
    let base = (x * inv_dx - 0.5).floor();
    let fx = x * inv_dx - base;
    let w = [0.5 * (1.5 - fx) * (1.5 - fx), 0.75 - (fx - 1.0) * (fx - 1.0), 0.5 * (fx - 0.5) * (fx - 0.5)];
    ([base.x as usize, base.y as usize, base.z as usize], fx, w)
}

/// Advances the deformation gradient, and returns the affine momentum.
fn affine(p: &mut Particle, dt: f32, prm: &Params) -> Mat3 {
    p.f = (Mat3::IDENTITY + dt * p.c) * p.f;
    let j = p.f.determinant();
    let Material { kind, mu, lambda } = p.material;
    let tau = match kind {
        Kind::Water => {
            p.f = Mat3::from_diagonal(Vec3::new(j, 1.0, 1.0));
            Mat3::IDENTITY * (lambda * j * (j - 1.0))
        }
        Kind::Jelly => {
            mu * (p.f * p.f.transpose() - Mat3::IDENTITY) + Mat3::IDENTITY * (lambda * math::ln(j))
        }
    };
    tau * (-dt * prm.vol * 4.0 * prm.inv_dx * prm.inv_dx) + prm.mass * p.c
}

/// Adds each particle's mass and momentum to the grid.
#[kernel]
pub fn p2g(p: &mut Particle, grid: AtomicView<Node, [usize; 3]>, clock: View<Clock>, prm: Params) {
    let (base, fx, w) = stencil(p.x, prm.inv_dx);
    let affine = affine(p, clock.at(0).dt, &prm);
    let grid = grid.fields();
    for k in 0..3 {
        for j in 0..3 {
            for i in 0..3 {
                let weight = w[i].x * w[j].y * w[k].z;
                let dpos = (Vec3::new(i as f32, j as f32, k as f32) - fx) * prm.dx;
                let node = [base[0] + i, base[1] + j, base[2] + k];
                let dp = weight * (prm.mass * p.v + affine * dpos);
                for a in 0..3 {
                    grid.p.fields()[a].fetch_add(node, dp[a]);
                }
                grid.m.fetch_add(node, weight * prm.mass);
            }
        }
    }
}

/// Takes a particle's velocity and its gradient from the grid, and moves the particle.
pub(crate) fn gather(p: &mut Particle, grid: View3<Node>, dt: f32, prm: &Params) {
    let (base, fx, w) = stencil(p.x, prm.inv_dx);
    let (mut v, mut c) = (Vec3::ZERO, Mat3::ZERO);
    for k in 0..3 {
        for j in 0..3 {
            for i in 0..3 {
                let weight = w[i].x * w[j].y * w[k].z;
                let dpos = Vec3::new(i as f32, j as f32, k as f32) - fx;
                let gv = weight * Vec3::from(grid.at([base[0] + i, base[1] + j, base[2] + k]).p);
                v += gv;
                c += Mat3::from_cols(gv * dpos.x, gv * dpos.y, gv * dpos.z);
            }
        }
    }
    p.v = v;
    p.c = c * (4.0 * prm.inv_dx);
    p.x += dt * v;
}

/// Moves each particle with the grid, and notes its speed.
#[kernel]
pub fn g2p(p: &mut Particle, speed: &mut f32, grid: View3<Node>, clock: View<Clock>, prm: Params) {
    gather(p, grid, clock.at(0).dt, &prm);
    *speed = p.v.length();
}

/// Moves each particle with the grid, and finds the greatest speed.
#[kernel]
pub fn g2p_top_speed(p: &mut Particle, top: Max<f32>, grid: View3<Node>, clock: View<Clock>, prm: Params) {
    gather(p, grid, clock.at(0).dt, &prm);
    top.add(p.v.length());
}
