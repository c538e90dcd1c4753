//! Adds a whole record atomically, number by number, or four at a time where they lie together.

use super::{
    GpuLayout,
    leaf::{Bits, Cursor, Visitor},
    shape::{Node, Shape},
};
use gpu_layout_runtime::{atomic::Primitive, mapping::Mapping, target::add_floats, unrolled};

impl Shape {
    /// Whether each scalar has one of these types, all of whose names have three letters.
    const fn is_made_of(&self, types: &[&[u8; 3]]) -> bool {
        let mut index = 0;
        match self.node {
            Node::Scalar(name, variants) => {
                while let ([a, b, c], [], true) = (name.as_bytes(), variants, index < types.len()) {
                    if *a == types[index][0] && *b == types[index][1] && *c == types[index][2] {
                        return true;
                    }
                    index += 1;
                }
                false
            }
            Node::Array(inner, _) | Node::Whole(inner) => inner.is_made_of(types),
            Node::Struct(members) => {
                while index < members.len() && members[index].shape.is_made_of(types) {
                    index += 1;
                }
                index == members.len()
            }
            Node::Enum(_) | Node::Converted(_) => false,
        }
    }

    /// Whether its bytes are those of an array of 2 to 32 `f32`, with no padding.
    const fn is_floats(&self) -> bool {
        self.is_made_of(&[b"f32"]) && self.size == 4 * self.words() && self.words() >= 2 && self.words() <= 32
    }
}

/// The mapping must hold a `T` at this index, and all access to it must be atomic. Only `global` memory has atomic
/// operations on vectors.
#[inline(always)]
pub(crate) unsafe fn add<T: GpuLayout>(mapping: &Mapping, index: usize, record: &T, global: bool) {
    const {
        assert!(
            T::SHAPE.is_made_of(&[b"f32", b"f64", b"u32", b"i32", b"u64", b"i64"]),
            "only a record of 32-bit and 64-bit integers and floats can be added atomically; add to its fields one by one"
        );
    }
    let start = mapping.locate(index).0;
    // SAFETY: the caller's promise. With one lane and the struct's own offsets, a tile is the struct.
    unsafe {
        if const { T::SHAPE.is_floats() && size_of::<T>().is_multiple_of(16) }
            && global
            && mapping.native
            && mapping.lanes == 1
            && start.addr().is_multiple_of(16)
        {
            add_in_pieces(start.cast(), record);
        } else {
            T::visit(&mut Add { mapping, index, record, global }, Cursor::START);
        }
    }
}

/// `W` must be all floats, and `at` the start of a packed wide column's value in global memory, or as aligned and padded as one.
#[inline(always)]
unsafe fn add_in_pieces<W>(at: *mut f32, value: &W) {
    let (numbers, len) = (core::ptr::from_ref(value).cast::<f32>(), size_of::<W>() / 4);
    // SAFETY: the caller's promise. Each piece lies inside the value.
    unsafe {
        unrolled!(piece in batch 8 => {
            let (at, numbers) = (at.wrapping_add(4 * piece), numbers.wrapping_add(4 * piece));
            match len.saturating_sub(4 * piece) {
                0 => {}
                1 => _ = f32::fetch_add(at, numbers.read()),
                2 => add_floats::<2>(at, numbers.cast::<[f32; 2]>().read()),
                3 => add_floats::<3>(at, numbers.cast::<[f32; 3]>().read()),
                _ => add_floats::<4>(at, numbers.cast::<[f32; 4]>().read()),
            }
        });
    }
}

struct Add<'a, T> {
    mapping: &'a Mapping,
    index: usize,
    record: &'a T,
    global: bool,
}

impl<T> Add<'_, T> {
    #[inline(always)]
    fn address<N>(&self, at: Cursor) -> *mut N {
        super::access::address(self.mapping, at, self.index)
    }

    /// The leaf must be an `N`, or a signed integer of its width.
    #[inline(always)]
    unsafe fn number<N: Primitive>(&self, at: Cursor) {
        // SAFETY: both addresses are those of this leaf.
        unsafe { N::fetch_add(self.address(at), at.within::<N, T>(self.record).read()) };
    }
}

impl<T> Visitor for Add<'_, T> {
    /// An integer, whose sign does not matter to a sum that wraps.
    #[inline(always)]
    unsafe fn leaf<B: Bits>(&mut self, at: Cursor) {
        // SAFETY: `add` has checked that it has one of these widths.
        unsafe { if size_of::<B>() == 4 { self.number::<u32>(at) } else { self.number::<u64>(at) } }
    }

    #[inline(always)]
    unsafe fn scalar<S: GpuLayout>(&mut self, at: Cursor) {
        // SAFETY: each branch takes the leaf as what it is.
        unsafe {
            match (const { S::SHAPE.is_made_of(&[b"f32", b"f64"]) }, size_of::<S>()) {
                (true, 4) => self.number::<f32>(at),
                (true, _) => self.number::<f64>(at),
                (false, 4) => self.leaf::<u32>(at),
                (false, _) => self.leaf::<u64>(at),
            }
        }
    }

    #[inline(always)]
    unsafe fn whole<W: GpuLayout>(&mut self, at: Cursor) {
        let (column, inner) = at.leaf::<W>();
        let fills_column = inner == 0 && column.start.group == 0 && column.width.native == size_of::<W>();
        // SAFETY: a packed column's values are aligned and padded to a power of two, or to 16 bytes.
        unsafe {
            if const { W::SHAPE.is_floats() } && self.global && fills_column && !self.mapping.native {
                add_in_pieces(self.address(at), &*at.within::<W, T>(self.record));
            } else {
                W::visit(self, at);
            }
        }
    }
}
