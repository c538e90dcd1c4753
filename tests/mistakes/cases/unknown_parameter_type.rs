use gpu_layout::prelude::*;

#[kernel]
fn scale(x: &mut f32, factor: Option<f32>) {
    *x *= factor.unwrap_or(1.0);
}

fn main() {}
