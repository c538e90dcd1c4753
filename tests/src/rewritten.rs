//! Kernels whose code the GPU build rearranges: rare stores, unrolled loops, and checks in 32 bits.

use gpu_layout::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Walker {
    pub x: f32,
    pub steps: u32,
    pub bounces: u8,
    #[gpu_layout(whole)]
    pub seen: [u32; 3],
}

/// Each field is assigned under another form of condition.
pub fn wander(walker: &mut Walker, wall: f32) {
    if walker.x > wall {
        walker.x = 2.0 * wall - walker.x;
        walker.bounces += 1;
        walker.seen[1] = 7;
    }
    if walker.bounces == 2 {
        walker.steps = 0;
    }
    for turn in 0..walker.bounces {
        if walker.steps % 4 == u32::from(turn) {
            walker.steps += 3;
        }
    }
}

#[kernel]
pub fn wander_all(walker: &mut Walker, wall: f32) {
    wander(walker, wall);
}

/// It is light enough for each thread to take several records.
#[kernel]
pub fn wrap(walker: &mut Walker, wall: f32) {
    if walker.x > wall {
        walker.x -= wall;
    }
}

#[kernel]
pub fn restart(walker: &mut Walker, wall: f32) {
    if walker.x > wall {
        (walker.steps, walker.bounces) = (0, 0);
    }
}

/// Each cell gets the value that the one before it had, so the new value is an old one from an earlier turn.
#[kernel]
pub fn shift_down(first: &u32, #[column] mut cells: ViewMut<u32>) {
    let mut carried = *first;
    for k in 0..cells.len() {
        cells.update(k, |cell| core::mem::swap(cell, &mut carried));
    }
}

/// The lines of the two look-ups below.
pub const LOOK_UP_LINES: [u32; 2] = [line!() + 5, line!() + 6];
#[kernel]
pub fn sum_listed(sum: &mut f32, count: &u32, list: View<u32>, terms: View<f32>) {
    *sum = 0.0;
    for k in 0..*count as usize {
        let index = list.at(k);
        *sum += terms.at(index as usize);
    }
}

#[kernel]
pub fn look_up_cell(out: &mut u32, at: &[usize; 3], cells: View3<u32>) {
    *out = cells.at(*at);
}

/// Mixes a cell with the next along each axis, where there is one.
#[kernel]
pub fn mix_with_next(out: &mut u32, #[index] at: [usize; 3], cells: View3<u32>) {
    let [x, y, z] = at;
    let next = |at| cells.get(at).unwrap_or(0);
    *out = cells.at(at) ^ (3 * next([x + 1, y, z]) + 5 * next([x, y + 1, z]) + 7 * next([x, y, z + 1]));
}

pub fn formula(x: f32) -> [f32; 4] {
    [x * x - 0.1, 1.0 / x.sqrt(), x.sin() + x.cos(), x.exp() + x.ln() + x.powf(1.5)]
}

#[kernel]
pub fn evaluate(out: &mut [f32; 4], x: &f32) {
    *out = formula(*x);
}

#[kernel(fast_math)]
pub fn evaluate_fast(out: &mut [f32; 4], x: &f32) {
    *out = formula(*x);
}
