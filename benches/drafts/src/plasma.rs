//! Parts of a particle-in-cell code. Lengths are in cells, and the speed of light is 1.

use glam::Vec3;
use gpu_layout::prelude::*;

#[derive(Clone, Copy, Debug, GpuLayout)]
pub struct Ion {
    pub x: Vec3,
    /// The momentum for each unit of mass.
    pub u: Vec3,
    pub charge: f32,
}

/// A Gaussian spot of electric field, in a uniform magnetic field.
#[derive(Clone, Copy, Debug, GpuLayout)]
#[repr(C)]
pub struct Spot {
    pub centre: Vec3,
    pub waist: f32,
    pub electric: Vec3,
    pub magnetic: Vec3,
}

/// Shares each charge between the eight nodes around it (cloud in cell).
#[kernel]
pub fn deposit(ion: &Ion, density: AtomicView<f32, [usize; 3]>) {
    let cell = ion.x.floor();
    let w = [1.0 - (ion.x - cell), ion.x - cell];
    for k in 0..2 {
        for j in 0..2 {
            for i in 0..2 {
                let node = [cell.x as usize + i, cell.y as usize + j, cell.z as usize + k];
                density.fetch_add(node, ion.charge * w[i].x * w[j].y * w[k].z);
            }
        }
    }
}

/// Takes a step of the relativistic Boris scheme.
#[kernel]
pub fn push(ion: &mut Ion, spot: Spot, dt: f32) {
    let envelope = (-ion.x.distance_squared(spot.centre) / spot.waist.powi(2)).exp();
    let half = 0.5 * ion.charge * dt;
    let kick = half * envelope * spot.electric;
    let before = ion.u + kick;
    let t = half / (1.0 + before.length_squared()).sqrt() * spot.magnetic;
    let s = 2.0 / (1.0 + t.length_squared()) * t;
    ion.u = before + (before + before.cross(t)).cross(s) + kick;
    ion.x += dt / (1.0 + ion.u.length_squared()).sqrt() * ion.u;
}

/// Turns back the few ions that have passed a wall.
#[kernel]
pub fn reflect(ion: &mut Ion, wall: f32) {
    if ion.x.z > wall {
        ion.x.z = 2.0 * wall - ion.x.z;
        ion.u.z = -ion.u.z;
    }
}
