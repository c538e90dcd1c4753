//! Our records as the parameters of other code's kernels.

use crate::{
    Error, GpuLayout, GpuSlice, GpuSliceMut, GpuVec, Layout, Result, Scalar, Stream, container::span::Span,
    hash::mix,
};
use gpu_layout_runtime::{buffer::Access, launch::Accesses, mapping::Mapping};
use std::{fmt, marker::PhantomData, mem::MaybeUninit};

/// Records as a kernel in CUDA C++ takes them: the bytes of the view that [`header`](super::header()) declares.
///
/// ```
/// use gpu_layout::{cuda::{self, ByValue}, prelude::*};
///
/// let device = Device::best()?;
/// let pairs: GpuVec<(u8, f32)> = GpuVec::filled(&device, 3, (1, 0.5))?;
/// // The closure would pass `view` and `gravity` to another library's launch.
/// let seen = cuda::lend(&device.stream(), (&pairs, ByValue([0.0, -9.8])), |(view, gravity)| (view.len(), gravity))?;
/// assert_eq!(seen, (3, [0.0, -9.8]));
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[repr(C)]
pub struct RawView<T> {
    base: u64,
    first: u64,
    len: u64,
    lanes: u64,
    tag: u64,
    records: PhantomData<fn() -> T>,
}

impl<T> RawView<T> {
    /// Returns the number of records.
    pub const fn len(&self) -> usize {
        self.len as usize
    }

    /// Returns whether there are no records.
    pub const fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Returns where the storage starts. For a whole vector, the offsets of [`GpuVec::describe`] count from here.
    pub const fn base(&self) -> u64 {
        self.base
    }
}

impl<T> Clone for RawView<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for RawView<T> {}

impl<T> fmt::Debug for RawView<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RawView of {} records of {}", self.len, std::any::type_name::<T>())
    }
}

/// A hash of all that a header takes for granted. Users keep headers, so it must not change.
pub(super) fn tag<T: GpuLayout>(mapping: &Mapping) -> u64 {
    let native = if mapping.native { T::SHAPE.native_hash } else { 0 };
    [native, mapping.shift.into(), mapping.tile_bytes as u64].into_iter().fold(T::SHAPE.packed_hash, mix)
}

/// Passes a plain column as the address of its first number, for a parameter such as `float *`.
///
/// [`lend`] has an example.
#[derive(Clone, Copy, Debug)]
pub struct Pointer<A>(pub A);

/// Passes a copy of an array or a `#[repr(C)]` struct.
///
/// [`RawView`] has an example.
#[derive(Clone, Copy, Debug)]
pub struct ByValue<T>(pub T);

/// What can be passed to another library's kernel. Sealed.
///
/// | argument | [`Raw`](Self::Raw) |
/// |---|---|
/// | a reference to a vector or a slice, or a slice; `&mut` or [`GpuSliceMut`] if the kernel writes | [`RawView`] |
/// | [`Pointer`] around one of those | the address, as `u64` |
/// | a number, or [`ByValue`] around any value | the value |
/// | a tuple of up to 12 arguments, which may be tuples | a tuple |
///
/// [`lend`] and [`RawView`] have examples.
pub trait Argument: private::Pass<Passed = Self::Raw> {
    /// What the kernel receives.
    type Raw;
}

impl<A: private::Pass> Argument for A {
    type Raw = A::Passed;
}

pub(super) mod private {
    use super::*;

    pub trait Pass {
        type Passed;

        fn pass<'a>(self, to: &mut Parameters<'a>) -> Result<Self::Passed>
        where
            Self: 'a;
    }

    pub trait Lent {
        type Record: GpuLayout;

        /// Returns the records, and whether they may be written.
        fn records<'a>(self) -> (Span<'a>, bool)
        where
            Self: 'a;
    }

    #[derive(Default)]
    pub struct Parameters<'a> {
        pub accesses: Accesses<'a>,
        /// Laid out as C lays out a struct, but for the padding at its end.
        pub bytes: Vec<MaybeUninit<u8>>,
    }
}
use private::{Lent, Parameters, Pass};

impl Parameters<'_> {
    fn push<T: Copy>(&mut self, value: T) -> T {
        let start = self.bytes.len().next_multiple_of(align_of::<T>());
        self.bytes.resize(start + size_of::<T>(), MaybeUninit::new(0));
        // SAFETY: the room has just been made.
        unsafe { self.bytes[start..].as_mut_ptr().cast::<T>().write_unaligned(value) };
        value
    }
}

