//! Turns a record into [slots](super::slots) and back. That is how an enum with fields and a converted type are stored,
//! and how any value travels to a kernel.
//!
//! Only the slots of the variant that a value has are written and read. The others hold anything.

use super::{
    GpuLayout,
    leaf::{Bits, Cursor, Visitor, blank},
    slots::Slots,
};
use core::mem::MaybeUninit;

/// A type that is stored as slots, and not as its own bytes.
///
/// # Safety
///
/// `decode` must ask for the types that `encode` gave, in their order, and they must fit the slots of the type's shape.
pub unsafe trait Coded: GpuLayout {
    /// # Safety
    ///
    /// The slots that follow must be those that `encode` wrote.
    unsafe fn decode(from: &mut Decoder<impl Source>) -> Self;

    /// Writes `self`. If `is_stored`, the slots hold `old`.
    ///
    /// # Safety
    ///
    /// The sink must have room for the type's slots.
    unsafe fn encode(self, old: Self, is_stored: bool, to: &mut Encoder<impl Sink>);
}

/// Where slots are read from.
pub trait Source {
    /// # Safety
    ///
    /// The slot of this width and number must have been written.
    unsafe fn get<B: Bits>(&mut self, number: usize) -> B;
}

/// Where slots are written to.
pub trait Sink {
    /// If `is_stored`, the slot holds `old`.
    ///
    /// # Safety
    ///
    /// There must be a slot of this width and number.
    unsafe fn put<B: Bits>(&mut self, number: usize, old: B, new: B, is_stored: bool);
}

/// A closure takes the slot's width in bytes, and its number.
impl<F: FnMut(usize, usize) -> u128> Source for F {
    #[inline(always)]
    unsafe fn get<B: Bits>(&mut self, number: usize) -> B {
        B::narrow(self(size_of::<B>(), number))
    }
}

/// A closure takes the slot's width in bytes, its number, and its bits.
impl<F: FnMut(usize, usize, u128)> Sink for F {
    #[inline(always)]
    unsafe fn put<B: Bits>(&mut self, number: usize, _: B, new: B, _: bool) {
        self(size_of::<B>(), number, new.widen());
    }
}

/// Builds a record from its slots.
///
/// # Safety
///
/// The source must hold the slots of a `T`. If `T` is not coded, they may be any bits, and then so is the result.
#[inline(always)]
pub(crate) unsafe fn decode<T: GpuLayout>(source: impl Source) -> MaybeUninit<T> {
    // SAFETY: the caller's promise.
    unsafe { Decoder { source, used: Slots::NONE }.bits() }
}

/// Writes a record over `old`, if that is known.
///
/// # Safety
///
/// The sink must have the slots of a `T`.
#[inline(always)]
pub(crate) unsafe fn encode<T: GpuLayout, S: Sink>(old: Option<&T>, new: &T, sink: S) -> S {
    let mut encoder = Encoder { sink, used: Slots::NONE };
    // SAFETY: the caller's promise.
    unsafe { encoder.field(old.unwrap_or(new), new, old.is_some()) };
    encoder.sink
}

/// Shows `each` the width, the number and the bits of every slot that a record uses.
#[inline(always)]
pub(crate) fn for_each_slot<T: GpuLayout>(record: &T, each: impl FnMut(usize, usize, u128)) {
    // SAFETY: a closure takes any slot.
    unsafe { encode(None, record, each) };
}

/// Whether two records are stored as different bits.
#[inline(always)]
pub(crate) fn differ<T: GpuLayout>(old: &T, new: &T) -> bool {
    struct Differs(bool);
    impl Sink for Differs {
        #[inline(always)]
        unsafe fn put<B: Bits>(&mut self, _: usize, old: B, new: B, is_stored: bool) {
            self.0 |= !is_stored | (old != new);
        }
    }
    // SAFETY: the sink takes any slot.
    unsafe { encode(Some(old), new, Differs(false)).0 }
}

