//! The peers that follow lists of indices. Entry `k` of particle `i` in a table of lists is at `k * len + i`.

use super::{Columns, RUN, in_runs, parts, set_vector, vector};
use crate::harness::vectorised;
use draft_kernels::granular::{Params, WALLS};
use glam::Vec3;
use rayon::prelude::*;
use std::f32::consts::PI;

pub fn multiply(y: &mut Vec<f32>, starts: &[u32], columns: &[u32], values: &[f32], x: &[f32]) {
    in_runs(
        y.len(),
        [y],
        #[inline(always)]
        |start, _, [y]| {
            for (y, ends) in y.iter_mut().zip(starts[start..].windows(2)) {
                let row = ends[0] as usize..ends[1] as usize;
                *y = columns[row.clone()]
                    .iter()
                    .zip(&values[row])
                    .map(|(&j, value)| value * x[j as usize])
                    .sum();
            }
        },
    );
}

#[inline(always)]
fn spline(r: f32, h: f32) -> f32 {
    let q = r / h;
    let shape =
        if q < 1.0 { 1.0 - 1.5 * q.powi(2) + 0.75 * q.powi(3) } else { 0.25 * (2.0 - q).max(0.0).powi(3) };
    shape / (PI * h.powi(3))
}

/// `droplets` holds the positions and then the masses.
pub fn density(rho: &mut Vec<f32>, droplets: &Columns<4>, counts: &[u32], neighbors: &[u32], h: f32) {
    let len = counts.len();
    in_runs(
        len,
        [rho],
        #[inline(always)]
        |start, _, [rho]| {
            let droplets = parts(droplets, 0, len);
            for (i, rho) in (start..).zip(rho) {
                let (x, mut sum) = (vector(&droplets, i), droplets[3][i] * spline(0.0, h));
                for k in 0..counts[i] as usize {
                    let j = neighbors[k * len + i] as usize;
                    sum += droplets[3][j] * spline(x.distance(vector(&droplets, j)), h);
                }
                *rho = sum;
            }
        },
    );
}

/// What the contacts read. The positions are one wide column, as they are in the draft.
pub struct Grains {
    pub x: Vec<[f32; 4]>,
    pub v: Columns<3>,
    pub w: Columns<3>,
    pub r: Vec<f32>,
    pub m: Vec<f32>,
    pub counts: Vec<u32>,
    pub partners: Vec<u32>,
}

#[inline(always)]
fn hertz_mindlin(
    n: Vec3,
    overlap: f32,
    vrel: Vec3,
    r: f32,
    m: f32,
    shear: &mut Vec3,
    prm: &Params,
) -> (Vec3, Vec3) {
    let a = (r * overlap).sqrt();
    let (sn, st, vn) = (2.0 * prm.young * a, 8.0 * prm.shear * a, vrel.dot(n));
    let vt = vrel - vn * n;
    let normal = (2.0 / 3.0 * sn * overlap - prm.beta * (sn * m).sqrt() * vn).max(0.0);
    *shear = *shear - shear.dot(n) * n + vt * prm.dt;
    let mut ft = -st * *shear - prm.beta * (st * m).sqrt() * vt;
    let length = ft.length();
    if length > prm.mu * normal {
        ft *= prm.mu * normal / length;
        *shear = -ft / st;
    }
    (normal * n + ft, ft)
}

/// Finds the force and the torque on grain `i`, whose history is at `place` in each of the rows of `shears`.
#[inline(always)]
fn load(
    grains: &Grains,
    i: usize,
    shears: &mut [[&mut [f32]; 3]],
    place: usize,
    prm: &Params,
) -> (Vec3, Vec3) {
    let (x, r, m) = (Vec3::from_slice(&grains.x[i]), grains.r[i], grains.m[i]);
    let (v, w) = (vector(&grains.v, i), vector(&grains.w, i));
    let (mut force, mut torque) = (m * prm.gravity, Vec3::ZERO);
    for (wall, row) in prm.walls.iter().zip(&mut *shears) {
        let (n, mut shear) = (wall.normal, Vec3::ZERO);
        let overlap = r - (x.dot(n) - wall.offset);
        if overlap > 0.0 && overlap < r && x.x < wall.end {
            shear = vector(row, place);
            let (f, ft) = hertz_mindlin(n, overlap, v - (r * w).cross(n), r, m, &mut shear, prm);
            (force, torque) = (force + f, torque - r * n.cross(ft));
        }
        set_vector(row, place, shear);
    }
    for (k, row) in (WALLS..).zip(&mut shears[WALLS..grains.counts[i] as usize]) {
        let (j, mut shear) = (grains.partners[k * grains.x.len() + i] as usize, Vec3::ZERO);
        let (d, rj) = (x - Vec3::from_slice(&grains.x[j]), grains.r[j]);
        let reach = r + rj;
        if d.length_squared() < reach * reach {
            shear = vector(row, place);
            let (distance, mj) = (d.length(), grains.m[j]);
            let n = d / distance;
            let vrel = v - vector(&grains.v, j) - (r * w + rj * vector(&grains.w, j)).cross(n);
            let (f, ft) =
                hertz_mindlin(n, reach - distance, vrel, r * rj / reach, m * mj / (m + mj), &mut shear, prm);
            (force, torque) = (force + f, torque - r * n.cross(ft));
        }
        set_vector(row, place, shear);
    }
    (force, torque)
}

/// `loads` holds the forces and then the torques.
pub fn contacts(loads: &mut Columns<6>, shears: &mut Columns<3>, grains: &Grains, prm: &Params) {
    let len = grains.x.len();
    // A run of grains owns its part of the loads, and of every row of the history.
    let mut loads = loads.each_mut().map(|column| column.chunks_mut(RUN));
    let [x, y, z] = shears.each_mut().map(|column| column.chunks_mut(len).map(|row| row.chunks_mut(RUN)));
    let mut rows: Vec<_> = x.zip(y).zip(z).map(|((x, y), z)| [x, y, z]).collect();
    let runs = (0..len).step_by(RUN).map(|start| {
        let shears = rows.iter_mut().map(|row| row.each_mut().map(|runs| runs.next().unwrap_or_default()));
        (start, loads.each_mut().map(|runs| runs.next().unwrap_or_default()), Vec::from_iter(shears))
    });
    Vec::from_iter(runs).into_par_iter().for_each(|(start, mut loads, mut shears)| {
        vectorised(
            #[inline(always)]
            || {
                for place in 0..loads[0].len() {
                    let (force, torque) = load(grains, start + place, &mut shears, place, prm);
                    set_vector(&mut loads, place, force);
                    set_vector(&mut loads[3..], place, torque);
                }
            },
        );
    });
}
