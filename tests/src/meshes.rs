//! Each way to deposit on a mesh and to interpolate from it.

use gpu_layout::{Coordinates, prelude::*};
use gpu_layout_kernels::{Collecting, Depositing, Mesh, Sums};

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Carrier<R, const D: usize> {
    pub pos: [R; D],
    pub value: [R; 2],
    pub derivatives: [[R; 2]; D],
    pub visits: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub enum Method {
    Linear,
    QuadraticAffine,
    /// It deposits the first value with the weight, and the second with the weight's derivative along `x`.
    CubicByNode,
}

/// Each carrier first moves by `shift` along every axis, and then deposits as many `times`.
#[kernel(for <f32, 3>, <f64, 2>)]
pub fn carry<R: Real, const D: usize>(
    carriers: Depositing<Carrier<R, D>, [R; 2], R, D>,
    method: Method,
    shift: R,
    times: u32,
) {
    carriers.for_each(|carrier, nodes| {
        (carrier.pos, carrier.visits) = (carrier.pos.map(|x| x + shift), carrier.visits + 1);
        let (mesh, Carrier { pos, value, derivatives, .. }) = (nodes.mesh(), *carrier);
        for _ in 0..times {
            match method {
                Method::Linear => nodes.add(mesh.linear(pos), value),
                Method::QuadraticAffine => nodes.add_affine(mesh.quadratic(pos), value, derivatives),
                Method::CubicByNode => {
                    nodes.add_with(mesh.cubic(pos), |node| {
                        [node.weight * value[0], node.gradient[0] * value[1]]
                    });
                }
            }
        }
    });
}

#[kernel]
pub fn on_another_mesh(points: Depositing<[f32; 2], f32, f32, 2>, mesh: Mesh<f32, 2>) {
    points.for_each(|point, nodes| nodes.add(mesh.linear(*point), 1.0));
}

#[kernel(for <f32, 3>, <f64, 2>)]
pub fn read_sums<R: Real, const D: usize>(
    sum: &mut Option<[R; 2]>,
    node: &[usize; D],
    sums: Sums<[R; 2], R, D>,
) {
    *sum = sums.get(*node);
}

/// What one stencil finds.
#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Probe<R, const D: usize> {
    pub value: R,
    pub gradient: [R; D],
    pub affine: (R, [R; D]),
    /// The value, and the weighted mean of the offsets, summed node by node.
    pub by_node: (R, [R; D]),
}

macro_rules! probe {
    ($stencil:expr, $field:ident) => {{
        let (stencil, mut by_node) = ($stencil, (R::ZERO, [R::ZERO; D]));
        stencil.for_each(|node| {
            by_node.0 += node.weight * $field.at(node.index);
            (0..D).for_each(|k| by_node.1[k] += node.weight * node.offset[k]);
        });
        Probe {
            value: stencil.interpolate($field),
            gradient: stencil.gradient($field),
            affine: stencil.affine($field),
            by_node,
        }
    }};
}

fn probe<R: Real, const D: usize>(
    point: [R; D],
    mesh: Mesh<R, D>,
    field: View<R, [usize; D]>,
) -> [Probe<R, D>; 3]
where
    [usize; D]: Coordinates,
{
    [
        probe!(mesh.linear(point), field),
        probe!(mesh.quadratic(point), field),
        probe!(mesh.cubic(point), field),
    ]
}

#[kernel]
pub fn probe_space(found: &mut [Probe<f32, 3>; 3], point: &[f32; 3], mesh: Mesh, field: View3<f32>) {
    *found = probe(*point, mesh, field);
}

#[kernel]
pub fn probe_plane(found: &mut [Probe<f64, 2>; 3], point: &[f64; 2], mesh: Mesh<f64, 2>, field: View2<f64>) {
    *found = probe(*point, mesh, field);
}

/// A node's sum, its index, and how often it has been visited.
pub type Visited<R, const D: usize> = ([R; 2], [usize; D], u32);

#[kernel(for <f32, 3>, <f64, 2>)]
pub fn collect_sums<R: Real, const D: usize>(nodes: Collecting<Visited<R, D>, [R; 2], R, D>)
where
    [usize; D]: Coordinates,
{
    nodes.for_each(|kept, node, sum| *kept = (sum, node, kept.2 + 1));
}
