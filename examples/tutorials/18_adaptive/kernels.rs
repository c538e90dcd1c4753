use gpu_layout::{accumulate::Greatest, prelude::*};

/// The farthest that anything may move in one step.
pub const LEASH: f64 = 0.01;

#[derive(Clone, Copy, Debug, Default, GpuLayout)]
pub struct Clock {
    pub time: f64,
    pub dt: f64,
}

/// Each point moves at a speed equal to its distance from 0.
#[kernel]
pub fn find_fastest(x: &f64, fastest: Max<f64>) {
    fastest.add(x.abs());
}

/// It runs once, since there is one clock. `fastest` is what the last kernel has accumulated.
#[kernel]
pub fn tick(clock: &mut Clock, #[total(Greatest)] fastest: f64) {
    clock.dt = LEASH / fastest;
    clock.time += clock.dt;
}

/// `dt` is read from the device's memory when the kernel runs.
#[kernel]
pub fn advance(x: &mut f64, #[device] dt: f64) {
    *x += *x * dt;
}
