//! A record's scalars as the columns of a table.

use super::schema;
use crate::{
    GpuLayout,
    record::{
        kind::Kind,
        shape::{Node, Shape},
    },
};
use arrow_schema::{DataType, Field};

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

    /// Checks that a column has this scalar's type. An error has the names of the two types.
    pub fn expect_type(&self, column: &Field) -> Result<(), [String; 2]> {
        let (wanted, is_signed) = (self.data_type(), matches!(Kind::of(self.shape), Kind::Signed));
        match schema::real_type(column) {
            None if *column.data_type() == wanted => Ok(()),
            None => Err([column.data_type().to_string(), wanted.to_string()]),
            Some(found) if self.shape.size != 16 => Err([found.into(), wanted.to_string()]),
            Some(found) if found == schema::wide_integer(is_signed) => Ok(()),
            Some(found) => Err([found.into(), schema::wide_integer(is_signed).into()]),
        }
    }

    /// The bytes of a NaN, if this is a float.
    pub fn nan(&self) -> Option<Vec<u8>> {
        match self.data_type() {
            DataType::Float16 => Some(0x7e00_u16.to_ne_bytes().into()),
            DataType::Float32 => Some(f32::NAN.to_ne_bytes().into()),
            DataType::Float64 => Some(f64::NAN.to_ne_bytes().into()),
            _ => None,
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
