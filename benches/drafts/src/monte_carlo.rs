//! Photons that scatter in a uniform medium.

use glam::Vec3;
use gpu_layout::{prelude::*, random::Random};

/// Draws points in a cube until one falls in the unit ball, and returns its direction.
fn direction(random: &mut Random) -> Vec3 {
    loop {
        let point = 2.0 * Vec3::new(random.uniform(), random.uniform(), random.uniform()) - 1.0;
        let squared = point.length_squared();
        if squared < 1.0 && squared > 0.0 {
            return point / squared.sqrt();
        }
    }
}

/// Finds where a photon from the origin is after so many flights, in mean free paths.
#[kernel]
pub fn scatter(end: &mut Vec3, #[index] i: usize, seed: u64, flights: u32) {
    let mut random = Random::new(seed, i as u64, 0);
    let mut x = Vec3::ZERO;
    for _ in 0..flights {
        let path = -(1.0 - random.uniform::<f32>()).ln();
        x += path * direction(&mut random);
    }
    *end = x;
}
