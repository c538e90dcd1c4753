//! Updates at any index, without races.

use super::{Coordinates, Window};
use crate::{
    GpuLayout, Scalar,
    record::{access::place, add::add},
};
use core::{marker::PhantomData, sync::atomic::Ordering};
use gpu_layout_runtime::{
    atomic::{Bitwise, Primitive},
    mapping::Mapping,
    target,
};

/// A number with atomic operations: a 32-bit or 64-bit integer or float. Sealed.
///
/// [`AtomicView`] has an example.
pub trait Atomic: Scalar + Primitive {}

/// An integer with atomic operations. Sealed.
///
/// [`AtomicView`] has an example.
pub trait AtomicInteger: Atomic + Bitwise {}

impl<T: Scalar + Primitive> Atomic for T {}
impl<T: Atomic + Bitwise> AtomicInteger for T {}

/// A kernel parameter through which every invocation may update any number. The caller passes the container
/// by `&mut`; a view of records is split with [`fields`](Self::fields).
///
/// Operations are relaxed unless [`ordered`](Self::ordered) says otherwise, and their scope is the device.
/// An operation that changes a number returns the value before. All panic out of bounds. The order in which
/// invocations arrive varies, so the last bits of a float total do too, and a GPU flushes subnormal `f32`
/// terms to zero. For the same bits on every run, add integers: scale each term, round it, and divide afterwards.
/// Unlike a [`Sum`](crate::Sum), the numbers keep what earlier launches added.
///
/// If an invocation panics, any other that loops on one of these operations ends too. So a spin lock whose holder
/// panics does not hang the launch.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// #[kernel]
/// fn count(bin: &u32, counts: AtomicView<u32>) {
///     counts.fetch_add(*bin as usize, 1);
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let bins: GpuVec<u32> = GpuVec::from_slice(&Device::cpu(), &[2, 0, 2])?;
/// let mut counts: GpuVec<u32> = GpuVec::filled(bins.device(), 3, 0)?;
/// count(&bins, &mut counts)?;
/// assert_eq!(counts.to_vec()?, [1, 0, 2]);
/// # Ok(()) }
/// ```
pub struct AtomicView<'a, T, I = usize> {
    pub(crate) window: Window,
    pub(super) ordering: Ordering,
    pub(super) records: crate::Borrowing<'a, (T, I)>,
}

impl<T, I> AtomicView<'_, T, I> {
    /// The window must hold records of type `T`, in no more dimensions than `I` has, which this processor can reach. All
    /// access to the records must be atomic for the view's lifetime.
    #[inline(always)]
    pub(crate) const unsafe fn new(window: Window) -> Self {
        Self { window, ordering: Ordering::Relaxed, records: PhantomData }
    }
}

impl<T: GpuLayout, I: Coordinates> AtomicView<'_, T, I> {
    /// Returns a view of each field.
    #[inline(always)]
    pub fn fields(&self) -> T::Fields<Self> {
        // SAFETY: this is a view of `T`, and all access through the results is atomic.
        unsafe { T::split(self) }
    }

    /// Adds `record` to the one at `index`. Each of its numbers is added atomically, though not all at one instant.
    ///
    /// The record may be a number, a vector or a struct, of 32-bit and 64-bit integers and floats. From compute
    /// capability 9.0 on, up to four `f32` that are stored [`Whole`](crate::Whole) or as `Aos` take one instruction,
    /// unless they are in a team's tile.
    ///
    /// ```
    /// use gpu_layout::prelude::*;
    ///
    /// #[derive(Clone, Copy, GpuLayout)]
    /// struct Node { momentum: [f32; 3], mass: f32 }
    ///
    /// #[kernel]
    /// fn deposit(share: &Node, cell: &u32, grid: AtomicView<Whole<Node>>) {
    ///     grid.add(*cell as usize, Whole(*share));
    /// }
    ///
    /// # fn main() -> gpu_layout::Result<()> {
    /// let device = Device::cpu();
    /// let shares: GpuVec<Node> = GpuVec::filled(&device, 3, Node { momentum: [1.0; 3], mass: 2.0 })?;
    /// let cells: GpuVec<u32> = GpuVec::filled(&device, 3, 0)?;
    /// let mut grid: GpuVec<_> = GpuVec::filled(&device, 1, Whole(Node { momentum: [0.0; 3], mass: 0.0 }))?;
    /// deposit(&shares, &cells, &mut grid)?;
    /// assert_eq!(grid.get(0)?.mass, 6.0);
    /// # Ok(()) }
    /// ```
    #[inline(always)]
    #[track_caller]
    #[doc(alias = "atomicAdd")]
    pub fn add(&self, index: I, record: T) {
        // SAFETY: `fenced_record` gives the position of a record, which is only accessed atomically.
        self.fenced_record(
            index,
            false,
            true,
            #[inline(always)]
            |(mapping, index)| unsafe { add(&mapping, index, &record, self.window.global) },
        );
    }

    /// A relaxed operation on the record at some index in a mapping, between the fences that give it the view's
    /// ordering.
    #[inline(always)]
    #[track_caller]
    fn fenced_record<R>(
        &self,
        index: I,
        reads: bool,
        writes: bool,
        operation: impl FnOnce((Mapping, usize)) -> R,
    ) -> R {
        self.window.check(index);
        let sequential = self.ordering == Ordering::SeqCst;
        if sequential || (writes && matches!(self.ordering, Ordering::Release | Ordering::AcqRel)) {
            target::fence(sequential);
        }
        let result = operation(self.window.place(index.widen(0)));
        if reads {
            target::leave_if_failed();
        }
        if reads && (sequential || matches!(self.ordering, Ordering::Acquire | Ordering::AcqRel)) {
            target::fence(false);
        }
        result
    }

    /// Returns a copy of the view whose operations have this memory ordering, or the part of it that applies to them.
    #[inline(always)]
    #[must_use]
    pub const fn ordered(self, ordering: Ordering) -> Self {
        Self { ordering, ..self }
    }
}

