//! Records that are blocks of numbers, as arrays, and arrays as such records.

use super::{
    dlpack::Dtype,
    strided::{Axes, Axis, Strided, dense},
};
use crate::{
    record::shape::{Node, Shape},
    view::Window,
};
use gpu_layout_runtime::mapping::{Column, Mapping, Offset, Region};
use std::ptr;

/// Plain columns start at a multiple of this, and have room for a multiple of it.
const COLUMN_ALIGNMENT: usize = 16;

/// The address of a column's first value, and the distance to the next. The mapping is that of `Soa` or of `Aos`.
fn first_and_stride(mapping: &Mapping, shape: &Shape) -> (*mut u8, usize) {
    let [first, second] =
        [0, 1].map(|index| mapping.address(Column::new(Offset::ZERO, shape.width(), shape.align), index));
    (first, second.addr() - first.addr())
}

/// Calls `each` with the mapping and the shape of every member or element, inside a wide column too.
pub fn for_each_part(
    mapping: Mapping,
    shape: &'static Shape,
    mut each: impl FnMut(String, Mapping, &'static Shape),
) {
    let mut mapping = mapping;
    if matches!(shape.node, Node::Whole(_)) {
        let (first, stride) = first_and_stride(&mapping, shape);
        mapping = Mapping::structs(first, stride);
    }
    shape.bare().for_each_part(|label, offset, part| each(label.to_string(), mapping.field(offset), part));
}

/// Each scalar's column, as an array. An enum with fields has none.
pub fn columns(mapping: Mapping, shape: &'static Shape, len: usize, found: &mut Vec<Strided>) {
    if matches!(shape.node, Node::Scalar(..)) {
        let (first, stride) = first_and_stride(&mapping, shape);
        let axes = Axes::from_slice(&[Axis { len, stride: stride as isize }]);
        found.push(Strided { address: first.expose_provenance(), dtype: Dtype::of(shape), axes });
    }
    for_each_part(mapping, shape, |_, mapping, part| columns(mapping, part, len, found));
}

/// Records as one array whose first axis is the record's, if they are blocks and their numbers are evenly spaced.
pub fn as_array(mapping: Mapping, shape: &'static Shape, len: usize) -> Option<Strided> {
    let ((_, lens), mut all) = (shape.block()?, Vec::new());
    columns(mapping, shape, len, &mut all);
    let (mut array, numbering) = (all[0].clone(), dense(lens.iter().copied(), 1));
    let distance = |number: usize| all[number].address.wrapping_sub(all[0].address) as isize;
    let stride = |axis: &Axis| {
        if axis.len > 1 { distance(axis.stride as usize) } else { all[0].dtype.size() as isize }
    };
    let expected = |number: usize| -> isize {
        numbering.iter().map(|axis| (number / axis.stride as usize % axis.len) as isize * stride(axis)).sum()
    };
    array.axes.extend(numbering.iter().map(|axis| Axis { len: axis.len, stride: stride(axis) }));
    (0..all.len())
        .all(|number| distance(number) == expected(number) && all[number].axes == all[0].axes)
        .then_some(array)
}

/// How a record that is a block lies in its own struct.
pub struct Block {
    shape: &'static Shape,
    pub scalar: &'static Shape,
    pub axes: Axes,
    /// Whether each number has a column of its own.
    is_split: bool,
}

impl Block {
    pub fn of(shape: &'static Shape) -> Option<Self> {
        let array = as_array(Mapping::structs(ptr::null_mut(), shape.size), shape, 1)
            .filter(|array| array.address == 0)?;
        let scalar = shape.block()?.0;
        Some(Self { shape, scalar, axes: array.axes[1..].into(), is_split: is_split(shape) })
    }

    /// An array of such structs, in C's order.
    pub fn structs(&self, address: usize, outer: &[Axis]) -> Strided {
        let mut axes = dense(outer.iter().map(|axis| axis.len), self.shape.size);
        axes.extend_from_slice(&self.axes);
        Strided { address, dtype: Dtype::of(self.scalar), axes }
    }

    pub fn mapping_of_structs(&self, address: usize) -> Mapping {
        Mapping::structs(ptr::with_exposed_provenance_mut(address), self.shape.size)
    }

    /// An array's own memory as records, if a mapping can describe it. Its type and its last axes must be this block's, with at most
    /// three more before them.
    pub fn window(&self, array: &Strided) -> Option<Window> {
        let (outer, inner) = array.axes.split_at(array.axes.len() - self.axes.len());
        let long = || inner.iter().zip(&self.axes).filter(|(axis, _)| axis.len > 1);
        // A mapping multiplies each offset in the struct by its lanes.
        let lanes = long().next().map_or(1, |(theirs, ours)| theirs.stride / ours.stride);
        let step =
            outer.iter().rev().find(|axis| axis.len > 1).map_or(self.shape.size as isize, |axis| axis.stride);
        let (mut extent, mut pitch) = ([1; 3], [0; 3]);
        for (k, axis) in outer.iter().rev().enumerate() {
            extent[k] = axis.len;
            if axis.len > 1 && axis.stride != 0 {
                pitch[k] = usize::try_from(axis.stride.checked_div(step)?)
                    .ok()
                    .filter(|_| axis.stride % step == 0)?;
            }
        }
        let align = if lanes == 1 { self.shape.align } else { self.scalar.size };
        let fits = long().all(|(theirs, ours)| theirs.stride == lanes * ours.stride)
            && (lanes == 1 || lanes > 1 && self.is_split && step != lanes * self.scalar.size as isize)
            && (array.address | step.unsigned_abs()).is_multiple_of(align);
        // A copy of whole structs would write their padding, which is not the array's.
        let is_padded =
            self.shape.size != self.scalar.size * self.axes.iter().map(|axis| axis.len).product::<usize>();
        if !fits || is_padded || array.is_empty() {
            return None;
        }

        let (base, lanes, size) =
            (ptr::with_exposed_provenance_mut::<u8>(array.address), lanes as usize, self.scalar.size);
        let is_line = extent[1..] == [1, 1];
        let region =
            if is_line { Region::line(extent[0]) } else { Region { extent, pitch: [pitch[1], pitch[2]] } };
        let is_columns =
            is_line && step == size as isize && self.is_split && self.shape.packed == self.shape.size;
        let before = array.address % COLUMN_ALIGNMENT;
        let mapping = if is_columns && self.shape.size == size {
            let lanes = (extent[0] + COLUMN_ALIGNMENT).next_multiple_of(COLUMN_ALIGNMENT);
            Mapping::columns(base.wrapping_sub(before), lanes).skip(before / size)
        } else if is_columns && before == 0 && lanes >= extent[0] && lanes.is_multiple_of(COLUMN_ALIGNMENT) {
            Mapping::columns(base, lanes)
        } else {
            Mapping { lanes, ..Mapping::structs(base, step as usize) }
        };
        Some(Window::new(mapping, region))
    }
}

fn is_split(shape: &Shape) -> bool {
    !shape.has_groups
        && match shape.node {
            Node::Array(element, _) => is_split(element),
            Node::Struct(members) => members.iter().all(|member| is_split(member.shape)),
            _ => matches!(shape.node, Node::Scalar(..)),
        }
}
