use gpu_layout::prelude::*;

#[derive(Clone, Copy, GpuLayout)]
#[repr(C, packed)]
struct Tight { flag: u8, value: f64 }

const _: usize = <Tight as GpuLayout>::SHAPE.size;

fn main() {}
