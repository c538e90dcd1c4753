//! What the examples share: a record, a kernel in Rust, and `kernels.cu`. They need a GPU and `nvcc`:
//!
//! ```text
//! cargo run -p interop --example cuda_cpp
//! cargo run -p interop --example cust --features cust
//! cargo run -p interop --example cudarc --features cudarc
//! ```

use gpu_layout::prelude::*;

#[cfg(not(gpu_build))]
mod host;
#[cfg(not(gpu_build))]
pub use host::{COUNT, check, compile, start};

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Particle {
    pub pos: [f32; 3],
    pub vel: [f32; 3],
    pub mass: f32,
    /// A keyword in C++, so its accessor is `class_`.
    pub class: u8,
}

#[kernel]
pub fn weigh(charge: &mut f32, p: &Particle) {
    *charge = 2.0 * p.mass;
}

#[kernel]
pub fn drift(p: &mut Particle, dt: f32) {
    for k in 0..3 {
        p.pos[k] += p.vel[k] * dt;
    }
}

/// For the tests of ordering: takes its time, and then adds 1.
#[kernel]
pub fn slow_increment(value: &mut f32, turns: u32) {
    let odd = (0..turns).fold(value.to_bits() | 1, |state, _| state.wrapping_mul(state | 3));
    *value += (odd & 1) as f32;
}