macro_rules! modifications {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        #[track_caller]
        pub fn $name(&self, index: I, value: T) -> T {
            // SAFETY: `fenced` gives the address of a number that is only accessed atomically.
            self.fenced(index, true, true, |at| unsafe { T::$name(at, value) })
        }
    )*};
}

impl<T: Atomic, I: Coordinates> AtomicView<'_, T, I> {
    /// Returns the number at `index`.
    #[inline(always)]
    #[track_caller]
    pub fn load(&self, index: I) -> T {
        // SAFETY: `fenced` gives the address of a number that is only accessed atomically.
        self.fenced(index, true, false, |at| unsafe { T::load(at) })
    }

    /// Overwrites the number.
    #[inline(always)]
    #[track_caller]
    pub fn store(&self, index: I, value: T) {
        // SAFETY: as in `load`.
        self.fenced(index, false, true, |at| unsafe { T::store(at, value) });
    }

    /// Stores `new` if the number has the bits of `current`. Either way the result holds what it was.
    ///
    /// ```
    /// use gpu_layout::prelude::*;
    ///
    /// #[kernel]
    /// fn claim(won: &mut bool, owner: AtomicView<u32>) {
    ///     *won = owner.compare_exchange(0, 0, 1).is_ok();
    /// }
    ///
    /// # fn main() -> gpu_layout::Result<()> {
    /// let mut won: GpuVec<bool> = GpuVec::filled(&Device::cpu(), 8, false)?;
    /// let mut owner: GpuVec<u32> = GpuVec::filled(won.device(), 1, 0)?;
    /// claim(&mut won, &mut owner)?;
    /// assert_eq!(won.to_vec()?.iter().filter(|&&won| won).count(), 1);
    /// # Ok(()) }
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn compare_exchange(&self, index: I, current: T, new: T) -> Result<T, T> {
        // SAFETY: as in `load`.
        self.fenced(index, true, true, |at| unsafe { T::compare_exchange(at, current, new) })
    }

    /// Waits until the number is `ready`, and returns it. If any invocation panics, this one ends too.
    ///
    /// Invocations do not all run at once, so wait only for one that is known to have started.
    #[inline(always)]
    #[track_caller]
    pub fn wait_until(&self, index: I, ready: impl Fn(T) -> bool) -> T {
        self.fenced(index, true, false, |at| {
            loop {
                // SAFETY: as in `load`.
                let value = unsafe { T::load(at) };
                if ready(value) {
                    return value;
                }
                target::leave_if_failed();
                target::pause();
            }
        })
    }

    modifications! {
        /// Overwrites the number.
        swap;
        /// Adds to the number. Integers wrap.
        fetch_add;
        /// Keeps the smaller value.
        fetch_min;
        /// Keeps the larger value.
        fetch_max;
    }

    /// A relaxed operation on the number's address, with the view's ordering.
    #[inline(always)]
    #[track_caller]
    pub(super) fn fenced<R>(
        &self,
        index: I,
        reads: bool,
        writes: bool,
        operation: impl FnOnce(*mut T) -> R,
    ) -> R {
        self.fenced_record(
            index,
            reads,
            writes,
            #[inline(always)]
            |(mapping, index)| operation(place(&mapping, index)),
        )
    }
}

impl<T: AtomicInteger, I: Coordinates> AtomicView<'_, T, I> {
    modifications! {
        /// Clears the bits that `value` lacks.
        fetch_and;
        /// Sets the bits that `value` has.
        fetch_or;
        /// Flips the bits that `value` has.
        fetch_xor;
    }
}
