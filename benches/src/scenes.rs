//! The kernels of the benchmarks of meshes and trees, as a user would write them.

use glam::{Mat3, Vec3, Vec4};
use gpu_layout::prelude::*;
use gpu_layout_kernels::{Collecting, Depositing, Tree};

pub const STIFFNESS: f32 = 400.0;
pub const GRAVITY: f32 = 9.8;

/// A particle of a weakly compressible fluid.
#[derive(Clone, Copy, Debug, GpuLayout)]
pub struct Drop {
    pub pos: Vec3,
    pub volume: f32,
    pub vel: Vec3,
    pub affine: Mat3,
}

/// Takes a particle's velocity from the mesh, moves it, and deposits its momentum and mass for the next step.
#[kernel]
pub fn transfer(drops: Depositing<Drop, Vec4>, velocities: View3<Whole<Vec3>>, elapsed: f32, dt: f32) {
    drops.for_each(|drop, nodes| {
        let mesh = nodes.mesh();
        let (Whole(vel), [x, y, z]) = mesh.quadratic(drop.pos).affine(velocities);
        (drop.vel, drop.affine) = (vel, Mat3::from_cols(x.0, y.0, z.0));
        drop.pos += elapsed * vel;
        drop.volume *= 1.0 + elapsed * (x.x + y.y + z.z);

        let stress = -dt * 4.0 * STIFFNESS / mesh.spacing()[0].powi(2) * (drop.volume - 1.0);
        let slopes = drop.affine + Mat3::from_diagonal(Vec3::splat(stress));
        let slopes = [slopes.x_axis, slopes.y_axis, slopes.z_axis].map(|column| column.extend(0.0));
        nodes.add_affine(mesh.quadratic(drop.pos), vel.extend(1.0), slopes);
    });
}

#[kernel]
pub fn update_nodes(nodes: Collecting<Whole<Vec3>, Vec4>, dt: f32) {
    let counts = nodes.mesh().nodes();
    nodes.for_each(|velocity, node, sum| {
        let mut vel = if sum.w > 0.0 { sum.truncate() / sum.w } else { Vec3::ZERO };
        vel.y -= dt * GRAVITY;
        for k in 0..3 {
            if node[k] < 3 && vel[k] < 0.0 || node[k] > counts[k] - 3 && vel[k] > 0.0 {
                vel[k] = 0.0;
            }
        }
        velocity.0 = vel;
    });
}

/// The neighbours that a query finds, the point itself among them.
pub const NEAREST: usize = 16;

/// A point, and the radius of its query.
#[derive(Clone, Copy, Debug, GpuLayout)]
pub struct Star {
    #[gpu_layout(whole)]
    pub pos: [f32; 3],
    pub radius: f32,
}

/// It keeps the squared distance of the farthest.
#[kernel]
pub fn find_nearest(indices: &mut [u32; NEAREST], farthest: &mut f32, star: &Star, tree: Tree) {
    let nearest = tree.nearest::<NEAREST>(star.pos);
    for (rank, slot) in indices.iter_mut().enumerate() {
        let (index, squared) = nearest.get(rank).unwrap_or_default();
        (*slot, *farthest) = (index as u32, squared);
    }
}

#[kernel]
pub fn count_within(count: &mut u32, star: &Star, tree: Tree) {
    *count = 0;
    tree.for_each_within(star.pos, star.radius, |_, _| *count += 1);
}
