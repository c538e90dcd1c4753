//! A record's tree of fields as a constant, with the totals that layouts need.

use crate::hash::{mix, mix_text};

#[derive(Debug)]
pub struct Shape {
    pub size: usize,
    pub align: usize,
    /// The sum of the columns' widths.
    pub packed: usize,
    /// The width of the narrowest column, and 16 at most.
    pub narrowest: usize,
    /// The words that a value takes among a kernel's parameters.
    pub words: usize,
    /// Covers all that decides where columns go, and which values are valid in them.
    pub packed_hash: u64,
    /// Covers the struct's own offsets as well.
    pub native_hash: u64,
    pub node: Node,
}

#[derive(Debug)]
pub enum Node {
    /// With the name of its type, and the discriminants if that is an enum.
    Scalar(&'static str, &'static [i128]),
    Array(&'static Shape, usize),
    Struct(&'static [Member]),
    Whole(&'static Shape),
}

#[derive(Debug)]
pub struct Member {
    pub name: &'static str,
    pub offset: usize,
    pub shape: &'static Shape,
}

impl Shape {
    const fn empty<T>(node: Node) -> Self {
        let (size, align) = (size_of::<T>(), align_of::<T>());
        Self {
            size,
            align,
            packed: 0,
            narrowest: 16,
            words: 0,
            packed_hash: 0,
            native_hash: size as u64,
            node,
        }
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
            words: size.div_ceil(8),
            packed_hash: hash,
            ..Self::empty::<T>(Node::Scalar(name, values))
        }
    }

    /// `T` starts with `len` elements.
    pub const fn array<T>(element: &'static Self, len: usize) -> Self {
        Self {
            packed: element.packed * len,
            narrowest: if len == 0 { 16 } else { element.narrowest },
            words: element.words * len,
            packed_hash: mix(element.packed_hash, len as u64),
            native_hash: mix(element.native_hash, size_of::<T>() as u64),
            ..Self::empty::<T>(Node::Array(element, len))
        }
    }

    pub const fn record<T>(members: &'static [Member]) -> Self {
        let (mut shape, mut index) = (Self::empty::<T>(Node::Struct(members)), 0);
        while index < members.len() {
            let Member { name, offset, shape: field } = members[index];
            assert!(
                field.align <= shape.align,
                "a GPU cannot load the unaligned fields of a packed struct; remove `packed`"
            );
            shape.packed += field.packed;
            shape.words += field.words;
            shape.narrowest =
                if field.narrowest < shape.narrowest { field.narrowest } else { shape.narrowest };
            shape.packed_hash = mix(mix_text(shape.packed_hash, name), field.packed_hash);
            shape.native_hash = mix(mix(shape.native_hash, offset as u64), field.native_hash);
            index += 1;
        }
        shape
    }

    /// One column, widened so that its values are aligned for the widest loads that fit.
    pub const fn whole<T>(inner: &'static Self) -> Self {
        let packed = match inner.size {
            0 => 0,
            size @ 1..=16 => size.next_power_of_two(),
            size => size.next_multiple_of(16),
        };
        Self {
            packed,
            narrowest: if packed == 0 || packed > 16 { 16 } else { packed },
            words: inner.words,
            packed_hash: mix(inner.packed_hash, inner.native_hash),
            ..Self::empty::<T>(Node::Whole(inner))
        }
    }
}
