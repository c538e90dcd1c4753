//! Loads and stores whole records, in such a way that the optimiser drops the columns that are not used.
//!
//! # Safety
//!
//! For every function here, the mapping must hold records of type `T` at the indices used, in memory that
//! this processor can reach, and nothing else may write them, or use those being written.

// Each twin implements `Visitor` for `Load` and `Store`, and has a `look_ahead`.
#[cfg_attr(not(gpu_build), path = "cpu.rs")]
#[cfg_attr(gpu_build, path = "gpu.rs")]
mod twin;

mod coded;
mod large;

pub(crate) use twin::look_ahead;

use super::{
    GpuLayout,
    coding::Coded,
    leaf::{Bits, Cursor, Visitor, blank},
};
use core::array;
use gpu_layout_runtime::{mapping::Mapping, target};

#[inline(always)]
pub(super) fn address<B>(mapping: &Mapping, at: Cursor, index: usize) -> *mut B {
    let (column, inner) = at.leaf::<B>();
    mapping.address(column, index).wrapping_add(inner).cast()
}

/// The address of a record that is a single column.
#[inline(always)]
pub(crate) fn place<T: GpuLayout>(mapping: &Mapping, index: usize) -> *mut T {
    mapping.address(Cursor::START.column::<T>(), index).cast()
}

#[inline(always)]
pub(crate) unsafe fn load<T: GpuLayout>(mapping: &Mapping, index: usize) -> T {
    // SAFETY: the caller's promise.
    unsafe { load_run::<T, 1>(mapping, index)[0] }
}

#[inline(always)]
pub(crate) unsafe fn store<T: GpuLayout>(mapping: &Mapping, index: usize, record: T) {
    // SAFETY: the caller's promise.
    unsafe { store_run(mapping, index, None, &[record]) }
}

/// Loads `R` neighbours. If there are several, the mapping must be flat and their position a multiple of `R`.
#[inline(always)]
pub(crate) unsafe fn load_run<T: GpuLayout, const R: usize>(mapping: &Mapping, index: usize) -> [T; R] {
    if const { T::SHAPE.coded } && mapping.values {
        // SAFETY: the caller's promise. The mapping is a slice of values.
        return unsafe { mapping.locate(index).0.cast::<[T; R]>().read() };
    }
    let mut records = blank::<T, [T; R]>();
    // SAFETY: the walk writes every leaf of every record, with the bits of valid ones.
    unsafe {
        T::visit(&mut Load::<T, R> { mapping, index, records: records.as_mut_ptr().cast() }, Cursor::START);
        records.assume_init()
    }
}

/// Writes `new` over `old`, which `load_run` returned, skipping the columns that are provably unchanged.
#[inline(always)]
pub(crate) unsafe fn update_run<T: GpuLayout, const R: usize>(
    mapping: &Mapping,
    index: usize,
    old: &[T; R],
    new: &[T; R],
) {
    // SAFETY: the caller's promise.
    unsafe { store_run(mapping, index, Some(old), new) }
}

#[inline(always)]
unsafe fn store_run<T: GpuLayout, const R: usize>(
    mapping: &Mapping,
    index: usize,
    old: Option<&[T; R]>,
    new: &[T; R],
) {
    // SAFETY: the caller's promise.
    unsafe {
        if const { T::SHAPE.coded } && mapping.values {
            mapping.locate(index).0.cast::<[T; R]>().write(*new);
        } else if const { T::SHAPE.converts } {
            let rehearsal = coded::rehearse(old, new);
            T::visit(&mut Store { mapping, index, old, new }, Cursor::START);
            rehearsal.finish();
        } else {
            T::visit(&mut Store { mapping, index, old, new }, Cursor::START);
        }
    }
}

/// Lends a copy of a record to `change`, and stores the columns that it may have changed.
#[inline(always)]
pub(crate) unsafe fn update<T: GpuLayout, R>(
    mapping: &Mapping,
    index: usize,
    change: impl FnOnce(&mut T) -> R,
) -> R {
    // SAFETY: the caller's promise. The record is still `old` when it is stored.
    unsafe {
        let old = load::<T>(mapping, index);
        let mut new = old;
        let result = change(&mut new);
        update_run(mapping, index, array::from_ref(&old), array::from_ref(&new));
        result
    }
}

/// Starts loading what lies some bytes after each of a record's values.
#[inline(always)]
pub(crate) fn prefetch<T: GpuLayout>(mapping: &Mapping, index: usize, beyond: usize) {
    // SAFETY: the visitor only gives hints.
    unsafe { T::visit(&mut Prefetch { mapping, index, beyond }, Cursor::START) }
}

struct Prefetch<'a> {
    mapping: &'a Mapping,
    index: usize,
    beyond: usize,
}

impl Visitor for Prefetch<'_> {
    /// Which of its columns will be needed depends on the variant.
    #[inline(always)]
    unsafe fn coded<C: Coded>(&mut self, _: Cursor) {}

    #[inline(always)]
    unsafe fn leaf<B: Bits>(&mut self, at: Cursor) {
        let (column, inner) = at.leaf::<B>();
        if column.start.inner + inner == 0 {
            target::prefetch(
                address::<B>(self.mapping, at, self.index).wrapping_byte_add(self.beyond).cast(),
            );
        }
    }
}

struct Load<'a, T, const R: usize> {
    mapping: &'a Mapping,
    index: usize,
    records: *mut T,
}

struct Store<'a, T, const R: usize> {
    mapping: &'a Mapping,
    index: usize,
    old: Option<&'a [T; R]>,
    new: &'a [T; R],
}
