//! A record's columns by name, for people and for transfers.

use crate::{
    GpuLayout,
    record::shape::{Node, Shape},
};
use gpu_layout_runtime::{
    mapping::{Column, Mapping, Offset},
    profile::notes::{Field, Leaf, RecordType},
};
use std::fmt;

/// A column's name is built only for those who ask.
type Name<'a> = &'a mut dyn FnMut() -> String;

/// Calls `each` with the name, type and place of every column, in order of declaration.
fn walk(shape: &Shape, start: Offset, name: Name, each: &mut dyn FnMut(Name, &'static str, Column)) {
    let column = Column::new(start, shape.width(), shape.align);
    match shape.node {
        _ if shape.packed == 0 => {}
        Node::Scalar(type_name, _) => each(name, type_name, column),
        Node::Whole(_) => each(name, "whole", column),
        Node::Enum(_) | Node::Converted(_) => {
            let (mut has_tag, mut payloads) = (matches!(shape.node, Node::Enum(_)), 0..);
            shape.for_each_slot_column(start, |column| {
                let is_tag = column.align == 1 && std::mem::take(&mut has_tag);
                let number = if is_tag { None } else { payloads.next() };
                let part = || number.map_or(".tag".into(), |number| format!(".payload[{number}]"));
                let type_name = ["u8", "u16", "u32", "u64", "u128"][column.align.ilog2() as usize];
                each(&mut || name() + &part(), type_name, column);
            });
        }
        _ => shape.for_each_part(|label, offset, part| {
            walk(part, start.plus(offset), &mut || format!("{}{label}", name()), each);
        }),
    }
}

/// The columns of fields with these places and shapes.
pub(crate) fn columns(fields: &[(Offset, &Shape)]) -> std::sync::Arc<[Column]> {
    let mut columns = Vec::new();
    for &(start, shape) in fields {
        walk(shape, start, &mut String::new, &mut |_, _, column| columns.push(column));
    }
    columns.into()
}

/// A type of record, as a profile asks about it.
struct Described {
    name: fn() -> &'static str,
    shape: &'static Shape,
}

pub(crate) const fn record_type<T: GpuLayout>() -> &'static dyn RecordType {
    const { &Described { name: std::any::type_name::<T>, shape: T::SHAPE } }
}

impl RecordType for Described {
    fn name(&self) -> &'static str {
        (self.name)()
    }

    fn leaves(&self) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        walk(self.shape, Offset::ZERO, &mut String::new, &mut |path, _, column| {
            leaves.push(Leaf { path: path(), column })
        });
        leaves
    }

    fn fields(&self) -> Vec<Field> {
        let Node::Struct(members) = self.shape.node else { return Vec::new() };
        Vec::from_iter(members.iter().map(|member| Field {
            name: member.name,
            bytes: member.shape.size,
            group: member.group,
        }))
    }
}

/// The bytes of a shape that hold values.
fn data_bytes(shape: &Shape) -> usize {
    match shape.node {
        Node::Scalar(..) | Node::Enum(_) | Node::Converted(_) => shape.packed,
        Node::Array(element, len) => data_bytes(element) * len,
        Node::Struct(members) => members.iter().map(|member| data_bytes(member.shape)).sum(),
        Node::Whole(inner) => data_bytes(inner),
    }
}

/// Where a container's columns are, and what is lost to padding. `Display` prints it as a table.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let points: GpuVec<[f32; 2], Aosoa<32>> = GpuVec::with_capacity(&Device::best()?, 100)?;
/// let description = points.describe();
/// assert_eq!((description.tile_len, description.record_bytes, description.padding_bytes), (32, 8, 0));
/// let y = &description.columns[1];
/// assert_eq!((y.type_name, y.offset, y.width), ("f32", 32 * 4, 4));
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Description {
    /// The columns, in order of declaration.
    pub columns: Vec<ColumnInfo>,
    /// The number of records in one of the layout's tiles: 1 for `Aos`, `L` for `Aosoa<L>`, and the capacity for `Soa`. Each
    /// tile holds that many values of every column.
    pub tile_len: usize,
    /// The bytes that each record takes, padding included.
    pub record_bytes: usize,
    /// The bytes of each record that hold no value.
    pub padding_bytes: usize,
}

/// One column of a [`Description`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ColumnInfo {
    /// The path from the record, such as `pos[1]` or `spin.x`. An enum with fields has `state.tag`, and `state.payload[0]`
    /// and so on, which are unsigned integers.
    pub name: String,
    /// The scalar's type, or `whole` for a wide column.
    pub type_name: &'static str,
    /// Where the column starts in a tile, in bytes.
    pub offset: usize,
    /// The bytes from one value to the next within a tile. For a field in a group, this is the group's width.
    pub width: usize,
}

impl Description {
    pub(crate) fn new<T: GpuLayout>(mapping: &Mapping) -> Self {
        let mut columns = Vec::new();
        walk(T::SHAPE, Offset::ZERO, &mut String::new, &mut |name, type_name, column| {
            columns.push(ColumnInfo {
                name: name().trim_start_matches('.').to_owned(),
                type_name,
                offset: mapping.start(column.start),
                width: mapping.pick(column.width),
            });
        });
        let record_bytes = mapping.pick(T::SHAPE.width());
        Self {
            columns,
            tile_len: mapping.lanes,
            record_bytes,
            padding_bytes: record_bytes - data_bytes(T::SHAPE),
        }
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let longest = self.columns.iter().map(|column| column.name.chars().count()).fold(6, usize::max);
        writeln!(f, "{:longest$}  {:8} {:>12} {:>5}", "column", "type", "offset", "width")?;
        for ColumnInfo { name, type_name, offset, width } in &self.columns {
            writeln!(f, "{name:longest$}  {type_name:8} {offset:12} {width:5}")?;
        }
        let Self { tile_len, record_bytes, padding_bytes, .. } = self;
        write!(f, "tiles of {tile_len}; {record_bytes} bytes a record, {padding_bytes} of them padding")
    }
}
