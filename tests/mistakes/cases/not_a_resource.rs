fn main() {
    let _ = gpu_layout::memory::Limit::new("the GPU", 1024);
}
