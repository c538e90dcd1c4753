//! Compiles the copy kernel for the GPU.

fn main() {
    gpu_layout_build::compile_kernels();
}
