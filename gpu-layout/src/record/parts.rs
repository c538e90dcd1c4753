//! The parts of a shape, and what the host asks of it at run time.

use super::{
    builtin::Offsets,
    shape::{Member, Node, Shape, Variant},
};
use core::fmt;
use gpu_layout_runtime::mapping::{Column, Offset};

impl Shape {
    /// From one stored value to the next.
    pub(crate) const fn width(&self) -> Offset {
        Offset { packed: self.packed, ..Offset::bytes(self.size) }
    }

    /// The bytes of its columns, and the size and alignment of its stored struct.
    pub const fn footprint(&self) -> [usize; 3] {
        [self.packed, self.size, self.align]
    }

    /// Calls `each` with the members of a struct, or the elements of an array, and where they are stored in it.
    pub(crate) fn for_each_part(&self, mut each: impl FnMut(Label, Offset, &'static Self)) {
        let mut offsets = Offsets::new(self.coded);
        match self.node {
            Node::Array(element, len) => (0..len).for_each(|k| {
                each(Label::Index(k), offsets.next(element.footprint(), k * element.size), element)
            }),
            Node::Struct(members) => {
                for (position, &Member { name, offset, group, shape }) in members.iter().enumerate() {
                    let offset = match group {
                        0 => offsets.next(shape.footprint(), offset),
                        _ => offsets.next_in_group(shape.footprint(), offset, self.place_in_group(position)),
                    };
                    each(Label::named(name), offset, shape);
                }
            }
            Node::Scalar(..) | Node::Whole(_) | Node::Enum(_) | Node::Converted(_) => {}
        }
    }

    /// Calls `each` with the column of every slot, for an enum or a converted type that is stored at `start`.
    pub(crate) fn for_each_slot_column(&self, mut start: Offset, mut each: impl FnMut(Column)) {
        for bytes in self.slots.widths() {
            each(Column::new(start, Offset::bytes(bytes), bytes));
            start = start.plus(Offset::bytes(bytes));
        }
    }

    /// Whether it is a number, or an array of them, so that any bits are a value.
    pub(crate) fn takes_any_bits(&self) -> bool {
        match self.node {
            Node::Scalar(name, variants) => {
                variants.is_empty() && !["bool", "char"].contains(&name) && !name.starts_with("NonZero")
            }
            Node::Array(inner, _) | Node::Whole(inner) => inner.takes_any_bits(),
            Node::Struct(_) | Node::Enum(_) | Node::Converted(_) => false,
        }
    }
}

impl Variant {
    /// Returns the variant's name, as other languages see it.
    pub(crate) fn label(&self) -> &'static str {
        self.name.trim_start_matches("r#")
    }

    /// Returns the variant's fields with their names. The only field of a tuple variant, as in `Some(x)`, has none.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (Option<Label>, &'static Shape)> {
        let is_named = !matches!(self.fields, [("0", _)]);
        self.fields.iter().map(move |&(name, shape)| (is_named.then(|| Label::named(name)), shape))
    }
}

/// One step of the path to a field. It prints as `.name` or `[index]`.
#[derive(Clone, Copy)]
pub(crate) enum Label {
    Name(&'static str),
    Index(usize),
}

impl Label {
    fn named(identifier: &'static str) -> Self {
        Self::Name(identifier.trim_start_matches("r#"))
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => write!(f, ".{name}"),
            Self::Index(index) => write!(f, "[{index}]"),
        }
    }
}
