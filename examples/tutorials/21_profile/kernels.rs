use gpu_layout::prelude::*;

#[derive(Clone, Copy, Debug, GpuLayout)]
pub struct Star {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub mass: f32,
    pub id: u32,
}

#[kernel]
pub fn pull(potential: &mut f32, partner: &u32, stars: View<Star>) {
    let star = stars.at(*partner as usize);
    *potential = -star.mass / (star.x * star.x + star.y * star.y + star.z * star.z).sqrt();
}

/// A copy of the program with the one line that the profile advises.
pub mod advised {
    use gpu_layout::prelude::*;

    #[derive(Clone, Copy, Debug, GpuLayout)]
    #[gpu_layout(group(x, y, z, mass))]
    pub struct Star {
        pub x: f32,
        pub y: f32,
        pub z: f32,
        pub mass: f32,
        pub id: u32,
    }

    #[kernel]
    pub fn pull(potential: &mut f32, partner: &u32, stars: View<Star>) {
        let star = stars.at(*partner as usize);
        *potential = -star.mass / (star.x * star.x + star.y * star.y + star.z * star.z).sqrt();
    }
}
