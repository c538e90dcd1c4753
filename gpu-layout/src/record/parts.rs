//! What the host asks of a shape at run time.

use super::shape::{Node, Shape};
use core::fmt;
use gpu_layout_runtime::mapping::Offset;

impl Shape {
    /// From one value to the next.
    pub(crate) const fn width(&self) -> Offset {
        Offset { packed: self.packed, native: self.size }
    }

    /// Calls `each` with the members of a struct, or the elements of an array, and where they start in it.
    pub(crate) fn for_each_part(&self, mut each: impl FnMut(Label, Offset, &'static Self)) {
        let mut packed = 0;
        let mut next = |label, native, shape: &'static Self| {
            each(label, Offset { packed, native }, shape);
            packed += shape.packed;
        };
        match self.node {
            Node::Array(element, len) => {
                (0..len).for_each(|k| next(Label::Index(k), k * element.size, element))
            }
            Node::Struct(members) => members.iter().for_each(|member| {
                next(Label::Name(member.name.trim_start_matches("r#")), member.offset, member.shape);
            }),
            Node::Scalar(..) | Node::Whole(_) => {}
        }
    }

    /// Whether it is a number, or an array of them, so that any bits are a value.
    pub(crate) fn takes_any_bits(&self) -> bool {
        match self.node {
            Node::Scalar(name, variants) => variants.is_empty() && !["bool", "char"].contains(&name),
            Node::Array(element, _) => element.takes_any_bits(),
            Node::Struct(_) | Node::Whole(_) => false,
        }
    }
}

/// One step of the path to a field. It prints as `.name` or `[index]`.
#[derive(Clone, Copy)]
pub(crate) enum Label {
    Name(&'static str),
    Index(usize),
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => write!(f, ".{name}"),
            Self::Index(index) => write!(f, "[{index}]"),
        }
    }
}
