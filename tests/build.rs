//! Compiles the test kernels for the GPU.

fn main() {
    // Without the feature, the library is empty.
    if cfg!(feature = "slow-tests") {
        gpu_layout_build::compile_kernels();
    }
}
