//! The kernels that are timed. Their twins are in `twins/`.

#![forbid(unsafe_code)]

pub mod scenes;

use gpu_layout::{prelude::*, random::Random, team::*};

#[derive(Clone, Copy, Debug, Default, PartialEq, GpuLayout)]
#[repr(C)]
pub struct Particle {
    pub pos: [f32; 3],
    pub vel: [f32; 3],
    pub force: [f32; 3],
    pub mass: f32,
    pub charge: f32,
    pub id: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, GpuLayout)]
pub struct Cell {
    pub age: u8,
    pub level: f32,
}

/// A number from 1 to 2 for each index, so that the host can check any result without keeping the input.
pub fn value(i: usize) -> f32 {
    1.0 + Random::new(1, i as u64, 0).uniform::<f32>()
}

pub fn particle(i: usize) -> Particle {
    let three = |k: usize| [value(9 * i + k), value(9 * i + k + 1), value(9 * i + k + 2)];
    Particle { pos: three(0), vel: three(3), force: three(6), mass: 1.0, charge: value(i), id: i as u32 }
}

#[kernel]
pub fn make_values(out: &mut f32, #[index] i: usize) {
    *out = value(i);
}

#[kernel]
pub fn make_particles(out: &mut Particle, #[index] i: usize) {
    *out = particle(i);
}

#[kernel]
pub fn make_cells(out: &mut Cell, #[index] i: usize) {
    *out = Cell { age: (value(i).to_bits() >> 3) as u8, level: 1.0 };
}

#[kernel]
pub fn drift(p: &mut Particle, dt: f32) {
    for k in 0..3 {
        p.pos[k] += p.vel[k] * dt;
    }
}

#[kernel]
pub fn pull(force: &mut [f32; 3], partner: &u32, pos: View<[f32; 3]>) {
    *force = pos.at(*partner as usize);
}

#[kernel]
pub fn grow_older(cell: &mut Cell) {
    cell.age = cell.age.wrapping_add(1);
}

/// A number that a kernel changes, beside something that it leaves alone.
#[derive(Clone, Copy, Debug, GpuLayout)]
pub struct Laden<T> {
    pub x: f32,
    pub load: T,
}

#[kernel(for <f32>, <[f32; 128]>, <[f32; 4096]>, <[[f64; 32]; 32]>)]
pub fn advance<T: GpuLayout>(record: &mut Laden<T>) {
    record.x += 1.0;
}

/// Adds `term` to the node that a value from 1 to 2 picks.
#[kernel(for <[f32; 4]>, <Whole<[f32; 4]>>)]
pub fn scatter_add<T: GpuLayout>(value: &f32, nodes: AtomicView<T>, term: T) {
    nodes.add((((*value - 1.0) * nodes.len() as f32) as usize).min(nodes.len() - 1), term);
}

#[kernel]
pub fn stencil(out: &mut f32, #[index] here: [usize; 2], input: View2<f32>) {
    let at = |offset| input.near(here, offset);
    *out = 0.25 * (at([-1, 0]) + at([1, 0]) + at([0, -1]) + at([0, 1]));
}

#[kernel]
pub fn sum(value: &f32, total: Sum<f64>) {
    total.add((*value).into());
}

#[inline]
pub fn churned(mut value: f32, turns: u32) -> f32 {
    for _ in 0..turns {
        value = value.mul_add(0.999, 0.001);
    }
    value
}

#[kernel]
pub fn churn(value: &mut f32, turns: u32) {
    *value = churned(*value, turns);
}

#[kernel]
pub fn exp(out: &mut f32, x: &f32) {
    *out = math::exp(*x);
}

#[kernel]
pub fn sin(out: &mut f32, x: &f32) {
    *out = math::sin(*x);
}

#[kernel]
pub fn sqrt(out: &mut f32, x: &f32) {
    *out = x.sqrt();
}

#[kernel]
pub fn count(counter: &mut u32) {
    *counter += 1;
}

#[kernel]
pub fn barriers(grid: Grid, mut done: GridView<u32>, rounds: u32) {
    for _ in 1..rounds {
        grid.barrier();
    }
    grid.write(&mut done, |_, _, done| *done += rounds);
}

/// Position, then mass.
pub type Body = Whole<[f32; 4]>;

#[inline]
pub fn attract(total: &mut [f32; 3], here: Body, there: Body) {
    let d = [there[0] - here[0], there[1] - here[1], there[2] - here[2]];
    let inverse = math::fast::rsqrt(d[2].mul_add(d[2], d[1].mul_add(d[1], d[0].mul_add(d[0], 1e-4))));
    let strength = there[3] * inverse * inverse * inverse;
    for k in 0..3 {
        total[k] = d[k].mul_add(strength, total[k]);
    }
}

