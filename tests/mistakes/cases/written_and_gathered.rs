use gpu_layout::prelude::*;

#[kernel]
fn shift(out: &mut f32, #[index] i: usize, all: View<f32>) {
    *out = all.near(i, 1);
}

fn main() -> gpu_layout::Result<()> {
    let mut pairs = GpuVec::<(f32, f32)>::new(&Device::cpu());
    let (mut first, _) = pairs.fields_mut();
    shift(&mut first, &first)
}