pub struct Decoder<S> {
    source: S,
    used: Slots,
}

impl<S: Source> Decoder<S> {
    /// # Safety
    ///
    /// The slots that follow must be those of an `F`.
    #[inline(always)]
    pub unsafe fn field<F: GpuLayout>(&mut self) -> F {
        // SAFETY: the caller's promise.
        unsafe { self.bits().assume_init() }
    }

    #[inline(always)]
    unsafe fn bits<F: GpuLayout>(&mut self) -> MaybeUninit<F> {
        let mut value = blank::<F, F>();
        // SAFETY: the visitor was made for an `F`.
        unsafe { F::visit(&mut Take { from: self, value: value.as_mut_ptr() }, Cursor::START) };
        value
    }
}

struct Take<'a, S, F> {
    from: &'a mut Decoder<S>,
    value: *mut F,
}

impl<S: Source, F> Visitor for Take<'_, S, F> {
    #[inline(always)]
    unsafe fn leaf<B: Bits>(&mut self, at: Cursor) {
        let before = self.from.used;
        self.from.used = before.plus(const { Slots::one(size_of::<B>()) });
        // SAFETY: the leaf lies within the value, and this is its slot.
        unsafe { at.within::<B, F>(self.value).write(self.from.source.get(before.count(size_of::<B>()))) }
    }

    #[inline(always)]
    unsafe fn coded<C: Coded>(&mut self, at: Cursor) {
        let after = self.from.used.plus(const { C::SHAPE.slots });
        // SAFETY: the part lies within the value, and its slots follow.
        unsafe { at.within::<C, F>(self.value).write(C::decode(self.from)) };
        self.from.used = after;
    }
}

pub struct Encoder<S> {
    sink: S,
    used: Slots,
}

impl<S: Sink> Encoder<S> {
    /// # Safety
    ///
    /// There must be slots left for an `F`. If `is_stored`, they must hold `old`.
    #[inline(always)]
    pub unsafe fn field<F: GpuLayout>(&mut self, old: &F, new: &F, is_stored: bool) {
        // SAFETY: the visitor was made for an `F`.
        unsafe { F::visit(&mut Give { to: self, old, new, is_stored }, Cursor::START) }
    }

    /// Writes what a value was converted to. A conversion may round, so the slots need not hold `old`, though they gave
    /// the value that it came from. So they are all written, or none.
    ///
    /// # Safety
    ///
    /// There must be slots left for an `F`.
    #[inline(always)]
    pub unsafe fn converted<F: GpuLayout>(&mut self, old: Option<F>, new: F) {
        if match &old {
            Some(old) => differ(old, &new),
            None => true,
        } {
            // SAFETY: the caller's promise.
            unsafe { self.field(&new, &new, false) }
        }
    }
}

struct Give<'a, S, F> {
    to: &'a mut Encoder<S>,
    old: &'a F,
    new: &'a F,
    is_stored: bool,
}

impl<S: Sink, F> Visitor for Give<'_, S, F> {
    #[inline(always)]
    unsafe fn leaf<B: Bits>(&mut self, at: Cursor) {
        let before = self.to.used;
        self.to.used = before.plus(const { Slots::one(size_of::<B>()) });
        // SAFETY: the leaf lies within both values, and this is its slot.
        unsafe {
            let (old, new) = (at.within::<B, F>(self.old).read(), at.within::<B, F>(self.new).read());
            self.to.sink.put(before.count(size_of::<B>()), old, new, self.is_stored);
        }
    }

    #[inline(always)]
    unsafe fn coded<C: Coded>(&mut self, at: Cursor) {
        let after = self.to.used.plus(const { C::SHAPE.slots });
        // SAFETY: the part lies within both values, and its slots follow.
        unsafe {
            let (old, new) = (at.within::<C, F>(self.old).read(), at.within::<C, F>(self.new).read());
            new.encode(old, self.is_stored, self.to);
        }
        self.to.used = after;
    }
}
