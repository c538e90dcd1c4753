//! The devices that every test runs on.

use gpu_layout::Device;
use std::io::Write;

/// The CPU, and the first GPU if there is one. Each call opens new streams, so tests do not share panics.
pub fn devices() -> Vec<Device> {
    [Device::cpu()].into_iter().chain(gpu()).collect()
}

/// The first GPU, for a test that shows nothing without one. If there is none, this says that the test is skipped.
pub fn gpu_or_skip() -> Option<Device> {
    gpu().or_else(|| skip("there is no GPU"))
}

/// Says that the running test, or a part of it, is skipped.
pub fn skip<T>(reason: &str) -> Option<T> {
    // The test harness would hide `eprintln!`.
    let test = std::thread::current();
    #[expect(clippy::explicit_write)]
    writeln!(std::io::stderr(), "skipped {}: {reason}", test.name().unwrap_or("a test")).unwrap();
    None
}

/// With `GPU_LAYOUT_REQUIRE_GPU=1`, a missing GPU fails the test.
fn gpu() -> Option<Device> {
    let required = std::env::var("GPU_LAYOUT_REQUIRE_GPU").is_ok_and(|value| value == "1");
    (required || Device::gpu_count() != Ok(0)).then(|| Device::gpu(0).expect("the GPU should be usable"))
}
