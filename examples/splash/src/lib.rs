//! Water and jelly in a unit cube, by the material point method with moving least squares (Hu et al. 2018).
//!
//! Every particle has the same mass, and both materials have a density of 1. This file has the physics, and [`tank`] the loop.

#![forbid(unsafe_code)]

#[cfg(not(gpu_build))]
pub mod tank;

use glam::{Mat3, Vec3, Vec4};
use gpu_layout::{accumulate::Greatest, prelude::*};
use gpu_layout_kernels::{Depositing, Sums};

/// The acceleration along `-z`.
pub const GRAVITY: f32 = 9.8;

/// The speed of the fastest wave in either material.
pub const SOUND: f32 = 20.0;

/// The jelly's Lamé parameters, which give it that speed.
const MU: f32 = 0.1 * SOUND * SOUND;
const LAMBDA: f32 = SOUND * SOUND - 2.0 * MU;

/// The part of a cell that a wave may cross in one step.
pub const COURANT: f32 = 0.4;

/// The walls are this many cells inside the mesh.
pub const WALL: usize = 2;

/// What a particle is made of, and how that is deformed.
#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub enum Matter {
    /// A weakly compressible fluid that bears no tension.
    Water {
        /// Its volume over that at rest.
        volume: f32,
    },
    /// A neo-Hookean solid.
    Jelly {
        /// Its deformation gradient.
        shape: Mat3,
    },
}

/// One material point.
#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
#[allow(missing_docs)]
pub struct Particle {
    pub pos: Vec3,
    pub vel: Vec3,
    pub matter: Matter,
}

/// The time, which only kernels change.
#[derive(Clone, Copy, Debug, Default, PartialEq, GpuLayout)]
pub struct Clock {
    /// The time of the particles.
    pub time: f64,
    /// The step that has brought them there.
    pub last_step: f32,
    /// The step by which the nodes are ahead of them.
    pub next_step: f32,
}

impl Matter {
    /// Deforms it by a velocity gradient times a step, and returns its Kirchhoff stress.
    #[inline]
    fn deform(&mut self, strain: Mat3) -> Mat3 {
        match self {
            Self::Water { volume } => {
                *volume = (*volume * (1.0 + strain.x_axis.x + strain.y_axis.y + strain.z_axis.z)).min(1.0);
                Mat3::from_diagonal(Vec3::splat(SOUND * SOUND * (*volume - 1.0)))
            }
            Self::Jelly { shape } => {
                *shape = (Mat3::IDENTITY + strain) * *shape;
                MU * (*shape * shape.transpose())
                    + Mat3::from_diagonal(Vec3::splat(LAMBDA * math::ln(shape.determinant()) - MU))
            }
        }
    }
}

/// Ends one step and starts the next: each particle takes its velocity from the nodes, moves, and gives the nodes its momentum, with
/// the impulse of its stress, and its mass.
#[kernel]
pub fn transfer(
    particles: Depositing<Particle, Vec4>,
    velocities: View3<Whole<Vec3>>,
    #[device] clock: Clock,
) {
    particles.for_each(|particle, nodes| {
        let mesh = nodes.mesh();
        let (Whole(vel), [x, y, z]) = mesh.quadratic(particle.pos).affine(velocities);
        let gradient = Mat3::from_cols(x.0, y.0, z.0);
        (particle.vel, particle.pos) = (vel, particle.pos + clock.last_step * vel);
        let stress = particle.matter.deform(clock.last_step * gradient);

        let cell = mesh.spacing()[0];
        let affine = gradient - 4.0 * clock.next_step / (cell * cell) * stress;
        let derivatives = [affine.x_axis, affine.y_axis, affine.z_axis].map(|column| column.extend(0.0));
        nodes.add_affine(mesh.quadratic(particle.pos), vel.extend(1.0), derivatives);
    });
}

/// Turns each node's momentum into a velocity, with gravity, and lets nothing move into a wall.
#[kernel]
pub fn update_nodes(
    velocity: &mut Whole<Vec3>,
    #[index] node: [usize; 3],
    sums: Sums<Vec4>,
    #[device] clock: Clock,
    fastest: Max<f32>,
) {
    let Some(sum) = sums.get(node).filter(|sum| sum.w > 0.0) else { return };
    let mut vel = sum.truncate() / sum.w - clock.next_step * GRAVITY * Vec3::Z;
    for (k, count) in sums.mesh().nodes().into_iter().enumerate() {
        if node[k] <= WALL && vel[k] < 0.0 || node[k] + WALL >= count - 1 && vel[k] > 0.0 {
            vel[k] = 0.0;
        }
    }
    velocity.0 = vel;
    // A node at the edge of a stencil has next to no mass, and moves no particle.
    fastest.add(if sum.w > 0.01 { vel.length() } else { 0.0 });
}

/// Counts the step that the nodes have taken, and chooses the next.
#[kernel]
pub fn tick(clock: &mut Clock, #[total(Greatest)] fastest: f32, cell: f32) {
    let (time, last_step) = (clock.time + f64::from(clock.next_step), clock.next_step);
    *clock = Clock { time, last_step, next_step: COURANT * cell / (SOUND + fastest.max(0.0)) };
}

/// Sums the height and the kinetic energy of the water, and of the jelly, and counts the particles of each.
#[kernel]
pub fn survey(particle: &Particle, sums: Sum<[[f64; 3]; 2]>) {
    let own = [particle.pos.z, 0.5 * particle.vel.length_squared(), 1.0].map(f64::from);
    sums.add(if matches!(particle.matter, Matter::Water { .. }) { [own, [0.0; 3]] } else { [[0.0; 3], own] });
}
