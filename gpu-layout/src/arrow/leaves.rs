//! A record's scalars as the columns of a table.

use crate::{
    GpuLayout,
    record::{
        kind::Kind,
        shape::{Node, Shape},
    },
};
use arrow_schema::DataType;

pub(super) struct Leaf {
    pub name: String,
    /// In the struct.
    pub offset: usize,
    pub shape: &'static Shape,
}

impl Leaf {
    pub fn all<T: GpuLayout>() -> Vec<Self> {
        let mut leaves = Vec::new();
        Self { name: String::new(), offset: 0, shape: T::SHAPE }.descend(&mut leaves);
        leaves
    }

    fn descend(self, leaves: &mut Vec<Self>) {
        match self.shape.node {
            _ if self.shape.packed == 0 => {}
            Node::Scalar(..) => {
                let name =
                    self.name.strip_prefix('.').map_or_else(|| format!("value{}", self.name), String::from);
                leaves.push(Self { name, ..self });
            }
            Node::Whole(shape) => Self { shape, ..self }.descend(leaves),
            _ => self.shape.for_each_part(|label, offset, shape| {
                Self { name: format!("{}{label}", self.name), offset: self.offset + offset.native, shape }
                    .descend(leaves);
            }),
        }
    }

    pub fn data_type(&self) -> DataType {
        use DataType::*;
        let sized = |types: [DataType; 4]| types[self.shape.size.ilog2() as usize].clone();
        match Kind::of(self.shape) {
            _ if self.shape.size == 16 => FixedSizeBinary(16),
            Kind::Bool => Boolean,
            Kind::Signed => sized([Int8, Int16, Int32, Int64]),
            Kind::Unsigned => sized([UInt8, UInt16, UInt32, UInt64]),
            Kind::Float => sized([Null, Float16, Float32, Float64]),
        }
    }

    /// Whether these bytes are a value of the scalar's type.
    pub fn admits(&self, bytes: &[u8]) -> bool {
        match self.shape.node {
            Node::Scalar(_, values @ [_, ..]) => {
                values.iter().any(|value| value.to_le_bytes().starts_with(bytes))
            }
            Node::Scalar("char", []) => {
                bytes.try_into().ok().map(u32::from_le_bytes).and_then(char::from_u32).is_some()
            }
            Node::Scalar("bool", []) => bytes[0] < 2,
            _ => true,
        }
    }
}
