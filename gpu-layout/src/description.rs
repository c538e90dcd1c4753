//! A record's columns by name, for people and for transfers.

use crate::{
    GpuLayout,
    record::shape::{Node, Shape},
};
use gpu_layout_runtime::mapping::{Column, Mapping, Offset};
use std::fmt;

/// A column's name is built only for those who ask.
type Name<'a> = &'a mut dyn FnMut() -> String;

/// Calls `each` with the name, shape and place of every column, in order of declaration.
fn walk(shape: &Shape, start: Offset, name: Name, each: &mut dyn FnMut(Name, &Shape, Column)) {
    match shape.node {
        _ if shape.packed == 0 => {}
        Node::Scalar(..) | Node::Whole(_) => {
            each(name, shape, Column { start, width: shape.width(), align: shape.align })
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

/// The bytes of a shape that hold values.
fn data_bytes(shape: &Shape) -> usize {
    match shape.node {
        Node::Scalar(..) => shape.size,
        Node::Array(element, len) => data_bytes(element) * len,
        Node::Struct(members) => members.iter().map(|member| data_bytes(member.shape)).sum(),
        Node::Whole(inner) => data_bytes(inner),
    }
}

/// Where a container's columns are, and what is lost to padding. `Display` prints it as a table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Description {
    /// In order of declaration.
    pub columns: Vec<ColumnInfo>,
    /// The records in a tile. Each tile holds that many values of every column.
    pub tile_len: usize,
    /// The bytes that each record takes, padding included.
    pub record_bytes: usize,
    /// How many of those hold no value.
    pub padding_bytes: usize,
}

/// One column of a [`Description`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ColumnInfo {
    /// The path from the record, such as `pos[1]` or `spin.x`.
    pub name: String,
    /// The scalar's type, or `whole` for a wide column.
    pub type_name: &'static str,
    /// Where the column starts in a tile, in bytes.
    pub offset: usize,
    /// The bytes from one value to the next within a tile.
    pub width: usize,
}

impl Description {
    pub(crate) fn new<T: GpuLayout>(mapping: &Mapping) -> Self {
        let mut columns = Vec::new();
        walk(T::SHAPE, Offset::ZERO, &mut String::new, &mut |name, shape, column| {
            columns.push(ColumnInfo {
                name: name().trim_start_matches('.').to_owned(),
                type_name: if let Node::Scalar(name, _) = shape.node { name } else { "whole" },
                offset: mapping.pick(column.start) * mapping.lanes,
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
