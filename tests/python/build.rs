//! Compiles the kernels for the GPU.

fn main() {
    gpu_layout_build::compile_kernels();
}
