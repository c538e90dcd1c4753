//! A record's scalars as the columns of a table.

use crate::{
    GpuLayout,
    record::{
        parts::Label,
        shape::{Node, Shape, Variant},
        slots::Slots,
    },
};
use std::{fmt::Display, mem::MaybeUninit};

#[derive(Clone)]
pub(crate) struct Leaf {
    pub name: String,
    /// The start of its name that is the innermost member of a struct around it, outside any enum. It is empty if there is none.
    pub member: String,
    /// The start of its name that is the outermost vector or matrix around it, or else all of its name.
    pub whole: String,
    /// In the stored struct.
    pub offset: usize,
    pub shape: &'static Shape,
    pub role: Role,
    /// The offset and the value of each tag that it needs in order to be there, from the outermost in.
    guards: Vec<(usize, u8)>,
}

#[derive(Clone, Copy)]
pub(crate) enum Role {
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

/// Where a part is in its record. Each text is empty, or starts with a dot or a bracket.
#[derive(Clone, Default)]
struct Path {
    text: String,
    member: String,
    whole: Option<String>,
    guards: Vec<(usize, u8)>,
}

impl Path {
    fn then(&self, step: impl Display) -> Self {
        Self { text: format!("{}{step}", self.text), ..self.clone() }
    }

    fn guarded(mut self, guard: (usize, u8)) -> Self {
        self.guards.push(guard);
        self
    }
}

fn descend(mut path: Path, shape: &'static Shape, place: Place, leaves: &mut Vec<Leaf>) {
    let leaf = |path: &Path, shape: &'static Shape, place: Place, role| {
        let name = |text: &str| text.strip_prefix('.').map_or_else(|| format!("value{text}"), String::from);
        Leaf {
            name: name(&path.text),
            member: if path.member.is_empty() { String::new() } else { name(&path.member) },
            whole: name(path.whole.as_ref().unwrap_or(&path.text)),
            offset: place.of_scalar(shape.size),
            shape,
            role,
            guards: path.guards.clone(),
        }
    };
    match shape.node {
        _ if shape.packed == 0 => {}
        Node::Scalar(..) => leaves.push(leaf(&path, shape, place, Role::Scalar)),
        Node::Whole(inner) => descend(path, inner, place, leaves),
        Node::Converted(stored) => descend(path, stored, place.among_slots_of(shape), leaves),
        Node::Array(..) | Node::Struct(_) => {
            if path.whole.is_none() && shape.is_vector() {
                path.whole = Some(path.text.clone());
            }
            let mut before = Slots::NONE;
            shape.for_each_part(|label, offset, part| {
                let mut path = path.then(label);
                if matches!(label, Label::Name(_)) && path.guards.is_empty() {
                    path.member.clone_from(&path.text);
                }
                descend(path, part, place.plus(offset.native, before), leaves);
                before = before.plus(part.slots);
            });
        }
        Node::Enum(variants) => {
            let (tag, position) = (place.among_slots_of(shape), leaves.len());
            let fields = tag.plus(0, u8::SHAPE.slots);
            leaves.push(leaf(&path, u8::SHAPE, tag, Role::Tag(variants)));
            if let Some(value) = optional(variants) {
                descend(path.guarded((tag.of_scalar(1), 1)), value, fields, leaves);
                leaves[position].role = Role::Presence(leaves.len() - position - 1);
                return;
            }
            for (value, variant) in (0..=u8::MAX).zip(variants) {
                let mut place = fields;
                for (label, part) in variant.parts() {
                    let field = label.map(|label| label.to_string()).unwrap_or_default();
                    let path = path.then(format_args!(".{}{field}", variant.label()));
                    descend(path.guarded((tag.of_scalar(1), value)), part, place, leaves);
                    place = place.plus(0, part.slots);
                }
            }
        }
    }
}

impl Leaf {
    /// In order of declaration, so a tag comes before the leaves that depend on it.
    pub fn all(shape: &'static Shape) -> Vec<Self> {
        let mut leaves = Vec::new();
        descend(Path::default(), shape, Place::Byte(0), &mut leaves);
        leaves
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

    /// Returns this leaf's bytes in a stored record, if the record has the leaf. The record must be valid.
    pub unsafe fn value_in<'a>(&self, record: &'a [MaybeUninit<u8>]) -> Option<&'a [u8]> {
        // SAFETY: a valid record has its tags written, and each leaf that they say is there.
        unsafe { self.is_in(record).then(|| record[self.offset..][..self.shape.size].assume_init_ref()) }
    }
}
