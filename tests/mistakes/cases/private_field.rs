use gpu_layout::prelude::*;

fn main() {
    let mut spans = GpuVec::<upstream::Span<f32>>::new(&Device::cpu());
    let _ = spans.fields_mut().tag;
}
