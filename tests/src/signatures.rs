//! Structs of parameters, kernels that write some fields, and values that come from the device.

use crate::{
    algorithms::{Merge, Moments},
    enums::Matter,
};
use gpu_layout::{Fields, Parameter, accumulate::Greatest, prelude::*, team::*};

#[derive(Parameter)]
pub struct Table<'a, T> {
    pub values: View<'a, T>,
    pub fallback: T,
    pub misses: Sum<'a, u32>,
}

/// It has a field of each kind, and two lifetimes.
#[derive(Parameter)]
pub struct Job<'a, 'b, R: Real> {
    pub out: &'a mut R,
    #[own]
    pub which: u32,
    #[index]
    pub i: usize,
    pub table: Table<'b, R>,
    pub scale: f32,
    #[column]
    pub weights: View<'b, R>,
    #[device]
    pub shift: R,
    pub hits: AtomicView<'a, u32>,
}

#[kernel(for <f32>, <f64>)]
pub fn look_up<R: Real>(job: Job<R>) {
    let value = job.table.values.get(job.which as usize);
    job.table.misses.add(value.is_none().into());
    job.hits.fetch_add(job.i % 2, value.is_some().into());
    *job.out =
        value.unwrap_or(job.table.fallback) * R::from_f64(job.scale.into()) + job.weights.at(1) + job.shift;
}

#[kernel]
pub fn look_up_in_a_struct(out: &mut f32, which: &u32, table: Table<f32>) {
    let value = table.values.get(*which as usize);
    table.misses.add(value.is_none().into());
    *out = value.unwrap_or(table.fallback);
}

#[kernel]
pub fn look_up_in_parts(out: &mut f32, which: &u32, values: View<f32>, fallback: f32, misses: Sum<u32>) {
    let value = values.get(*which as usize);
    misses.add(value.is_none().into());
    *out = value.unwrap_or(fallback);
}

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Bead {
    pub pos: f32,
    pub force: f32,
    #[gpu_layout(whole)]
    pub spin: [u8; 3],
    pub partner: Option<u32>,
}

#[kernel]
pub fn pull(#[writes(force, spin)] beads: Fields<Bead>, #[index] i: usize) {
    let Some(j) = beads.partner.at(i) else { return };
    *beads.force += beads.pos.at(j as usize) - beads.pos.at(i);
    beads.spin[1] = j as u8;
}

#[kernel]
pub fn pull_from_above(#[writes(force)] beads: Fields<Bead, [usize; 2]>, #[index] at: [usize; 2]) {
    *beads.force = beads.pos.near(at, [0, 1]);
}

/// It tries to reach the field that other invocations write.
#[kernel]
pub fn peek(#[writes(force)] beads: Fields<Bead>) {
    *beads.force = (*beads).force.at(0);
}

#[kernel]
pub fn measure(x: &f32, sum: Sum<f32>, largest: Max<f32>) {
    sum.add(*x);
    largest.add(*x);
}

#[kernel]
pub fn copy_totals(out: &mut [f32; 2], #[total] sum: f32, #[total(Greatest)] largest: f32) {
    *out = [sum, largest];
}

#[kernel]
pub fn count_moments(x: &f32, moments: gpu_layout::accumulate::Accumulator<Moments, Merge>) {
    moments.add(Moments { count: 1, sums: [*x as i64; 9] });
}

#[kernel(block = 64)]
pub fn copy_moments(team: Team, mut out: Chunk<Moments>, #[total(Merge)] moments: Moments) {
    team.write(&mut out, |_, _, out| *out = moments);
}

#[kernel]
pub fn choose_step(dt: &mut f32, #[total(Greatest)] largest: f32) {
    *dt = 1.0 / largest;
}

#[kernel]
pub fn grow(x: &mut f32, #[device] dt: f32) {
    *x += *x * dt;
}

#[kernel]
pub fn spread(matter: &mut Matter, #[device] first: Matter) {
    *matter = first;
}
