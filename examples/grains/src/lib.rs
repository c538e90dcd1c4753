//! The discrete element method: spheres with Hertz-Mindlin contacts in a box that has a round outlet in its floor.
//!
//! The law is that of LAMMPS's `pair_style granular` with `hertz/material`, `tangential mindlin NULL 1`, `damping tsuji` and
//! `limit_damping`. Units are SI. This file has the physics, and [`silo`] the loop.

#![forbid(unsafe_code)]

#[cfg(not(gpu_build))]
pub mod silo;

use core::f64::consts::SQRT_2;
use glam::Vec3;
use gpu_layout::{Fields, prelude::*};
use gpu_layout_kernels::{Contacts, Leash, Predicate};

/// One sphere.
#[derive(Clone, Copy, Debug, Default, PartialEq, GpuLayout)]
#[allow(missing_docs)]
pub struct Grain {
    pub id: u32,
    pub radius: f32,
    pub pos: Vec3,
    /// This and `spin` are half a step behind `pos`.
    pub vel: Vec3,
    pub spin: Vec3,
    pub force: Vec3,
    pub torque: Vec3,
    /// How far its contacts with the side walls on each axis, and with the floor, are stretched sideways.
    pub wall_springs: [Vec3; 3],
}

/// What the grains and the walls are made of.
#[derive(Clone, Copy, Debug, GpuLayout)]
pub struct Material {
    /// The mass of a grain of radius 1.
    unit_mass: f32,
    /// The effective Young's and shear moduli of a contact.
    young: f32,
    shear: f32,
    damping: f32,
    friction: f32,
}

/// All that stays the same during a run. The floor is at `z = 0`, and the outlet is around the `z` axis.
#[derive(Clone, Copy, Debug, GpuLayout)]
#[allow(missing_docs)]
pub struct Setup {
    pub material: Material,
    pub gravity: Vec3,
    /// The distance of each side wall from the `z` axis.
    pub half_width: f32,
    pub outlet_radius: f32,
    pub dt: f32,
}

/// A contact, as one of its two bodies sees it.
struct Touch {
    /// It points towards that body.
    normal: Vec3,
    overlap: f32,
    /// The velocity of that body's surface against the other's.
    velocity: Vec3,
    /// The reduced radius and mass of the two.
    radius: f32,
    mass: f32,
}

impl Material {
    /// Makes one from its density, Young's modulus, Poisson's ratio, and coefficients of restitution and friction.
    pub fn new(density: f32, young: f32, poisson: f32, restitution: f32, friction: f32) -> Self {
        // LAMMPS's fit to the damping of Tsuji, Tanaka and Ishida (1992).
        let fit = [4.8218, -18.022, 27.467, -22.348, 11.087, -4.2783, 1.2728];
        Self {
            unit_mass: 4.0 / 3.0 * core::f32::consts::PI * density,
            young: young / (2.0 * (1.0 - poisson * poisson)),
            shear: young / (4.0 * (2.0 - poisson) * (1.0 + poisson)),
            damping: (SQRT_2 * fit.iter().fold(0.0, |sum, term| sum * f64::from(restitution) + term)) as f32,
            friction,
        }
    }

    /// Returns the mass of a grain.
    #[inline]
    pub fn mass(&self, radius: f32) -> f32 {
        self.unit_mass * radius * radius * radius
    }

    /// Returns the force of a contact, and stretches its tangential spring for one step.
    #[inline]
    fn force(
        &self,
        Touch { normal, overlap, velocity, radius, mass }: Touch,
        spring: &mut Vec3,
        dt: f32,
    ) -> Vec3 {
        let patch = (radius * overlap).sqrt();
        let (stiffness, sideways) = (4.0 / 3.0 * self.young * patch, 8.0 * self.shear * patch);
        let damping = self.damping * (mass * stiffness).sqrt();
        let parting = velocity.dot(normal);
        let push = (stiffness * overlap - damping * parting).max(0.0);

        // The spring turns with the plane of the contact, and keeps its length.
        let turned = *spring - spring.dot(normal) * normal;
        let sliding = velocity - parting * normal;
        let stretch = if turned == Vec3::ZERO {
            0.0
        } else {
            (spring.length_squared() / turned.length_squared()).sqrt()
        };
        *spring = stretch.min(2.0) * turned + dt * sliding;
        let mut friction = -sideways * *spring - damping * sliding;
        let limit = self.friction * push;
        if friction.length_squared() > limit * limit {
            friction *= limit / friction.length();
            *spring = (friction + damping * sliding) * (-1.0 / sideways);
        }
        push * normal + friction
    }
}

