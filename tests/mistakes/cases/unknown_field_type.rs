use gpu_layout::prelude::*;

#[derive(Clone, Copy)]
struct Plain(f32);

#[derive(Clone, Copy, GpuLayout)]
struct Outer { inner: Plain }

fn main() {}
