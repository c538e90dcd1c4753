//! The Arrow type of each leaf.

use super::schema;
use crate::{
    record::kind::Kind,
    table::{Leaf, Role},
};
use arrow_schema::{DataType, Field};

/// Whether each value of this type is any number of bytes.
pub(super) fn is_any_length(found: &DataType) -> bool {
    matches!(found, DataType::Binary | DataType::LargeBinary | DataType::BinaryView)
}

impl Leaf {
    pub(crate) fn has_column(&self) -> bool {
        !matches!(self.role, Role::Presence(_))
    }

    pub(crate) fn field(&self) -> Field {
        Field::new(&self.name, self.data_type(), self.is_nullable())
    }

    pub(super) fn data_type(&self) -> DataType {
        use DataType::*;
        let sized = |types: [DataType; 4]| types[self.shape.size.ilog2() as usize].clone();
        match Kind::of(self.shape) {
            _ if matches!(self.role, Role::Tag(_)) => Utf8,
            _ if self.shape.size == 16 => FixedSizeBinary(16),
            Kind::Bool => Boolean,
            Kind::Signed => sized([Int8, Int16, Int32, Int64]),
            Kind::Unsigned => sized([UInt8, UInt16, UInt32, UInt64]),
            Kind::Float => sized([Null, Float16, Float32, Float64]),
        }
    }

    /// Checks that a column has this scalar's type. An error has the names of the two types.
    pub(super) fn expect_type(&self, column: &Field) -> Result<(), [String; 2]> {
        let (wanted, is_signed) = (self.data_type(), matches!(Kind::of(self.shape), Kind::Signed));
        match schema::real_type(column) {
            None if *column.data_type() == wanted || self.also_takes(column.data_type()) => Ok(()),
            None => Err([column.data_type().to_string(), wanted.to_string()]),
            Some(found) if self.shape.size != 16 => Err([found.into(), wanted.to_string()]),
            Some(found) if found == schema::wide_integer(is_signed) => Ok(()),
            Some(found) => Err([found.into(), schema::wide_integer(is_signed).into()]),
        }
    }

    /// pandas and Polars have their own types for text and bytes, for integers of which some are null, and for nothing but nulls.
    fn also_takes(&self, found: &DataType) -> bool {
        match found {
            DataType::LargeUtf8 | DataType::Utf8View => self.data_type() == DataType::Utf8,
            DataType::Float64 => self.is_nullable() && self.data_type().is_integer(),
            DataType::Null => self.is_nullable(),
            other => is_any_length(other) && self.shape.size == 16,
        }
    }

    /// The bytes of the integer that pandas has made this float of, unless that may have rounded it.
    pub(super) fn integer_from(&self, float: f64) -> Option<[u8; 8]> {
        let (integer, bits) = (float as i64, 8 * self.shape.size);
        let lowest = if Kind::of(self.shape) == Kind::Signed { -(1_i128 << (bits - 1)) } else { 0 };
        let is_exact = integer as f64 == float && integer.unsigned_abs() < 1 << f64::MANTISSA_DIGITS;
        (is_exact && (lowest..lowest + (1 << bits)).contains(&integer.into())).then(|| integer.to_le_bytes())
    }

    /// The bytes of a NaN, if this is a float.
    pub(super) fn nan(&self) -> Option<Vec<u8>> {
        match self.data_type() {
            DataType::Float16 => Some(0x7e00_u16.to_ne_bytes().into()),
            DataType::Float32 => Some(f32::NAN.to_ne_bytes().into()),
            DataType::Float64 => Some(f64::NAN.to_ne_bytes().into()),
            _ => None,
        }
    }
}
