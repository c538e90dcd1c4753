use gpu_layout::prelude::*;

#[derive(GpuLayout)]
struct Named { name: String }

#[derive(Clone, Copy, GpuLayout)]
struct Borrowing<'a> { parent: &'a f32 }

#[derive(Clone, Copy, GpuLayout)]
struct Pointing { next: [*const f32; 2] }

#[derive(Clone, Copy, GpuLayout)]
union Either { bits: u32, value: f32 }

#[derive(Clone, Copy, GpuLayout)]
enum Shape { Point, Circle(&'static f32) }

#[derive(Clone, Copy, GpuLayout)]
struct Misspelt { #[gpu_layout(hole)] pos: [f32; 3] }

#[derive(Clone, Copy, GpuLayout)]
#[gpu_layout(whole)]
struct Misplaced { pos: [f32; 3] }

#[derive(Clone, Copy, GpuLayout)]
#[repr(u8, align(4))]
enum Padded { A, B }

#[derive(Clone, Copy, GpuLayout)]
#[gpu_layout(group(pos, radius), group(mass, pos), group(pos.x))]
struct Grouped { pos: [f32; 3], mass: f32 }

// Using them adds no further message.
fn main() {
    let _ = GpuVec::<Misspelt>::new(&Device::cpu());
}