/// The number of bodies is a multiple of 256.
#[kernel]
pub fn nbody(team: Team, bodies: View<Body>, mut out: Chunk<[f32; 3]>, #[shared(256)] mut tile: Tile<Body>) {
    let first = team.index() * team.lanes();
    let here = team.map(|lane| bodies.at(first + lane.index()));
    let mut total = team.map(|_| [0.0; 3]);
    for start in (0..bodies.len()).step_by(256) {
        team.write(&mut tile, |_, i, slot| *slot = bodies.at(start + i));
        team.update(&mut total, |lane, total| {
            tile.view().iter().for_each(|there| attract(total, here[lane], there))
        });
    }
    team.write(&mut out, |lane, _, out| *out = total[lane]);
}

pub fn key(i: usize) -> u32 {
    Random::new(2, i as u64, 0).next_u32()
}

pub fn keyed_particle(i: usize) -> Particle {
    Particle { id: key(i), ..particle(i) }
}

#[kernel]
pub fn make_pairs(out: &mut (u32, u32), #[index] i: usize) {
    *out = (key(i), i as u32);
}

#[kernel]
pub fn make_keyed_particles(out: &mut Particle, #[index] i: usize) {
    *out = keyed_particle(i);
}

#[derive(Clone, Copy, GpuLayout)]
pub struct Odd;

impl gpu_layout_kernels::Predicate for Odd {
    type Record = u32;

    fn test(&self, value: &u32) -> bool {
        value % 2 == 1
    }
}

gpu_layout::instantiate!(gpu_layout_kernels::select<Odd>);

#[kernel]
pub fn flag_odd(flag: &mut bool, value: &u32) {
    *flag = value % 2 == 1;
}

#[kernel]
pub fn count_disorder(pair: &(u32, u32), #[index] i: usize, pairs: View<(u32, u32)>, faults: Sum<u64>) {
    faults
        .add(u64::from(pair.0 != key(pair.1 as usize) || pairs.get(i + 1).is_some_and(|next| next <= *pair)));
}

/// Its largest variant has 32 bytes.
#[derive(Clone, Copy, Debug, GpuLayout)]
pub enum Grain {
    Free,
    Sliding { vel: [f32; 3] },
    Bonded { partners: [u32; 4], rest: [f64; 2] },
}

#[kernel]
pub fn make_grains(grain: &mut Grain, tag: &mut u8, #[index] i: usize) {
    *tag = (key(i) % 3) as u8;
    *grain = match tag {
        0 => Grain::Free,
        1 => Grain::Sliding { vel: [value(i); 3] },
        _ => Grain::Bonded { partners: [key(i); 4], rest: [value(i).into(); 2] },
    };
}

#[kernel]
pub fn count_sliding(grain: &Grain, count: Sum<u32>) {
    count.add(matches!(grain, Grain::Sliding { .. }).into());
}

#[kernel]
pub fn count_ones(tag: &u8, count: Sum<u32>) {
    count.add((*tag == 1).into());
}

#[derive(gpu_layout::Parameter)]
pub struct Blend<'a> {
    pub first: View<'a, f32>,
    pub second: View<'a, f32>,
    pub share: f32,
}

#[kernel]
pub fn blend_in_a_struct(out: &mut f32, #[index] i: usize, blend: Blend) {
    *out = blend.first.near(i, -1) + blend.share * blend.second.near(i, 1);
}

#[kernel]
pub fn blend_in_parts(out: &mut f32, #[index] i: usize, first: View<f32>, second: View<f32>, share: f32) {
    *out = first.near(i, -1) + share * second.near(i, 1);
}

#[derive(Clone, Copy, Debug, GpuLayout)]
#[gpu_layout(group(0, 1, 2, 3))]
pub struct Grouped(pub f32, pub f32, pub f32, pub f32);

#[kernel]
pub fn gather_group(sum: &mut f32, #[index] i: usize, records: View<Grouped>) {
    let Grouped(a, b, c, d) = records.at(key(i) as usize % records.len());
    *sum = a + b + c + d;
}

#[kernel]
pub fn gather_columns(sum: &mut f32, #[index] i: usize, records: View<[f32; 4]>) {
    let [a, b, c, d] = records.at(key(i) as usize % records.len());
    *sum = a + b + c + d;
}
