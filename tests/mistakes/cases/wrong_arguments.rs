use gpu_layout::prelude::*;

#[kernel]
fn clear(x: &mut f32) {
    *x = 0.0;
}

fn main() -> gpu_layout::Result<()> {
    clear(&GpuVec::<f32>::new(&Device::cpu()))
}
