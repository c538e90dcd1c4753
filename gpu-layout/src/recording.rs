//! A sequence of launches, recorded once and replayed as one piece of work.

use crate::{
    Coordinates, Device, GpuArray, GpuLayout, GpuVec, Layout, Result, Total, ZeroCopy, team::GridBarrier,
};
use gpu_layout_runtime::{buffer::Buffer, launch::Accesses, recording::Tape};
use std::fmt;

/// Launches and device copies that can be replayed at little cost to the host: on a GPU, as a CUDA graph.
///
/// A replay repeats the work with the same containers and the same plain values. It needs those containers
/// lent to it again, and fails if one is missing, or has been resized or dropped.
///
/// ```
/// use gpu_layout::{Recording, prelude::*};
///
/// #[kernel]
/// fn double(x: &mut u32) {
///     *x *= 2;
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let device = Device::cpu();
/// let mut values: GpuVec<u32> = GpuVec::filled(&device, 1, 1)?;
/// let mut twice = Recording::new(&device, || double(&mut values).and_then(|()| double(&mut values)))?;
/// twice.replay(&mut values)?;
/// assert_eq!(values.to_vec()?, [16]);
/// values.push(1)?;
/// assert!(twice.replay(&mut values).is_err());
/// # Ok(()) }
/// ```
#[doc(alias("graph", "cudaGraph_t"))]
pub struct Recording(Tape);

impl Recording {
    /// Runs `work` once, and records what it queues on the device's stream. Uploads, downloads, waits,
    /// and work from other threads are errors inside it.
    ///
    /// Containers that it makes and drops become the recording's own scratch space.
    pub fn new(device: &Device, work: impl FnOnce() -> Result<()>) -> Result<Self> {
        Tape::record(device, work).map(Self)
    }

    /// Queues the work again, on the stream that it was recorded on. Lend by `&mut` what it writes, and
    /// several containers as a tuple.
    pub fn replay(&mut self, containers: impl Lend) -> Result<()> {
        let (mut containers, mut loan) = (containers, Loan(Accesses::new()));
        containers.lend(&mut loan);
        // SAFETY: the loan holds a borrow behind each access, exclusive where it is for writing.
        unsafe { self.0.replay(&loan.0) }
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Recording")
    }
}

/// The containers lent to one replay.
///
/// [`Lend`] has an example.
pub struct Loan<'a>(Accesses<'a>);

impl<'a> Loan<'a> {
    pub(crate) fn add(&mut self, buffer: &'a Buffer, write: bool) {
        self.0.push(buffer.all(write));
    }
}

impl fmt::Debug for Loan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Loan of {} containers", self.0.len())
    }
}

/// Containers that can be lent to [`Recording::replay`]. Implement it for a struct of them by lending each.
///
/// ```
/// use gpu_layout::{Lend, Loan, Recording, prelude::*};
///
/// struct State { old: GpuVec<u32>, new: GpuVec<u32> }
///
/// impl Lend for State {
///     fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) {
///         self.old.lend(loan);
///         self.new.lend(loan);
///     }
/// }
///
/// let device = Device::cpu();
/// let mut state = State { old: GpuVec::filled(&device, 1, 0)?, new: GpuVec::filled(&device, 1, 1)? };
/// let mut keep = Recording::new(&device, || state.old.as_mut_slice().copy_from(&state.new))?;
/// state.new.fill(2)?;
/// keep.replay(&mut state)?;
/// assert_eq!(state.old.get(0)?, 2);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
pub trait Lend {
    /// Adds the containers to the loan.
    fn lend<'a>(&'a mut self, loan: &mut Loan<'a>);
}

macro_rules! lend {
    ($([$($generics:tt)*] $type:ty, $write:literal, |$this:ident| $records:expr;)*) => {$(
        impl<T: GpuLayout, $($generics)*> Lend for $type {
            fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) {
                let $this = &*self;
                loan.add($records.as_slice().span.buffer, $write);
            }
        }
    )*};
}

lend! {
    [L: Layout] GpuVec<T, L>, true, |vector| vector;
    [L: Layout] &GpuVec<T, L>, false, |vector| vector;
    [I: Coordinates] GpuArray<T, I>, true, |array| array;
    [I: Coordinates] &GpuArray<T, I>, false, |array| array;
    [Op] Total<T, Op>, true, |total| total.groups;
    [] ZeroCopy<T>, true, |buffer| buffer.0;
}

impl Lend for GridBarrier {
    fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) {
        self.memory.lend(loan);
    }
}

impl<C: Lend + ?Sized> Lend for &mut C {
    fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) {
        (**self).lend(loan);
    }
}

macro_rules! tuples {
    ($(($($name:ident $index:tt)*))*) => {$(
        impl<$($name: Lend),*> Lend for ($($name,)*) {
            fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) {
                $(self.$index.lend(loan);)*
            }
        }
    )*};
}

crate::for_tuples!(tuples);
