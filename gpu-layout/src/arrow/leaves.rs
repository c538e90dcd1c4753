//! A record's scalars as the columns of a table.

use super::schema;
use crate::{
    GpuLayout,
    record::{
        kind::Kind,
        shape::{Node, Shape, Variant},
        slots::Slots,
    },
};
use arrow_schema::{DataType, Field};
use std::mem::MaybeUninit;

pub(super) struct Leaf {
    pub name: String,
    /// In the stored struct.
    pub offset: usize,
    pub shape: &'static Shape,
    pub role: Role,
    /// The offset and the value of each tag that it needs in order to be there, from the outermost in.
    guards: Vec<(usize, u8)>,
}

#[derive(Clone, Copy)]
pub(super) enum Role {
    Scalar,
    /// An enum's tag, whose column has the names of the variants.
    Tag(&'static [Variant]),
    /// An `Option`'s tag, which has no column. The next so many leaves are its value, and are null for `None`.
    Presence(usize),
}

/// Where the next part of a record is stored.
#[derive(Clone, Copy)]
enum Place {
    Byte(usize),
    /// Among the slots that start at a byte.
    Slot {
        start: usize,
        all: Slots,
        used: Slots,
    },
}

impl Place {
    fn plus(self, bytes: usize, slots: Slots) -> Self {
        match self {
            Self::Byte(byte) => Self::Byte(byte + bytes),
            Self::Slot { start, all, used } => Self::Slot { start, all, used: used.plus(slots) },
        }
    }

    fn among_slots_of(self, shape: &Shape) -> Self {
        match self {
            Self::Byte(start) => Self::Slot { start, all: shape.slots, used: Slots::NONE },
            nested => nested,
        }
    }

    fn of_scalar(self, bytes: usize) -> usize {
        match self {
            Self::Byte(byte) => byte,
            Self::Slot { start, all, used } => start + all.position(bytes, used.count(bytes), 1),
        }
    }
}

/// The value of an `Option`, if a null in its columns cannot mean anything but `None`.
fn optional(variants: &[Variant]) -> Option<&'static Shape> {
    match variants {
        [Variant { name: "None", fields: [] }, Variant { name: "Some", fields: [("0", value)] }] => {
            Some(*value).filter(|value| has_a_column_without_nulls(value))
        }
        _ => None,
    }
}

fn has_a_column_without_nulls(shape: &Shape) -> bool {
    match shape.node {
        _ if shape.packed == 0 => false,
        Node::Scalar(..) => true,
        Node::Array(inner, _) | Node::Whole(inner) | Node::Converted(inner) => {
            has_a_column_without_nulls(inner)
        }
        Node::Struct(members) => members.iter().any(|member| has_a_column_without_nulls(member.shape)),
        Node::Enum(variants) => optional(variants).is_none(),
    }
}

fn descend(path: &str, shape: &'static Shape, place: Place, guards: &[(usize, u8)], leaves: &mut Vec<Leaf>) {
    let leaf = |shape: &'static Shape, place: Place, role| {
        let name = path.strip_prefix('.').map_or_else(|| format!("value{path}"), String::from);
        Leaf { name, offset: place.of_scalar(shape.size), shape, role, guards: guards.into() }
    };
    match shape.node {
        _ if shape.packed == 0 => {}
        Node::Scalar(..) => leaves.push(leaf(shape, place, Role::Scalar)),
        Node::Whole(inner) => descend(path, inner, place, guards, leaves),
        Node::Converted(stored) => descend(path, stored, place.among_slots_of(shape), guards, leaves),
        Node::Array(..) | Node::Struct(_) => {
            let mut before = Slots::NONE;
            shape.for_each_part(|label, offset, part| {
                descend(&format!("{path}{label}"), part, place.plus(offset.native, before), guards, leaves);
                before = before.plus(part.slots);
            });
        }
        Node::Enum(variants) => {
            let (tag, position) = (place.among_slots_of(shape), leaves.len());
            let (fields, guards) =
                (tag.plus(0, u8::SHAPE.slots), |value| [guards, &[(tag.of_scalar(1), value)]].concat());
            leaves.push(leaf(u8::SHAPE, tag, Role::Tag(variants)));
            if let Some(value) = optional(variants) {
                descend(path, value, fields, &guards(1), leaves);
                leaves[position].role = Role::Presence(leaves.len() - position - 1);
                return;
            }
            for (value, variant) in (0..=u8::MAX).zip(variants) {
                let mut place = fields;
                for (label, part) in variant.parts() {
                    let field = label.map(|label| label.to_string()).unwrap_or_default();
                    descend(
                        &format!("{path}.{}{field}", variant.label()),
                        part,
                        place,
                        &guards(value),
                        leaves,
                    );
                    place = place.plus(0, part.slots);
                }
            }
        }
    }
}

impl Leaf {
    /// In order of declaration, so a tag comes before the leaves that depend on it.
    pub fn all<T: GpuLayout>() -> Vec<Self> {
        let mut leaves = Vec::new();
        descend("", T::SHAPE, Place::Byte(0), &[], &mut leaves);
        leaves
    }

    pub fn has_column(&self) -> bool {
        !matches!(self.role, Role::Presence(_))
    }

    /// Whether only some variants have it.
    pub fn is_nullable(&self) -> bool {
        !self.guards.is_empty()
    }

    /// Whether a stored record has this leaf. The tags that it depends on must have been written.
    pub unsafe fn is_in(&self, record: &[MaybeUninit<u8>]) -> bool {
        // SAFETY: the caller's promise. An inner tag is read only if the outer ones say that it is there.
        self.guards.iter().all(|&(offset, value)| unsafe { record[offset].assume_init() } == value)
    }

    pub fn data_type(&self) -> DataType {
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
    pub fn expect_type(&self, column: &Field) -> Result<(), [String; 2]> {
        let (wanted, is_signed) = (self.data_type(), matches!(Kind::of(self.shape), Kind::Signed));
        match schema::real_type(column) {
            None if *column.data_type() == wanted || self.also_takes(column.data_type()) => Ok(()),
            None => Err([column.data_type().to_string(), wanted.to_string()]),
            Some(found) if self.shape.size != 16 => Err([found.into(), wanted.to_string()]),
            Some(found) if found == schema::wide_integer(is_signed) => Ok(()),
            Some(found) => Err([found.into(), schema::wide_integer(is_signed).into()]),
        }
    }

    /// pandas and Polars have their own types for text, for integers of which some are null, and for nothing but nulls.
    fn also_takes(&self, found: &DataType) -> bool {
        match found {
            DataType::LargeUtf8 | DataType::Utf8View => self.data_type() == DataType::Utf8,
            DataType::Float64 => self.is_nullable() && self.data_type().is_integer(),
            DataType::Null => self.is_nullable(),
            _ => false,
        }
    }

    /// The bytes of the integer that pandas has made this float of, unless that may have rounded it.
    pub fn integer_from(&self, float: f64) -> Option<[u8; 8]> {
        let (integer, bits) = (float as i64, 8 * self.shape.size);
        let lowest = if Kind::of(self.shape) == Kind::Signed { -(1_i128 << (bits - 1)) } else { 0 };
        let is_exact = integer as f64 == float && integer.unsigned_abs() < 1 << f64::MANTISSA_DIGITS;
        (is_exact && (lowest..lowest + (1 << bits)).contains(&integer.into())).then(|| integer.to_le_bytes())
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
            Node::Scalar(name, []) if name.starts_with("NonZero") => bytes.iter().any(|&byte| byte != 0),
            _ => true,
        }
    }
}
