//! The peers of the material point method.

use super::{Columns, Shared, in_runs, matrix, parts, set_matrix, set_vector, vector};
use draft_kernels::mpm::{Kind, Params, Particle};
use glam::{Mat3, Vec3};
use std::array;

/// The numbers of a particle that the grid changes: its position, its velocity, and the gradient of that.
pub fn motion(particle: &Particle) -> [f32; 15] {
    let Particle { x, v, c, .. } = *particle;
    array::from_fn(|k| [x, v, c.x_axis, c.y_axis, c.z_axis][k / 3][k % 3])
}

/// Calls `each` with the index of each of the 27 nodes around `x`, its weight, and its offset in cells.
#[inline(always)]
fn for_each_node(x: Vec3, prm: &Params, mut each: impl FnMut(usize, f32, Vec3)) {
    let (n, base) = (prm.n as usize, (x * prm.inv_dx - 0.5).floor());
    let fx = x * prm.inv_dx - base;
    let w = [0.5 * (1.5 - fx) * (1.5 - fx), 0.75 - (fx - 1.0) * (fx - 1.0), 0.5 * (fx - 0.5) * (fx - 0.5)];
    let first = (base.z as usize * n + base.y as usize) * n + base.x as usize;
    for (k, wk) in w.iter().enumerate() {
        for (j, wj) in w.iter().enumerate() {
            for (i, wi) in w.iter().enumerate() {
                each(
                    first + (k * n + j) * n + i,
                    wi.x * wj.y * wk.z,
                    Vec3::new(i as f32, j as f32, k as f32) - fx,
                );
            }
        }
    }
}

/// `moduli` holds mu and lambda, and `grid` the momenta and then the masses.
pub fn p2g(
    deformations: &mut Columns<9>,
    motion: &Columns<15>,
    kinds: &[Kind],
    moduli: &Columns<2>,
    grid: &[Shared; 4],
    dt: f32,
    prm: &Params,
) {
    in_runs(
        kinds.len(),
        deformations.each_mut(),
        #[inline(always)]
        |start, count, mut deformations| {
            let (motion, [mu, lambda]) = (parts(motion, start, count), parts(moduli, start, count));
            for (p, kind) in kinds[start..][..count].iter().enumerate() {
                let c = matrix(&motion[6..], p);
                let mut f = (Mat3::IDENTITY + dt * c) * matrix(&deformations, p);
                let j = f.determinant();
                let tau = match kind {
                    Kind::Water => {
                        f = Mat3::from_diagonal(Vec3::new(j, 1.0, 1.0));
                        Mat3::IDENTITY * (lambda[p] * j * (j - 1.0))
                    }
                    Kind::Jelly => {
                        mu[p] * (f * f.transpose() - Mat3::IDENTITY) + Mat3::IDENTITY * (lambda[p] * j.ln())
                    }
                };
                set_matrix(&mut deformations, p, f);
                let affine = tau * (-dt * prm.vol * 4.0 * prm.inv_dx * prm.inv_dx) + prm.mass * c;
                let momentum = prm.mass * vector(&motion[3..], p);
                for_each_node(
                    vector(&motion, p),
                    prm,
                    #[inline(always)]
                    |node, weight, offset| {
                        let dp = weight * (momentum + affine * (offset * prm.dx));
                        for (column, term) in grid.iter().zip([dp.x, dp.y, dp.z, weight * prm.mass]) {
                            column.add(node, term);
                        }
                    },
                );
            }
        },
    );
}

/// Moves particle `p` with the grid, and returns its speed.
#[inline(always)]
fn gather(motion: &mut [&mut [f32]], p: usize, grid: &[&[f32]; 3], dt: f32, prm: &Params) -> f32 {
    let (x, mut v, mut c) = (vector(motion, p), Vec3::ZERO, Mat3::ZERO);
    for_each_node(
        x,
        prm,
        #[inline(always)]
        |node, weight, offset| {
            let gv = weight * vector(grid, node);
            v += gv;
            c += Mat3::from_cols(gv * offset.x, gv * offset.y, gv * offset.z);
        },
    );
    set_vector(motion, p, x + dt * v);
    set_vector(&mut motion[3..], p, v);
    set_matrix(&mut motion[6..], p, c * (4.0 * prm.inv_dx));
    v.length()
}

pub fn g2p(motion: &mut Columns<15>, speeds: &mut Vec<f32>, grid: &Columns<3>, dt: f32, prm: &Params) {
    let len = speeds.len();
    let mut outputs = motion.iter_mut().chain([speeds]);
    let outputs: [_; 16] = array::from_fn(|_| outputs.next().expect("there are sixteen columns"));
    in_runs(
        len,
        outputs,
        #[inline(always)]
        |_, _, [mut motion @ .., speeds]| {
            let grid = parts(grid, 0, grid[0].len());
            for (p, speed) in speeds.iter_mut().enumerate() {
                *speed = gather(&mut motion, p, &grid, dt, prm);
            }
        },
    );
}

pub fn g2p_top_speed(motion: &mut Columns<15>, grid: &Columns<3>, dt: f32, prm: &Params) -> f32 {
    let top = Shared::new(1);
    in_runs(
        motion[0].len(),
        motion.each_mut(),
        #[inline(always)]
        |_, count, mut motion| {
            let (grid, mut fastest) = (parts(grid, 0, grid[0].len()), 0f32);
            for p in 0..count {
                fastest = fastest.max(gather(&mut motion, p, &grid, dt, prm));
            }
            top.raise(0, fastest);
        },
    );
    top.to_vec()[0]
}
