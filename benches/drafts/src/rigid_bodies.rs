//! Rigid bodies, with the linear algebra of `nalgebra`.

use gpu_layout::prelude::*;
use nalgebra::{Matrix3, Vector3};

#[derive(Clone, Copy, Debug, GpuLayout)]
pub struct Body {
    pub inertia: [[f32; 3]; 3],
    pub momentum: [f32; 3],
    pub spin: [f32; 3],
}

/// Finds the angular velocity from the angular momentum, by Cholesky's decomposition.
#[kernel]
pub fn solve_spin(body: &mut Body) {
    body.spin = match Matrix3::from(body.inertia).cholesky() {
        Some(factors) => factors.solve(&Vector3::from(body.momentum)).into(),
        None => [0.0; 3],
    };
}
