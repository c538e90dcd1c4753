//! How one kind of parameter gets from its words to the kernel's body and back.

use super::{Kernel, signature::Signature, words::Reader};

/// Which records a thread is working on.
#[derive(Clone, Copy)]
pub struct Position {
    /// Of the first record. For a team, its number comes first.
    pub(crate) at: [usize; 3],
    /// Whether the other records of a batch follow along `y` rather than along `x`.
    pub(crate) vertical: bool,
}

impl Position {
    #[inline(always)]
    pub(crate) const fn new(at: [usize; 3]) -> Self {
        Self { at, vertical: false }
    }

    #[inline(always)]
    pub(crate) const fn nth(self, r: usize) -> [usize; 3] {
        let [x, y, z] = self.at;
        if self.vertical { [x, y + r, z] } else { [x + r, y, z] }
    }
}

/// A kernel parameter, or a pair of one and the rest.
///
/// A thread decodes the words once. For each batch of `R` records it opens slots, lends the body an item
/// for each record, and closes the slots.
///
/// # Safety
///
/// The methods must be called in that order, on the words that the matching `Argument` wrote, with positions
/// inside the launch's domain that no other thread uses.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take this parameter",
    label = "not a kernel parameter",
    note = "write `&T` or `&mut T` for this invocation's record, `View<T>` to read any record, or a value whose type derives `GpuLayout`"
)]
#[allow(clippy::missing_safety_doc)]
#[doc(hidden)]
pub trait Param: 'static {
    const SIGNATURE: Signature;

    type Shared: Copy;
    type Slots<const R: usize>;
    /// What a lane has accumulated so far.
    type Partial: crate::GpuLayout;
    type Item<'a>;

    const NO_PARTIAL: Self::Partial;

    unsafe fn decode(words: &mut Reader) -> Self::Shared;

    unsafe fn open<const R: usize>(shared: &Self::Shared, position: Position) -> Self::Slots<R>;

    unsafe fn lend<'a, const R: usize>(
        shared: &'a Self::Shared,
        slots: &'a mut Self::Slots<R>,
        partial: &'a mut Self::Partial,
        position: Position,
        r: usize,
    ) -> Self::Item<'a>;

    #[inline(always)]
    unsafe fn close<const R: usize>(_: &Self::Shared, _: &Self::Slots<R>, _: Position) {}

    #[inline(always)]
    fn merge(first: Self::Partial, _: Self::Partial) -> Self::Partial {
        first
    }

    /// Stores the total of one group of records.
    #[inline(always)]
    unsafe fn publish(_: &Self::Shared, _: usize, _: Self::Partial) {}
}

/// Naming a parameter through this makes an unsuitable one a single error, at its own type.
#[doc(hidden)]
pub trait Checked {
    type Param: Param;
}

impl<P: Param> Checked for P {
    type Param = P;
}

/// Implements [`Param`] for a parameter that stores nothing back: its item follows from its words and its
/// position.
macro_rules! simple_param {
    (
        [$($generics:tt)*] $type:ty, lent as $item:ty, $signature:expr,
        decode: |$words:ident| -> $shared_type:ty $decode:block
        lend: |$shared:pat_param, $at:pat_param| $lend:expr $(,)?
    ) => {
        impl<$($generics)*> $crate::kernel::param::Param for $type {
            const SIGNATURE: $crate::kernel::signature::Signature = $signature;
            const NO_PARTIAL: () = ();

            type Shared = $shared_type;
            type Slots<const R: usize> = ();
            type Partial = ();
            type Item<'a> = $item;

            #[inline(always)]
            #[allow(unused_unsafe)]
            unsafe fn decode($words: &mut $crate::kernel::words::Reader) -> Self::Shared {
                // SAFETY: the caller's promise.
                unsafe { $decode }
            }

            #[inline(always)]
            unsafe fn open<const R: usize>(_: &Self::Shared, _: $crate::kernel::param::Position) {}

            #[inline(always)]
            #[allow(unused_unsafe)]
            unsafe fn lend<'a, const R: usize>(
                shared: &'a Self::Shared,
                _: &'a mut (),
                _: &'a mut (),
                position: $crate::kernel::param::Position,
                r: usize,
            ) -> Self::Item<'a> {
                let ($shared, $at) = (*shared, position.nth(r));
                // SAFETY: the argument's borrow allows what the item does, and the position is this thread's.
                unsafe { $lend }
            }
        }
    };
}
pub(crate) use simple_param;

