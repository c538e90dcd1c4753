use gpu_layout::{Fields, prelude::*};
use gpu_layout_kernels::Cells;

pub const DIAMETER: f64 = 1.0;

/// The attribute lets it be a position and a sum. The vectors of `glam` and `nalgebra` need only their feature.
#[derive(Clone, Copy, Debug, Default, PartialEq, GpuLayout)]
#[gpu_layout(vector)]
pub struct V2 {
    pub x: f64,
    pub y: f64,
}

#[derive(Clone, Copy, Debug, Default, GpuLayout)]
pub struct Grain {
    pub pos: V2,
    pub force: V2,
}

/// `grains.force` is this grain's own, and `grains.pos` is a view of the positions of all.
#[kernel]
pub fn repel(#[writes(force)] grains: Fields<Grain>, #[index] i: usize, cells: Cells<f64, 2>, net: Sum<V2>) {
    *grains.force = V2::default();
    cells.for_each_within_reach(grains.pos.at(i), grains.pos, |j, apart, squared| {
        if j != i {
            let push = DIAMETER / squared.sqrt() - 1.0;
            grains.force.x += push * apart.x;
            grains.force.y += push * apart.y;
        }
    });
    net.add(*grains.force);
}
