//! The walk over a record's leaves that loading, storing and passing are all made of.
//!
//! Once inlined, every position is a constant and the record lives in registers.

use super::{GpuLayout, builtin::element, coding::Coded};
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

    /// The column that starts here, if it is this wide and aligned.
    #[inline(always)]
    const fn column_with(self, width: Offset, align: usize) -> Column {
        match self.whole {
            Some(column) => column,
            None => Column::new(self.offset, width, align),
        }
    }

    /// The column that starts here, if `T` is what is stored in it.
    #[inline(always)]
    pub(crate) const fn column<T: GpuLayout>(self) -> Column {
        self.column_with(const { T::SHAPE.width() }, const { T::SHAPE.align })
    }

    /// The slot at a byte of the coded value that starts here, as the only leaf of a record.
    #[inline(always)]
    pub(crate) const fn slot(self, byte: usize) -> Self {
        Self { offset: Offset { value: 0, ..self.offset.plus(Offset::bytes(byte)) }, ..self }
    }

    #[inline(always)]
    pub(crate) const fn inside(self, column: Column) -> Self {
        Self { whole: Some(column), ..self }
    }

    /// The column of a leaf here, and the leaf's offset within that column's values.
    #[inline(always)]
    pub(crate) const fn leaf<B>(self) -> (Column, usize) {
        let column = self.column_with(Offset::bytes(size_of::<B>()), align_of::<B>());
        (column, self.offset.native - column.start.native)
    }

    /// The leaf here, within a record in ordinary memory.
    #[inline(always)]
    pub(crate) const fn within<B, T>(self, record: *const T) -> *mut B {
        record.wrapping_byte_add(self.offset.value).cast::<B>().cast_mut()
    }
}

/// An action on each leaf. The methods are unsafe to call unless the walk is of the record that the visitor
/// was made for.
#[allow(clippy::missing_safety_doc)]
pub trait Visitor: Sized {
    unsafe fn leaf<B: Bits>(&mut self, at: Cursor);

    /// An enum with fields, or a converted type. A visitor that is never made for a coded record may leave this out.
    unsafe fn coded<C: Coded>(&mut self, _: Cursor) {
        unreachable!("this visitor takes plain records only")
    }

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

/// Room for `A`, which is one or more `T`, in which writing the leaves makes valid values.
#[inline(always)]
pub(crate) fn blank<T: GpuLayout, A>() -> MaybeUninit<A> {
    if const { T::SHAPE.spare_lanes } { MaybeUninit::zeroed() } else { MaybeUninit::uninit() }
}
