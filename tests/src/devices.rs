//! The devices that every test runs on.

use gpu_layout::Device;

/// The CPU, and the first GPU if there is one. Each call opens new streams, so tests do not share panics.
pub fn devices() -> Vec<Device> {
    let required = std::env::var("GPU_LAYOUT_REQUIRE_GPU").is_ok_and(|value| value == "1");
    let gpu =
        (required || Device::gpu_count() != Ok(0)).then(|| Device::gpu(0).expect("the GPU should be usable"));
    [Device::cpu()].into_iter().chain(gpu).collect()
}