macro_rules! records {
    ($([$($generics:tt)*] $type:ty, $write:literal;)*) => {$(
        impl<T: GpuLayout, $($generics)*> Lent for $type {
            type Record = T;

            fn records<'a>(self) -> (Span<'a>, bool)
            where
                Self: 'a,
            {
                (crate::Records::into_slice(self).span, $write)
            }
        }

        impl<T: GpuLayout, $($generics)*> Pass for $type {
            type Passed = RawView<T>;

            fn pass<'a>(self, to: &mut Parameters<'a>) -> Result<RawView<T>>
            where
                Self: 'a,
            {
                Ok(view(self.records(), to))
            }
        }
    )*};
}

records! {
    [L: Layout] &GpuVec<T, L>, false;
    [L: Layout] &mut GpuVec<T, L>, true;
    [] GpuSlice<'_, T>, false;
    [] &GpuSlice<'_, T>, false;
    [] GpuSliceMut<'_, T>, true;
    [] &GpuSliceMut<'_, T>, false;
    [] &mut GpuSliceMut<'_, T>, true;
}

fn view<'a, T: GpuLayout>((span, write): (Span<'a>, bool), to: &mut Parameters<'a>) -> RawView<T> {
    let mapping = span.window.mapping;
    let [base, first, len, lanes] =
        [mapping.base.expose_provenance(), mapping.first, span.window.region.count(), mapping.lanes]
            .map(|word| word as u64);
    to.accesses.push(span.access(write));
    to.push(RawView { base, first, len, lanes, tag: tag::<T>(&mapping), records: PhantomData })
}

impl<A: Lent<Record: Scalar>> Pass for Pointer<A> {
    type Passed = u64;

    fn pass<'a>(self, to: &mut Parameters<'a>) -> Result<u64>
    where
        Self: 'a,
    {
        let (span, write) = self.0.records();
        let strided =
            || Error::Invalid("only a plain column has a pointer; store the records as `Soa`".into());
        let first = span.window.scalars::<A::Record>().ok_or_else(strided)?;
        to.accesses.push(span.access(write));
        Ok(to.push(first.expose_provenance() as u64))
    }
}

impl<T: Scalar> Pass for T {
    type Passed = T;

    fn pass<'a>(self, to: &mut Parameters<'a>) -> Result<T>
    where
        Self: 'a,
    {
        Ok(to.push(self))
    }
}

impl<T: Copy> Pass for ByValue<T> {
    type Passed = T;

    fn pass<'a>(self, to: &mut Parameters<'a>) -> Result<T>
    where
        Self: 'a,
    {
        Ok(to.push(self.0))
    }
}

macro_rules! tuples {
    ($(($($name:ident $index:tt)*))*) => {$(
        #[allow(unused, clippy::unused_unit)]
        impl<$($name: Pass),*> Pass for ($($name,)*) {
            type Passed = ($($name::Passed,)*);

            fn pass<'a>(self, to: &mut Parameters<'a>) -> Result<Self::Passed>
            where
                Self: 'a,
            {
                Ok(($(self.$index.pass(to)?,)*))
            }
        }
    )*};
}

tuples!(());
crate::for_tuples!(tuples);

/// Lets other code use our records. What `work` queues on `stream` comes after our work that conflicts with it,
/// and before what conflicts later, on any stream. Meanwhile the stream's context is the thread's own. On the CPU,
/// `work` may use the addresses itself.
///
/// The addresses are not for use after that work. It may write only the records that were passed for writing, and
/// only valid values.
///
/// ```
/// use gpu_layout::{cuda::{self, Pointer}, prelude::*};
///
/// let device = Device::cpu();
/// let mut pairs: GpuVec<(u8, f32)> = GpuVec::from_slice(&device, &[(1, 0.5)])?;
/// cuda::lend(&device.stream(), Pointer(pairs.fields_mut().1), |address| {
///     // SAFETY: it is the address of one `f32`, on the CPU.
///     unsafe { *(address as *mut f32) += 2.0 }
/// })?;
/// assert_eq!(pairs.get(0)?, (1, 2.5));
/// # Ok::<(), gpu_layout::Error>(())
/// ```
pub fn lend<A: Argument, R>(stream: &Stream, arguments: A, work: impl FnOnce(A::Raw) -> R) -> Result<R> {
    let mut parameters = Parameters::default();
    let raw = arguments.pass(&mut parameters)?;
    Access::lend(stream, &parameters.accesses, || work(raw))
}
