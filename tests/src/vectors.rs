//! Other crates' types, and vectors of a user's own.

use glam::{Affine3A, Mat3A, Vec3A};
use gpu_layout::{Vector, prelude::*};
use gpu_layout_kernels::{Cells, Neighbors};
use nalgebra::{Isometry3, Matrix2x3, Point3, Rotation2, Vector3};
use num_complex::Complex;

#[derive(Clone, Copy, Debug, Default, PartialEq, GpuLayout)]
#[gpu_layout(vector)]
pub struct V3<R> {
    pub x: R,
    pub y: R,
    pub z: R,
}

/// Its wide column is unlike that of an array.
#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
#[gpu_layout(vector)]
#[repr(align(32))]
pub struct Roomy(pub [f32; 3]);

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Body {
    pub place: Point3<f64>,
    pub pose: Isometry3<f64>,
    pub projection: Matrix2x3<f64>,
    pub heading: Rotation2<f32>,
    pub phase: Complex<f32>,
    pub vel: Vec3A,
    #[gpu_layout(whole)]
    pub axis: Vec3A,
    pub inertia: Mat3A,
    pub frame: Affine3A,
}

impl Body {
    /// The operations are exact for small whole numbers, in whatever order a processor adds them.
    pub fn step(&mut self) {
        let shadow = self.projection * self.place.coords;
        self.place += Vector3::new(shadow.x, shadow.y, self.pose.translation.z);
        self.phase *= Complex::new(0.0, 2.0);
        self.vel = self.frame.transform_point3a(self.inertia * self.axis);
        self.axis = -self.axis;
    }
}

#[kernel]
pub fn move_body(body: &mut Body) {
    body.step();
}

#[kernel(for <V3<f32>>, <Roomy>, <Vec3A>, <Vector3<f32>>, <Point3<f32>>, <Whole<Vec3A>>)]
pub fn add_up<V: Vector<f32, 3>>(
    vector: &V,
    #[index] i: usize,
    sum: Sum<V>,
    largest: Max<V>,
    bins: AtomicView<V>,
) {
    sum.add(*vector);
    largest.add(*vector);
    bins.add(i % 2, *vector);
}

/// The sum of the vectors to a point from those within reach, by way of each kind of list.
#[kernel]
pub fn sum_displacements(
    sums: &mut [[f32; 3]; 2],
    #[index] i: usize,
    points: View<V3<f32>>,
    cells: Cells<f32>,
    neighbors: Neighbors,
) {
    let mut add = |which: usize, V3 { x, y, z }| {
        sums[which] = [sums[which][0] + x, sums[which][1] + y, sums[which][2] + z]
    };
    cells.for_each_within_reach(points.at(i), points, |_, apart, _| add(0, apart));
    neighbors
        .iter()
        .for_each(|j| add(1, cells.lattice().domain().displacement(points.at(i), points.at(j)).0));
}
