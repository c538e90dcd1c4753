use gpu_layout::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Particle {
    pub pos: [f32; 3],
    pub vel: [f32; 3],
    pub mass: f32,
    pub id: u32,
}

/// It sees the whole struct, yet loads six columns and stores three.
#[kernel]
pub fn drift(p: &mut Particle, dt: f32) {
    assert!(dt > 0.0, "time runs forwards");
    for k in 0..3 {
        p.pos[k] += p.vel[k] * dt;
    }
}
