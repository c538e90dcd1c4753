//! Every kind of field and parameter that Python can meet.

#![forbid(unsafe_code)]

use gpu_layout::{prelude::*, python};

gpu_layout::python_module!(probes);

#[derive(Clone, Copy, Default, GpuLayout)]
pub enum Phase {
    #[default]
    Solid = 1,
    Gas = 5,
}

#[derive(Clone, Copy, Default, GpuLayout)]
pub struct Spin {
    pub on: bool,
    pub rate: f64,
}

/// Says "hello", with a \ and """.
#[python(Zoo)]
#[derive(Clone, Copy, Default, GpuLayout)]
#[gpu_layout(group(vel, mass))]
pub struct Animal {
    /// Where it is.
    pub pos: [f32; 3],
    #[gpu_layout(whole)]
    pub wide: [f32; 3],
    pub vel: [f32; 3],
    pub mass: f32,
    pub stress: [[f32; 2]; 3],
    pub spin: Spin,
    pub phase: Phase,
    pub partner: Option<u32>,
    pub lambda: i16,
}

#[python(Cells)]
#[derive(Clone, Copy, Default, GpuLayout)]
pub struct Cell {
    pub x: f32,
    pub y: f32,
}

/// Adds `x` to `y`.
#[python]
#[kernel]
pub fn add(x: &f32, y: &mut f32) {
    *y += x;
}

#[kernel]
#[python]
pub fn shift(points: &mut [f32; 3], &by: &[f32; 3]) {
    *points = [0, 1, 2].map(|k| points[k] + by[k]);
}

#[python]
#[kernel]
pub fn flip(matrices: &mut [[f32; 2]; 3]) {
    *matrices = matrices.map(|[a, b]| [b, -a]);
}

#[python]
#[kernel]
pub fn last_of_row(row: &[[f32; 600]; 1], last: Sum<f32>) {
    last.add(row[0][599]);
}

#[python]
#[kernel]
pub fn accumulate(cells: &mut Cell) {
    cells.y += cells.x;
}

#[python]
#[kernel]
pub fn melt(animals: &mut Animal, phase: Phase, spin: Spin, lambda: i16) {
    *animals = Animal { phase, spin, lambda, partner: Some(1), ..*animals };
}

#[python]
#[kernel]
pub fn look_up(out: &mut f32, indices: &u32, table: View<f32>) {
    *out = table.at(*indices as usize);
}

#[python]
#[kernel]
pub fn transpose(out: &mut f32, #[index] [x, y]: [usize; 2], image: View2<f32>) {
    *out = image.at([y, x]);
}

#[python]
#[kernel]
pub fn survey(x: &f32, bins: AtomicView<u32>, sum: Sum<[f64; 2]>, largest: Max<f32>) {
    bins.fetch_add(*x as usize, 1);
    sum.add([1.0, f64::from(*x)]);
    largest.add(*x);
}

/// Triples `x`, after a chain of so many steps that no optimiser can shorten.
#[python]
#[kernel]
pub fn triple_slowly(x: &mut f32, #[index] i: usize, turns: u64) {
    let noise =
        (0..turns).fold(i as u64 | 1, |noise, _| (noise ^ noise >> 7).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    *x *= if noise == 0 { 0.0 } else { 3.0 };
}

#[derive(Clone, Copy, GpuLayout)]
#[repr(align(16))]
pub struct Padded(pub [f32; 3]);

#[python]
pub fn clear_padded(mut rows: GpuSliceMut<Padded>) -> gpu_layout::Result<()> {
    rows.fill(Padded([0.0; 3]))
}

#[python]
pub fn triple_on_the_side(x: GpuSliceMut<f32>, turns: u64) -> gpu_layout::Result<()> {
    Stream::new(x.as_slice().device())?.run(|| triple_slowly(x, turns))
}

#[python]
pub fn add_twice(x: GpuSlice<f32>, mut y: GpuSliceMut<f32>) -> gpu_layout::Result<f32> {
    add(x, &mut y)?;
    add(x, &mut y)?;
    y.as_slice().get(0)
}