simple_param! {
    [] (), lent as (), Signature::EMPTY,
    decode: |_words| -> () {}
    lend: |_, _| {}
}

impl<A: Param, B: Param> Param for (A, B) {
    const SIGNATURE: Signature = A::SIGNATURE.then(B::SIGNATURE);
    const NO_PARTIAL: Self::Partial = (A::NO_PARTIAL, B::NO_PARTIAL);

    type Shared = (A::Shared, B::Shared);
    type Slots<const R: usize> = (A::Slots<R>, B::Slots<R>);
    type Partial = (A::Partial, B::Partial);
    type Item<'a> = (A::Item<'a>, B::Item<'a>);

    #[inline(always)]
    unsafe fn decode(words: &mut Reader) -> Self::Shared {
        // SAFETY: the caller's promise.
        unsafe { (A::decode(words), B::decode(words)) }
    }

    #[inline(always)]
    unsafe fn open<const R: usize>(shared: &Self::Shared, position: Position) -> Self::Slots<R> {
        // SAFETY: the caller's promise.
        unsafe { (A::open(&shared.0, position), B::open(&shared.1, position)) }
    }

    #[inline(always)]
    unsafe fn lend<'a, const R: usize>(
        shared: &'a Self::Shared,
        slots: &'a mut Self::Slots<R>,
        partial: &'a mut Self::Partial,
        position: Position,
        r: usize,
    ) -> Self::Item<'a> {
        // SAFETY: the caller's promise.
        unsafe {
            let first = A::lend::<R>(&shared.0, &mut slots.0, &mut partial.0, position, r);
            (first, B::lend::<R>(&shared.1, &mut slots.1, &mut partial.1, position, r))
        }
    }

    #[inline(always)]
    unsafe fn close<const R: usize>(shared: &Self::Shared, slots: &Self::Slots<R>, position: Position) {
        // SAFETY: the caller's promise.
        unsafe {
            A::close::<R>(&shared.0, &slots.0, position);
            B::close::<R>(&shared.1, &slots.1, position);
        }
    }

    #[inline(always)]
    fn merge(first: Self::Partial, second: Self::Partial) -> Self::Partial {
        (A::merge(first.0, second.0), B::merge(first.1, second.1))
    }

    #[inline(always)]
    unsafe fn publish(shared: &Self::Shared, group: usize, total: Self::Partial) {
        // SAFETY: the caller's promise.
        unsafe {
            A::publish(&shared.0, group, total.0);
            B::publish(&shared.1, group, total.1);
        }
    }
}

pub(crate) type Shared<K> = <<K as Kernel>::Params as Param>::Shared;
pub(crate) type Partial<K> = <<K as Kernel>::Params as Param>::Partial;

/// Runs the body for a batch of `R` records: all the loads, then the bodies, then all the stores.
///
/// # Safety
///
/// As for [`Param`].
#[inline(always)]
pub(crate) unsafe fn invoke<K: Kernel, const R: usize>(
    shared: &Shared<K>,
    partial: &mut Partial<K>,
    position: Position,
) {
    // SAFETY: the caller's promise.
    unsafe {
        let mut slots = K::Params::open::<R>(shared, position);
        gpu_layout_runtime::unrolled!(r in batch R => K::call(K::Params::lend::<R>(shared, &mut slots, partial, position, r)));
        K::Params::close::<R>(shared, &slots, position);
    }
}
