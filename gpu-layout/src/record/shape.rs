//! A record's tree of fields as a constant, with the totals that layouts need.

use super::{group, slots::Slots};
use crate::hash::{mix, mix_text};
use gpu_layout_runtime::mapping::column_width;

#[derive(Debug)]
pub struct Shape {
    /// The size and the alignment of the struct as it is stored. They are the type's own, unless it is `coded`.
    pub size: usize,
    pub align: usize,
    /// The alignment of the Rust type.
    value_align: usize,
    /// The sum of the columns' widths.
    pub packed: usize,
    /// The width of the narrowest column, and 16 at most.
    pub narrowest: usize,
    pub slots: Slots,
    /// Whether it holds an enum with fields or a converted type, so that what is stored is not the bytes of the value.
    pub coded: bool,
    /// Whether it holds a converted type, so that storing it runs a user's code.
    pub converts: bool,
    /// Whether a value must have some bits in bytes that are not stored, as in the unused lane of a SIMD vector.
    pub spare_lanes: bool,
    /// Whether any of its columns is a group of fields.
    pub has_groups: bool,
    /// Covers all that decides where columns go, and which values are valid in them.
    pub packed_hash: u64,
    /// Covers the struct's own offsets as well.
    pub native_hash: u64,
    pub node: Node,
}

