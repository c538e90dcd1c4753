use gpu_layout::prelude::*;

/// One explicit step. At an edge `near` repeats the cell, so no heat leaves.
#[kernel]
pub fn diffuse(next: &mut f32, #[index] here: [usize; 2], heat: View2<f32>, rate: f32) {
    let at = |offset| heat.near(here, offset);
    *next = at([0, 0]) + rate * (at([-1, 0]) + at([1, 0]) + at([0, -1]) + at([0, 1]) - 4.0 * at([0, 0]));
}

#[kernel]
pub fn colour(pixel: &mut [u8; 3], heat: &f32) {
    *pixel =
        [(3.0 * heat * 255.0) as u8, ((3.0 * heat - 1.0) * 255.0) as u8, ((3.0 * heat - 2.0) * 255.0) as u8];
}
