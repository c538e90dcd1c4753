//! Loads and stores whole records, in such a way that the optimiser drops the columns that are not used.
//!
//! # Safety
//!
//! For every function here, the mapping must hold records of type `T` at the indices used, in memory that
//! this processor can reach, and nothing else may write them, or use those being written.

#[cfg(target_os = "cuda")]
mod gpu;

use super::{
    GpuLayout,
    leaf::{Bits, Cursor, Visitor},
};
use core::mem::MaybeUninit;
use gpu_layout_runtime::mapping::Mapping;

#[inline(always)]
fn address<B>(mapping: &Mapping, at: Cursor, index: usize) -> *mut B {
    let (column, inner) = at.leaf::<B>();
    mapping.address(column, index).wrapping_add(inner).cast()
}

#[inline(always)]
pub(crate) unsafe fn load<T: GpuLayout>(mapping: &Mapping, index: usize) -> T {
    // SAFETY: the caller's promise.
    unsafe { load_run::<T, 1>(mapping, index)[0] }
}

#[inline(always)]
pub(crate) unsafe fn store<T: GpuLayout>(mapping: &Mapping, index: usize, record: T) {
    // SAFETY: the caller's promise.
    unsafe { T::visit(&mut Store { mapping, index, old: None, new: &[record] }, Cursor::START) }
}

/// Loads `R` neighbours. If there are several, the mapping must be flat and their position a multiple of `R`.
#[inline(always)]
pub(crate) unsafe fn load_run<T: GpuLayout, const R: usize>(mapping: &Mapping, index: usize) -> [T; R] {
    let mut records = MaybeUninit::<[T; R]>::uninit();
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
    unsafe { T::visit(&mut Store { mapping, index, old: Some(old), new }, Cursor::START) }
}

/// Starts loading what lies two cache lines after each of a record's values. Any index will do.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn prefetch_after<T: GpuLayout>(mapping: &Mapping, index: usize) {
    use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    struct Prefetch<'a>(&'a Mapping, usize);
    impl Visitor for Prefetch<'_> {
        #[inline(always)]
        unsafe fn leaf<B: Bits>(&mut self, at: Cursor) {
            let starts_column = at.leaf::<B>().1 == 0;
            if starts_column {
                // SAFETY: it is a hint, which takes any address.
                unsafe {
                    _mm_prefetch::<_MM_HINT_T0>(
                        address::<B>(self.0, at, self.1).wrapping_byte_add(128).cast(),
                    )
                }
            }
        }
    }
    // SAFETY: the visitor only gives hints.
    unsafe { T::visit(&mut Prefetch(mapping, index), Cursor::START) }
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

#[cfg(not(target_os = "cuda"))]
impl<T, const R: usize> Visitor for Load<'_, T, R> {
    #[inline(always)]
    unsafe fn leaf<B: Bits>(&mut self, at: Cursor) {
        const { assert!(R == 1, "the CPU leaves runs to its vectoriser") };
        // SAFETY: both addresses are those of this leaf.
        unsafe { at.within::<B, T>(self.records).write(address::<B>(self.mapping, at, self.index).read()) }
    }
}

#[cfg(not(target_os = "cuda"))]
impl<T, const R: usize> Visitor for Store<'_, T, R> {
    #[inline(always)]
    unsafe fn leaf<B: Bits>(&mut self, at: Cursor) {
        let cell = address::<B>(self.mapping, at, self.index);
        // SAFETY: all three addresses are those of this leaf.
        unsafe {
            let new = at.within::<B, T>(self.new.as_ptr()).read();
            match self.old {
                // The cell still holds `old`, so this stores `new`. For an untouched leaf it folds to storing
                // what was just loaded, which the optimiser removes without having to know about aliasing.
                Some(old) => cell.write(cell.read() ^ (at.within::<B, T>(old.as_ptr()).read() ^ new)),
                None => cell.write(new),
            }
        }
    }
}
