//! What a scalar's bits mean, for other languages and for files.

use super::shape::{Node, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Bool,
    Signed,
    /// `char` and `bf16` too, which others know only as bits.
    Unsigned,
    Float,
}

impl Kind {
    /// An enum is the integer that holds its discriminants.
    pub fn of(scalar: &Shape) -> Self {
        match scalar.node {
            Node::Scalar(_, values @ [_, ..]) if values.iter().any(|&value| value < 0) => Self::Signed,
            Node::Scalar("bool", []) => Self::Bool,
            Node::Scalar("f16" | "f32" | "f64", []) => Self::Float,
            Node::Scalar(name, []) if name.starts_with('i') || name.starts_with("NonZeroI") => Self::Signed,
            _ => Self::Unsigned,
        }
    }
}
