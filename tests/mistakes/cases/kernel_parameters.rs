use gpu_layout::prelude::*;

#[kernel]
fn sliced(out: &mut f32, all: &[f32]) {}

#[kernel]
fn texted(_: &mut f32, _: String) {}

#[kernel]
fn returning(x: &f32) -> f32 { *x }

#[kernel(blocks = 4)]
fn misspelt(x: &mut f32) {}

fn main() {
    let _ = sliced(1, 2);
}
