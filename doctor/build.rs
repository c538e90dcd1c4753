//! Compiles the trial kernel for the GPU.

fn main() {
    gpu_layout_build::compile_kernels();
}
