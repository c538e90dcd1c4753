use gpu_layout::prelude::*;

/// One slice of the area under a quarter circle, in either precision.
#[kernel(for <f32>, <f64>)]
pub fn quarter_circle<R: Real>(height: &mut R, #[index] i: usize, width: R, area: Sum<R>) {
    let x = (R::from_f64(i as f64) + R::from_f64(0.5)) * width;
    *height = (R::ONE - x * x).sqrt();
    area.add(*height * width);
}
