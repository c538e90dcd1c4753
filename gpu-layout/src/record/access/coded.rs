//! Moves an enum with fields, or a converted type, between a value and the columns of its slots.

use super::{Load, Store, address};
use crate::record::{
    GpuLayout,
    coding::{self, Coded, Sink, Source},
    leaf::{Bits, Cursor, Visitor},
    slots::Slots,
};
use gpu_layout_runtime::{mapping::Mapping, unrolled};

/// The slots of one coded part of one record.
#[derive(Clone, Copy)]
pub(super) struct Columns<'a> {
    mapping: &'a Mapping,
    index: usize,
    at: Cursor,
    slots: Slots,
    /// The first slot of one byte, if that has been loaded already. It is an enum's tag.
    first_byte: Option<u8>,
}

impl<'a> Columns<'a> {
    #[inline(always)]
    pub(super) fn of<C: Coded>(mapping: &'a Mapping, index: usize, at: Cursor) -> Self {
        Self { mapping, index, at, slots: const { C::SHAPE.slots }, first_byte: None }
    }

    #[inline(always)]
    fn slot<B>(&self, number: usize) -> Cursor {
        self.at.slot(self.slots.position(size_of::<B>(), number, 1))
    }

    /// The columns must be those of a `C`.
    #[inline(always)]
    pub(super) unsafe fn load<C: Coded>(self) -> C {
        // SAFETY: the caller's promise.
        unsafe { coding::decode(self).assume_init() }
    }
}

impl Source for Columns<'_> {
    #[inline(always)]
    unsafe fn get<B: Bits>(&mut self, number: usize) -> B {
        match self.first_byte {
            Some(byte) if size_of::<B>() == 1 && number == 0 => B::narrow(byte.into()),
            // SAFETY: the caller's promise.
            _ => unsafe { address::<B>(self.mapping, self.slot::<B>(number), self.index).read() },
        }
    }
}

impl Sink for Columns<'_> {
    #[inline(always)]
    unsafe fn put<B: Bits>(&mut self, number: usize, old: B, new: B, is_stored: bool) {
        let (Self { mapping, index, .. }, slot, new) = (*self, self.slot::<B>(number), &[new]);
        // SAFETY: the caller's promise. The cursor takes the slot for a record of one leaf.
        unsafe {
            if is_stored {
                Store { mapping, index, old: Some(&[old]), new }.leaf::<B>(slot);
            } else {
                Store { mapping, index, old: None, new }.leaf::<B>(slot);
            }
        }
    }
}

impl<T, const R: usize> Load<'_, T, R> {
    /// The record must have a `C` at this position.
    #[inline(always)]
    pub(super) unsafe fn load_coded<C: Coded>(&mut self, at: Cursor) {
        let (columns, mut bytes) = (Columns::of::<C>(self.mapping, self.index, at), [0_u8; R]);
        let is_run = const { R > 1 && C::SHAPE.slots.count(1) > 0 };
        // SAFETY: the caller's promise. The first slot of one byte comes before any choice of variant, so it is always written.
        unsafe {
            if is_run {
                let mut run =
                    Load::<u8, R> { mapping: self.mapping, index: self.index, records: bytes.as_mut_ptr() };
                run.leaf::<u8>(columns.slot::<u8>(0));
            }
            unrolled!(r in batch R => {
                let own = Columns { index: self.index + r, first_byte: is_run.then_some(bytes[r]), ..columns };
                at.within::<C, T>(self.records.add(r)).write(own.load());
            });
        }
    }
}

impl<T, const R: usize> Store<'_, T, R> {
    /// The record must have a `C` at this position.
    #[inline(always)]
    pub(super) unsafe fn store_coded<C: Coded>(&mut self, at: Cursor) {
        // SAFETY: the caller's promise.
        unsafe {
            unrolled!(r in batch R => {
                let old = self.old.map(|old| &*at.within::<C, T>(&old[r]));
                coding::encode(old, &*at.within(&self.new[r]), Columns::of::<C>(self.mapping, self.index + r, at));
            });
        }
    }
}

/// Runs the conversions that a store will run, so that one which panics does so before any column has changed. A panic
/// among the stores could leave the tag of one variant with the fields of another.
///
/// A conversion that passes here and panics there has read something that changes, which only the CPU allows. There the
/// result ends the process, unless it is [finished](Rehearsal::finish).
#[inline(always)]
pub(super) fn rehearse<T: GpuLayout, const R: usize>(old: Option<&[T; R]>, new: &[T; R]) -> Rehearsal {
    unrolled!(r in batch R => {
        if let Some(old) = old {
            coding::for_each_slot(&old[r], |_, _, _| {});
        }
        coding::for_each_slot(&new[r], |_, _, _| {});
    });
    Rehearsal
}

pub(super) struct Rehearsal;

impl Rehearsal {
    #[inline(always)]
    pub(super) fn finish(self) {
        core::mem::forget(self);
    }
}

impl Drop for Rehearsal {
    fn drop(&mut self) {
        panic!("a conversion has panicked on a value that it had converted before");
    }
}
