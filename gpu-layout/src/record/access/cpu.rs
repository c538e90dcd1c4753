//! How the CPU moves a leaf: one value at a time, in a form that the vectoriser can widen.

use super::{Load, Store, address};
use crate::record::{
    GpuLayout,
    coding::Coded,
    leaf::{Bits, Cursor, Visitor},
};
use gpu_layout_runtime::mapping::Mapping;

impl<T, const R: usize> Visitor for Load<'_, T, R> {
    #[inline(always)]
    unsafe fn large_array<E: GpuLayout, const N: usize>(&mut self, at: Cursor) {
        // SAFETY: the caller's promise.
        unsafe { self.load_large::<E, N>(at) }
    }

    #[inline(always)]
    unsafe fn coded<C: Coded>(&mut self, at: Cursor) {
        // SAFETY: the caller's promise.
        unsafe { self.load_coded::<C>(at) }
    }

    #[inline(always)]
    unsafe fn leaf<B: Bits>(&mut self, at: Cursor) {
        const { assert!(R == 1, "the CPU leaves runs to its vectoriser") };
        // SAFETY: both addresses are those of this leaf.
        unsafe { at.within::<B, T>(self.records).write(address::<B>(self.mapping, at, self.index).read()) }
    }
}

impl<T, const R: usize> Visitor for Store<'_, T, R> {
    #[inline(always)]
    unsafe fn large_array<E: GpuLayout, const N: usize>(&mut self, at: Cursor) {
        // SAFETY: the caller's promise.
        unsafe { self.store_large::<E, N>(at) }
    }

    #[inline(always)]
    unsafe fn coded<C: Coded>(&mut self, at: Cursor) {
        // SAFETY: the caller's promise.
        unsafe { self.store_coded::<C>(at) }
    }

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

/// Starts loading what lies two cache lines after each of a record's values. Any index will do.
#[inline(always)]
pub(crate) fn look_ahead<T: GpuLayout>(mapping: &Mapping, index: usize) {
    super::prefetch::<T>(mapping, index, 128);
}
