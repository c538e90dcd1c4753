//! Records whose fields are stored in groups.

use crate::records::{Padded, Unit};
use gpu_layout::{Fields, prelude::*};

#[derive(Clone, Copy, Debug, Default, PartialEq, GpuLayout)]
#[gpu_layout(group(pos, radius), group(vel, mass))]
pub struct Ball {
    pub pos: [f32; 3],
    pub vel: [f32; 3],
    pub id: u32,
    pub radius: f32,
    pub mass: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
#[gpu_layout(group(2, 0))]
pub struct Couple<T>(pub u8, pub u16, pub T);

/// Every kind of field in a group, and groups inside every kind of field.
#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
#[gpu_layout(group(r#type, padded, wide, nothing), group(nested, maybe))]
#[gpu_layout(group(alone))]
pub struct Bundle {
    pub r#type: u8,
    pub nested: Couple<f64>,
    pub couples: [Couple<u16>; 2],
    #[gpu_layout(whole)]
    pub wide: [f32; 3],
    pub nothing: Unit,
    pub maybe: Option<u32>,
    pub padded: Padded,
    #[gpu_layout(whole)]
    pub kept_whole: Couple<u32>,
    pub alone: [u8; 3],
}

#[kernel]
pub fn roll(ball: &mut Ball, dt: f32) {
    for k in 0..3 {
        ball.pos[k] += ball.vel[k] * dt;
    }
    ball.radius -= dt;
}

#[kernel]
pub fn reach_of(out: &mut f32, which: &u32, balls: View<Ball>) {
    let ball = balls.at(*which as usize);
    *out = ball.pos.iter().sum::<f32>() + ball.radius;
}

/// Writes one field of a group while other invocations read the rest.
#[kernel]
pub fn touch_next(#[writes(radius)] balls: Fields<Ball>, #[index] i: usize) {
    *balls.radius = balls.pos.near(i, 1)[0] - balls.pos.at(i)[0];
}

#[kernel]
pub fn step_along(mut ball: RecordMut<Ball>) {
    let axis = ball.get().id as usize % 3;
    ball.fields().pos[axis] += 100.0;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, GpuLayout)]
#[gpu_layout(group(flow, count))]
pub struct Tally {
    #[gpu_layout(whole)]
    pub flow: [f32; 3],
    pub count: u32,
}

#[kernel]
pub fn tally(ball: &Ball, bins: AtomicView<Tally>) {
    bins.add(0, Tally { flow: ball.vel, count: 1 });
    bins.fields().count.fetch_add(1, ball.id);
}
