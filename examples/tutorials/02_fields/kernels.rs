use gpu_layout::prelude::*;

#[derive(Clone, Copy, Debug, Default, GpuLayout)]
pub struct Bead {
    pub x: f64,
    pub force: f64,
}

/// Springs to both neighbours. Each invocation writes its own force, and may read any position.
#[kernel]
pub fn springs(force: &mut f64, #[index] i: usize, x: View<f64>) {
    *force = x.near(i, -1) + x.near(i, 1) - 2.0 * x.at(i);
}
