//! Formulas for one pair, as a textbook has them.

use glam::Vec3;
use gpu_layout::prelude::*;
use gpu_layout_kernels::Pairs;

#[derive(Clone, Copy, GpuLayout)]
pub struct Morse {
    pub depth: f32,
    pub stiffness: f32,
    pub length: f32,
}

#[kernel]
pub fn morse(
    force: &mut Vec3,
    energy: &mut f32,
    pairs: Pairs<Vec3>,
    Morse { depth, stiffness, length }: Morse,
) {
    (*force, *energy) = pairs.force_and_sum(|pair| {
        let r = pair.r_squared.sqrt();
        let decay = math::exp(-stiffness * (r - length));
        (2.0 * depth * stiffness * (decay * decay - decay) / r, depth * (decay * decay - 2.0 * decay))
    });
}

/// Smoothed particle hydrodynamics in two dimensions, with the weight `(h² - r²)³`.
#[kernel]
pub fn density(out: &mut f64, pairs: Pairs<[f64; 2], f64, 2>, masses: View<f64>, h: f64) {
    let weight =
        |r_squared: f64| 4.0 / (core::f64::consts::PI * math::powi(h, 8)) * math::powi(h * h - r_squared, 3);
    *out = masses.at(pairs.index()) * weight(0.0)
        + pairs.sum(|pair| masses.at(pair.other) * weight(pair.r_squared));
}

/// The sum of the other points' indices, by `sum` and by `for_each`.
#[kernel]
pub fn sum_indices(out: &mut [u64; 2], pairs: Pairs<[f64; 2], f64, 2>) {
    *out = [pairs.sum(|pair| pair.other as u64), 0];
    pairs.for_each(|pair| out[1] += pair.other as u64);
}
