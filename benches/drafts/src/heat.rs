//! The heat equation, by finite differences.

use gpu_layout::prelude::*;

/// Takes an explicit step with the 7-point stencil. The boundary keeps its temperature.
#[kernel]
pub fn diffuse(next: &mut f32, #[index] at: [usize; 3], u: View3<f32>, alpha: f32) {
    let [x, y, z] = at;
    let [nx, ny, nz] = u.extent();
    if x == 0 || y == 0 || z == 0 || x == nx - 1 || y == ny - 1 || z == nz - 1 {
        *next = u.at(at);
    } else {
        let around = u.at([x - 1, y, z])
            + u.at([x + 1, y, z])
            + u.at([x, y - 1, z])
            + u.at([x, y + 1, z])
            + u.at([x, y, z - 1])
            + u.at([x, y, z + 1]);
        *next = u.at(at) + alpha * (around - 6.0 * u.at(at));
    }
}
