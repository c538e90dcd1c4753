//! The types that generated kernels compute with.

use crate::random::Random;
use std::fmt;

/// The types of one class have the same methods.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Signed,
    Unsigned,
    Float,
    Bool,
}

/// A primitive type, which displays as its name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Type {
    name: &'static str,
    pub class: Class,
    pub bits: usize,
}

pub const TYPES: [Type; 15] = {
    const fn new(name: &'static str, class: Class, bits: usize) -> Type {
        Type { name, class, bits }
    }
    [
        new("i8", Class::Signed, 8),
        new("i16", Class::Signed, 16),
        new("i32", Class::Signed, 32),
        new("i64", Class::Signed, 64),
        new("i128", Class::Signed, 128),
        new("isize", Class::Signed, 64),
        new("u8", Class::Unsigned, 8),
        new("u16", Class::Unsigned, 16),
        new("u32", Class::Unsigned, 32),
        new("u64", Class::Unsigned, 64),
        new("u128", Class::Unsigned, 128),
        new("usize", Class::Unsigned, 64),
        new("f32", Class::Float, 32),
        new("f64", Class::Float, 64),
        new("bool", Class::Bool, 1),
    ]
};

impl Type {
    /// The type with this name, which must be in [`TYPES`].
    pub fn named(name: &str) -> Self {
        TYPES.into_iter().find(|ty| ty.name == name).expect("the type should be listed")
    }

    /// The signed integer of the same width.
    pub fn signed(self) -> Self {
        Self::named(&format!("i{}", &self.name[1..]))
    }

    /// The unsigned integer of the same width.
    pub fn unsigned(self) -> Self {
        Self::named(&format!("u{}", &self.name[1..]))
    }

    /// The source text that converts a value of this type to another type.
    pub fn cast(self, value: &str, to: Self) -> String {
        match (self.class, to.class) {
            _ if self == to => value.into(),
            (Class::Float, Class::Bool) => format!("({value} > 0.5)"),
            (_, Class::Bool) => format!("({value} & 1 == 1)"),
            (Class::Bool, Class::Float) => format!("({value} as u8 as {to})"),
            _ => format!("({value} as {to})"),
        }
    }

    /// The source text of a constant, which is often an edge value.
    pub fn constant(self, random: &mut Random) -> String {
        match (self.class, random.below(4)) {
            (Class::Bool, _) => random.pick(&["false", "true"]).into(),
            (Class::Float, 0) => format!("{self}::{}", random.pick(&["MAX", "MIN_POSITIVE", "EPSILON"])),
            (Class::Float, _) => {
                format!(
                    "({:?}_{self})",
                    random.pick(&[0.0, -0.0, 0.5, 1.0, -1.0, 2.0, 0.1, -3.0, 255.0, 1e9])
                )
            }
            (_, 0) => format!("{self}::{}", random.pick(&["MIN", "MAX"])),
            (_, 1) => format!("(1_{self} << {})", random.below(self.bits)),
            (_, 2) => format!("({}_i8 as {self})", random.below(12) as i8 - 3),
            _ => format!("({:#x}_u64 as {self})", random.bits()),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
