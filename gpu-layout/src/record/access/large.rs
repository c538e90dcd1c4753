//! Moves an array that is too large to write out, in such a way that the optimiser drops it if it is not used.
//!
//! A loop that indexed the record itself would keep all of the record in memory. So the loops work on separate copies
//! of the array. The loop that stores the changes is inlined late. Until then it is a call that only reads two copies,
//! and LLVM passes it what they were copied from. If the kernel leaves the array alone, that is one place for both. So
//! the loop has nothing to store, and the loop that loads has no purpose.

use super::{Load, Store, address, coded::Columns};
use crate::{
    optimiser::inlined_late,
    record::{
        GpuLayout,
        coding::{self, Coded},
        leaf::{Bits, Cursor, Visitor, blank, visit_in_loop},
    },
};
use core::{mem::MaybeUninit, ptr::copy_nonoverlapping};
use gpu_layout_runtime::{mapping::Mapping, target::not_unrolled, unrolled};

struct Fetch<'a> {
    mapping: &'a Mapping,
    index: usize,
    /// Where the record would start, if the copy were a part of it.
    origin: *const u8,
}

impl Visitor for Fetch<'_> {
    #[inline(always)]
    unsafe fn coded<C: Coded>(&mut self, at: Cursor) {
        // SAFETY: the copy and the columns both have this part here.
        unsafe {
            at.within::<C, u8>(self.origin).write(Columns::of::<C>(self.mapping, self.index, at).load())
        }
    }

    #[inline(always)]
    unsafe fn leaf<B: Bits>(&mut self, at: Cursor) {
        // SAFETY: both addresses are those of this leaf.
        unsafe { at.within::<B, u8>(self.origin).write(address::<B>(self.mapping, at, self.index).read()) }
    }
}

struct Change<'a> {
    mapping: &'a Mapping,
    index: usize,
    /// Where the records would start, if the copies were parts of them.
    old: Option<*const u8>,
    new: *const u8,
}

impl Visitor for Change<'_> {
    #[inline(always)]
    unsafe fn coded<C: Coded>(&mut self, at: Cursor) {
        // SAFETY: the copies and the columns all have this part here.
        unsafe {
            let new = &*at.within::<C, u8>(self.new);
            if self.old.is_none_or(|old| coding::differ(&*at.within(old), new)) {
                coding::encode(None, new, Columns::of::<C>(self.mapping, self.index, at));
            }
        }
    }

    #[inline(always)]
    unsafe fn leaf<B: Bits>(&mut self, at: Cursor) {
        // SAFETY: all three addresses are those of this leaf.
        unsafe {
            let new = at.within::<B, u8>(self.new).read();
            if self.old.is_none_or(|old| at.within::<B, u8>(old).read() != new) {
                address::<B>(self.mapping, at, self.index).write(new);
            }
        }
    }
}

impl<T, const R: usize> Load<'_, T, R> {
    /// The record must have an array of `N` elements of type `E` at this position.
    #[inline(always)]
    pub(super) unsafe fn load_large<E: GpuLayout, const N: usize>(&mut self, at: Cursor) {
        // SAFETY: the caller's promise. The loop writes every leaf of the copy.
        unsafe {
            unrolled!(r in batch R => {
                let mut copy = blank::<E, [E; N]>();
                let origin = origin(copy.as_mut_ptr(), at);
                visit_in_loop::<E>(&mut Fetch { mapping: self.mapping, index: self.index + r, origin }, at, not_unrolled(N));
                copy_nonoverlapping(copy.as_ptr(), at.within(self.records.add(r)), 1);
            });
        }
    }
}

impl<T, const R: usize> Store<'_, T, R> {
    /// The record must have an array of `N` elements of type `E` at this position.
    #[inline(always)]
    pub(super) unsafe fn store_large<E: GpuLayout, const N: usize>(&mut self, at: Cursor) {
        // SAFETY: the caller's promise.
        unsafe {
            unrolled!(r in batch R => {
                let (mapping, index) = (*self.mapping, self.index + r);
                let new = at.within::<MaybeUninit<[E; N]>, T>(&self.new[r]).read();
                match self.old {
                    Some(records) => {
                        let old = at.within::<MaybeUninit<[E; N]>, T>(&records[r]).read();
                        inlined_late(store_changes::<E, N> as unsafe fn(_, _, _, _, _))(&old, &new, mapping, index, at);
                    }
                    None => {
                        let mut change = Change { mapping: &mapping, index, old: None, new: origin(&new, at) };
                        visit_in_loop::<E>(&mut change, at, not_unrolled(N));
                    }
                }
            });
        }
    }
}

/// Where a record would start, if this copy were the array at a position in it.
#[inline(always)]
fn origin<A>(copy: *const A, at: Cursor) -> *const u8 {
    copy.cast::<u8>().wrapping_sub(at.offset.value)
}

/// The record at `index` must have such an array at this position, which still holds `old`.
#[inline(always)]
unsafe fn store_changes<E: GpuLayout, const N: usize>(
    old: &MaybeUninit<[E; N]>,
    new: &MaybeUninit<[E; N]>,
    mapping: Mapping,
    index: usize,
    at: Cursor,
) {
    let mut change = Change { mapping: &mapping, index, old: Some(origin(old, at)), new: origin(new, at) };
    // SAFETY: the caller's promise.
    unsafe { visit_in_loop::<E>(&mut change, at, not_unrolled(N)) }
}
