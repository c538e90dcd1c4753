fn read(pointer: gpu_layout::memory::DevicePtr<f32>) -> f32 {
    *pointer
}

fn main() {}