impl Setup {
    /// The points nearest to `pos` on the side walls of each axis, and on the floor.
    #[inline]
    fn nearest_on_walls(&self, pos: Vec3) -> [Vec3; 3] {
        let below = pos.with_z(0.0);
        let is_over_outlet = below.length_squared() < self.outlet_radius * self.outlet_radius;
        let floor = if is_over_outlet { self.outlet_radius * below.normalize_or(Vec3::X) } else { below };
        [pos.with_x(self.half_width.copysign(pos.x)), pos.with_y(self.half_width.copysign(pos.y)), floor]
    }
}

/// Sums the forces and torques on each grain. Each pair of grains keeps its spring in `contacts`.
#[kernel]
pub fn collide(
    #[writes(force, torque, wall_springs)] grains: Fields<Grain>,
    mut contacts: Contacts<Vec3, Vec3>,
    leash: Leash,
    setup: Setup,
) {
    if leash.is_stale() {
        return;
    }
    let (i, Setup { material, dt, .. }) = (contacts.index(), setup);
    let (pos, radius, vel, spin) =
        (grains.pos.at(i), grains.radius.at(i), grains.vel.at(i), grains.spin.at(i));
    let mass = material.mass(radius);
    let (mut force, mut torque) = (mass * setup.gravity, Vec3::ZERO);

    for wall in 0..3 {
        let (nearest, spring) = (setup.nearest_on_walls(pos)[wall], &mut grains.wall_springs[wall]);
        if pos.distance_squared(nearest) < radius * radius {
            let (normal, distance) = (pos - nearest).normalize_and_length();
            let velocity = vel - (radius * spin).cross(normal);
            let part = material.force(
                Touch { normal, overlap: radius - distance, velocity, radius, mass },
                spring,
                dt,
            );
            (force, torque) = (force + part, torque - radius * normal.cross(part));
        } else {
            *spring = Vec3::ZERO;
        }
    }

    contacts.for_each(|contact, spring| {
        let (j, normal, overlap, its_radius) =
            (contact.other, contact.normal, contact.overlap, contact.other_radius);
        let velocity =
            vel - grains.vel.at(j) - (radius * spin + its_radius * grains.spin.at(j)).cross(normal);
        let reduced = |a: f32, b: f32| a * b / (a + b);
        let (reduced_radius, mass) = (reduced(radius, its_radius), reduced(mass, material.mass(its_radius)));
        let part =
            material.force(Touch { normal, overlap, velocity, radius: reduced_radius, mass }, spring, dt);
        (force, torque) = (force + part, torque - (radius - 0.5 * overlap) * normal.cross(part));
    });
    (*grains.force, *grains.torque) = (force, torque);
}

/// Takes one step of the leapfrog method.
#[kernel]
pub fn advance(grain: &mut Grain, leash: Leash, setup: Setup) {
    if leash.is_stale() {
        return;
    }
    let mass = setup.material.mass(grain.radius);
    grain.vel += setup.dt / mass * grain.force;
    grain.spin += setup.dt / (0.4 * mass * grain.radius * grain.radius) * grain.torque;
    grain.pos += setup.dt * grain.vel;
    leash.follow(grain.pos);
}

/// Picks the grains that have fallen clear of the outlet.
#[derive(Clone, Copy, Debug, GpuLayout)]
pub struct Fallen;

impl Predicate for Fallen {
    type Record = Grain;

    fn test(&self, grain: &Grain) -> bool {
        grain.pos.z < -4.0 * grain.radius
    }
}

gpu_layout::instantiate!(gpu_layout_kernels::select<Fallen>);

/// Sums the kinetic energy.
#[kernel]
pub fn weigh_motion(grain: &Grain, material: Material, energy: Sum<f64>) {
    let squared = grain.vel.length_squared() + 0.4 * (grain.radius * grain.spin).length_squared();
    energy.add((0.5 * material.mass(grain.radius) * squared).into());
}
