fn main() {
    gpu_layout_build::compile_kernels();
}
