use gpu_layout::prelude::*;

#[kernel]
fn keep(_x: &'static mut f32) {}

fn main() {}
