//! The walk over a record's leaves that loading, storing and passing are all made of.
//!
//! Once inlined, every position is a constant and the record lives in registers.

use super::{GpuLayout, builtin::element};
use core::{mem::MaybeUninit, ops::BitXor};
use gpu_layout_runtime::mapping::{Column, Offset};

/// The unsigned integer that a leaf is moved as, whatever it means.
pub trait Bits: Copy + PartialEq + BitXor<Output = Self> {
    fn widen(self) -> u128;
    fn narrow(bits: u128) -> Self;
}

macro_rules! bits {
    ($($type:ty)*) => {$(
        impl Bits for $type {
            #[inline(always)]
            fn widen(self) -> u128 {
                self as u128
            }

            #[inline(always)]
            fn narrow(bits: u128) -> Self {
                bits as Self
            }
        }
    )*};
}

bits!(u8 u16 u32 u64 u128);

/// A position in the record being walked.
#[derive(Clone, Copy)]
pub struct Cursor {
    pub(crate) offset: Offset,
    /// The wide column that the position is inside, if any.
    whole: Option<Column>,
}

impl Cursor {
    pub const START: Self = Self { offset: Offset::ZERO, whole: None };

    #[inline(always)]
    pub const fn plus(self, offset: Offset) -> Self {
        Self { offset: self.offset.plus(offset), ..self }
    }

    /// The column that starts here, if `T` is what is stored in it.
    #[inline(always)]
    pub(crate) const fn column<T>(self, packed: usize) -> Column {
        match self.whole {
            Some(column) => column,
            None => Column {
                start: self.offset,
                width: Offset { packed, native: size_of::<T>() },
                align: align_of::<T>(),
            },
        }
    }

    #[inline(always)]
    pub(crate) const fn inside(self, column: Column) -> Self {
        Self { whole: Some(column), ..self }
    }

    /// The column of a leaf here, and the leaf's offset within that column's values.
    #[inline(always)]
    pub(crate) const fn leaf<B>(self) -> (Column, usize) {
        let column = self.column::<B>(size_of::<B>());
        (column, self.offset.native - column.start.native)
    }

    /// The leaf here, within a record in ordinary memory.
    #[inline(always)]
    pub(crate) const fn within<B, T>(self, record: *const T) -> *mut B {
        record.wrapping_byte_add(self.offset.native).cast::<B>().cast_mut()
    }
}

/// An action on each leaf. The methods are unsafe to call unless the walk is of the record that the visitor
/// was made for.
#[allow(clippy::missing_safety_doc)]
pub trait Visitor: Sized {
    unsafe fn leaf<B: Bits>(&mut self, at: Cursor);

    /// A `T` kept as one wide column. `at` is already inside that column.
    #[inline(always)]
    unsafe fn whole<T: GpuLayout>(&mut self, at: Cursor) {
        // SAFETY: the caller's promise.
        unsafe { T::visit(self, at) }
    }

    /// A leaf whose type is `T`.
    #[inline(always)]
    unsafe fn scalar<T: GpuLayout>(&mut self, at: Cursor) {
        // SAFETY: the caller's promise.
        unsafe {
            if const { size_of::<T>() == 1 } {
                self.leaf::<u8>(at);
            } else if const { size_of::<T>() == 2 } {
                self.leaf::<u16>(at);
            } else if const { size_of::<T>() == 4 } {
                self.leaf::<u32>(at);
            } else if const { size_of::<T>() == 8 } {
                self.leaf::<u64>(at);
            } else if const { size_of::<T>() == 16 } {
                self.leaf::<u128>(at);
            }
        }
    }

    /// An array that is too large for the visits to its elements to be written out.
    #[inline(always)]
    unsafe fn large_array<E: GpuLayout, const N: usize>(&mut self, at: Cursor) {
        // SAFETY: the caller's promise.
        unsafe { visit_in_loop::<E>(self, at, N) }
    }
}

/// Visits the first `len` elements of an array.
///
/// # Safety
///
/// The visitor must have been made for a record with such an array at this position.
#[inline(always)]
pub(crate) unsafe fn visit_in_loop<E: GpuLayout>(visitor: &mut impl Visitor, at: Cursor, len: usize) {
    for index in 0..len {
        // SAFETY: the caller's promise.
        unsafe { E::visit(visitor, at.plus(element::<E>(index))) }
    }
}

/// Builds a record from its leaves' bits, which `source` gives in order.
///
/// # Safety
///
/// The bits must be those of a valid `T`.
#[inline(always)]
pub(crate) unsafe fn assemble<T: GpuLayout>(source: impl FnMut(Cursor, usize) -> u128) -> T {
    // SAFETY: the caller's promise.
    unsafe { assemble_bits(source).assume_init() }
}

/// The same from any bits.
#[inline(always)]
pub(crate) fn assemble_bits<T: GpuLayout>(source: impl FnMut(Cursor, usize) -> u128) -> MaybeUninit<T> {
    struct Assemble<T, F>(*mut T, F);
    impl<T, F: FnMut(Cursor, usize) -> u128> Visitor for Assemble<T, F> {
        #[inline(always)]
        unsafe fn leaf<B: Bits>(&mut self, at: Cursor) {
            // SAFETY: the leaf lies within the record.
            unsafe { at.within::<B, T>(self.0).write(B::narrow((self.1)(at, size_of::<B>()))) }
        }
    }
    let mut record = MaybeUninit::<T>::uninit();
    // SAFETY: the visitor was made for a `T`.
    unsafe { T::visit(&mut Assemble(record.as_mut_ptr(), source), Cursor::START) };
    record
}

/// Shows `each` the bits of every leaf, in order, with its size in bytes.
#[inline(always)]
pub(crate) fn for_each_leaf<T: GpuLayout>(record: &T, mut each: impl FnMut(u128, usize)) {
    // SAFETY: `assemble` names the leaves of `T`, and gets back the bits of a valid one.
    unsafe {
        assemble::<T>(
            #[inline(always)]
            |at, bytes| {
                let bits = bits_at(record, at, bytes);
                each(bits, bytes);
                bits
            },
        );
    }
}

/// The bits of the leaf of `bytes` at a position in a record.
///
/// # Safety
///
/// The record must have such a leaf.
#[inline(always)]
pub(crate) unsafe fn bits_at<T>(record: &T, at: Cursor, bytes: usize) -> u128 {
    // SAFETY: the caller's promise.
    unsafe {
        match bytes {
            1 => at.within::<u8, T>(record).read().widen(),
            2 => at.within::<u16, T>(record).read().widen(),
            4 => at.within::<u32, T>(record).read().widen(),
            8 => at.within::<u64, T>(record).read().widen(),
            _ => at.within::<u128, T>(record).read(),
        }
    }
}