#[derive(Debug)]
pub enum Node {
    /// A scalar, with the name of its type, and the discriminants if that is an enum.
    Scalar(&'static str, &'static [i128]),
    Array(&'static Shape, usize),
    Struct(&'static [Member]),
    Whole(&'static Shape),
    /// An enum with fields. It is stored as slots: a tag, which is the variant's position here, and then its fields.
    Enum(&'static [Variant]),
    /// A type that is stored as the slots of another.
    Converted(&'static Shape),
}

#[derive(Debug)]
pub struct Member {
    pub name: &'static str,
    /// In the Rust value.
    pub offset: usize,
    /// The number of its group, from 1, or 0 if it has columns of its own.
    pub group: usize,
    pub shape: &'static Shape,
}

#[derive(Debug)]
pub struct Variant {
    pub name: &'static str,
    pub fields: &'static [(&'static str, &'static Shape)],
}

impl Shape {
    const fn empty<T>(node: Node) -> Self {
        let (size, align) = (size_of::<T>(), align_of::<T>());
        Self {
            size,
            align,
            value_align: align,
            packed: 0,
            narrowest: 16,
            slots: Slots::NONE,
            coded: false,
            converts: false,
            spare_lanes: false,
            has_groups: false,
            packed_hash: 0,
            native_hash: size as u64,
            node,
        }
    }

    /// Notes what a part of it holds.
    const fn holding(self, part: &Self) -> Self {
        Self {
            coded: self.coded | part.coded,
            converts: self.converts | part.converts,
            spare_lanes: self.spare_lanes | part.spare_lanes,
            ..self
        }
    }

    /// The words that a value takes among a kernel's parameters.
    pub const fn words(&self) -> usize {
        self.slots.total(8)
    }

    /// `values` lists an enum's discriminants.
    pub const fn scalar<T>(name: &'static str, values: &'static [i128]) -> Self {
        let size = size_of::<T>();
        assert!(
            size <= 16 && (size == 0 || size == align_of::<T>()),
            "an over-aligned enum cannot be stored; remove its `align`"
        );
        let (mut hash, mut index) = (mix_text(size as u64, name), 0);
        while index < values.len() {
            hash = mix(mix(hash, values[index] as u64), (values[index] >> 64) as u64);
            index += 1;
        }
        let narrowest = if size == 0 { 16 } else { size };
        Self {
            packed: size,
            narrowest,
            slots: Slots::one(size),
            packed_hash: hash,
            ..Self::empty::<T>(Node::Scalar(name, values))
        }
    }

    /// `T` starts with `len` elements.
    pub const fn array<T>(element: &'static Self, len: usize) -> Self {
        let (size, align) = if element.coded {
            (element.size * len, element.align)
        } else {
            (size_of::<T>(), align_of::<T>())
        };
        Self {
            size,
            align,
            packed: element.packed * len,
            narrowest: if len == 0 { 16 } else { element.narrowest },
            slots: element.slots.times(len),
            spare_lanes: element.spare_lanes || size > element.size * len,
            has_groups: element.has_groups,
            packed_hash: mix(element.packed_hash, len as u64),
            native_hash: mix(element.native_hash, size as u64),
            ..Self::empty::<T>(Node::Array(element, len)).holding(element)
        }
    }

    /// A coded struct is stored as C would lay out its stored members. Any other keeps its own offsets.
    pub const fn record<T>(members: &'static [Member]) -> Self {
        let (mut shape, mut index) = (Self::empty::<T>(Node::Struct(members)), 0);
        while index < members.len() {
            shape = shape.holding(members[index].shape);
            index += 1;
        }
        if shape.coded {
            (shape.size, shape.align, shape.native_hash) = (0, 1, 0);
        }
        let mut groups = 0;
        index = 0;
        while index < members.len() {
            let Member { name, mut offset, group, shape: field } = members[index];
            assert!(
                field.value_align <= shape.value_align,
                "a GPU cannot load the unaligned fields of a packed struct; remove `packed`"
            );
            if shape.coded {
                offset = shape.size.next_multiple_of(field.align);
                shape.size = offset + field.size;
                shape.align = if field.align > shape.align { field.align } else { shape.align };
            }
            shape.slots = shape.slots.plus(field.slots);
            shape.packed_hash = mix(mix_text(shape.packed_hash, name), field.packed_hash);
            shape.has_groups |= field.has_groups || group != 0;
            if group != 0 {
                shape.packed_hash =
                    mix(mix(mix(shape.packed_hash, group as u64), field.align as u64), field.native_hash);
                groups = if group > groups { group } else { groups };
            } else if field.narrowest < shape.narrowest {
                shape.narrowest = field.narrowest;
            }
            shape.native_hash = mix(mix(shape.native_hash, offset as u64), field.native_hash);
            index += 1;
        }
        let (packed, narrowest) = group::columns_before(members, groups + 1);
        let narrowest = if narrowest < shape.narrowest { narrowest } else { shape.narrowest };
        Self { size: shape.size.next_multiple_of(shape.align), packed, narrowest, ..shape }
    }

    /// One wide column.
    pub const fn whole<T>(inner: &'static Self) -> Self {
        let packed = column_width(inner.size);
        Self {
            size: inner.size,
            align: inner.align,
            packed,
            narrowest: if packed == 0 || packed > 16 { 16 } else { packed },
            slots: inner.slots,
            packed_hash: mix(inner.packed_hash, inner.native_hash),
            native_hash: inner.size as u64,
            ..Self::empty::<T>(Node::Whole(inner)).holding(inner)
        }
    }

    pub const fn variants<T>(variants: &'static [Variant]) -> Self {
        let (mut shape, mut index) = (Self::empty::<T>(Node::Enum(variants)), 0);
        while index < variants.len() {
            let (Variant { name, fields }, mut slots, mut field) = (&variants[index], Slots::one(1), 0);
            shape.packed_hash = mix(mix_text(shape.packed_hash, name), fields.len() as u64);
            while field < fields.len() {
                let (name, part) = fields[field];
                shape.packed_hash = mix(mix_text(shape.packed_hash, name), part.packed_hash);
                (shape, slots, field) = (shape.holding(part), slots.plus(part.slots), field + 1);
            }
            (shape.slots, index) = (shape.slots.or(slots), index + 1);
        }
        shape.in_slots()
    }

    pub const fn converted<T>(stored: &'static Self) -> Self {
        let packed_hash = mix_text(stored.packed_hash, "converted");
        Self { slots: stored.slots, converts: true, packed_hash, ..Self::empty::<T>(Node::Converted(stored)) }
            .in_slots()
    }

    /// Gives each slot a column.
    const fn in_slots(self) -> Self {
        let ((narrowest, align), packed) = (self.slots.extremes(), self.slots.total(1));
        let size = packed.next_multiple_of(align);
        Self { size, align, packed, narrowest, coded: true, native_hash: size as u64, ..self }
    }

    /// The stored form is not a valid value as it stands, so the host builds each value that it downloads.
    pub(crate) const fn is_built_on_download(&self) -> bool {
        self.coded || self.spare_lanes
    }
}
