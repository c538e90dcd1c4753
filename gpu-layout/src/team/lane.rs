//! What differs from lane to lane, and so can only be seen inside a phase.

use crate::{
    AtomicView, Coordinates, GpuLayout,
    kernel::{
        param::simple_param,
        signature::{NEEDS_PHASES, Signature},
        words::WINDOW_WORDS,
    },
    view::Window,
};
use core::{fmt, marker::PhantomData, ops::Index};

/// The thread that a phase's closure is running as. It cannot leave the closure.
#[derive(Clone, Copy, Debug)]
pub struct Lane<'p> {
    index: usize,
    phase: PhantomData<fn(&'p ()) -> &'p ()>,
}

impl Lane<'_> {
    #[inline(always)]
    pub(super) const fn new(index: usize) -> Self {
        Self { index, phase: PhantomData }
    }

    /// The running thread, at the start of code whose branches differ from lane to lane.
    #[cfg(gpu_build)]
    #[inline(always)]
    pub(super) fn enter() -> Self {
        gpu_layout_runtime::target::gpu::stop_threading();
        Self::new(gpu_layout_runtime::target::gpu::thread()[0])
    }

    /// Its number within the team.
    #[inline(always)]
    #[doc(alias = "threadIdx")]
    pub const fn index(self) -> usize {
        self.index
    }
}

/// A value that each lane keeps between phases: on a GPU, in registers. A lane reads its own as `values[lane]`.
#[derive(Clone)]
pub struct PerLane<T>(#[cfg(gpu_build)] pub(super) T, #[cfg(not(gpu_build))] pub(super) Vec<T>);

impl<T> Index<Lane<'_>> for PerLane<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, _lane: Lane) -> &T {
        #[cfg(gpu_build)]
        return &self.0;
        #[cfg(not(gpu_build))]
        &self.0[_lane.index]
    }
}

impl<T> fmt::Debug for PerLane<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PerLane")
    }
}

/// A parameter that only a phase may use, because its operations give each lane another result.
///
/// Without it one block could return early and leave the rest at a barrier, so this does not compile:
///
/// ```compile_fail,E0080
/// use gpu_layout::{prelude::*, team::*};
///
/// #[kernel]
/// fn the_first_block_returns(grid: Grid, tickets: AtomicView<u32>) {
///     if tickets.fetch_add(0, 1) != 0 {
///         grid.barrier();
///     }
/// }
/// ```
#[derive(Clone, Copy)]
pub struct InPhase<P>(P);

impl<P: Copy> InPhase<P> {
    /// The parameter itself.
    #[inline(always)]
    pub const fn get(&self, _: Lane) -> P {
        self.0
    }
}

impl<P> fmt::Debug for InPhase<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("InPhase")
    }
}

simple_param! {
    [T: GpuLayout, I: Coordinates] fn(InPhase<AtomicView<T, I>>), lent as InPhase<AtomicView<'a, T, I>>,
    Signature::new::<T>("phase atomics", WINDOW_WORDS, NEEDS_PHASES),
    decode: |words| -> Window { words.window::<I>() }
    lend: |window, _| InPhase(AtomicView::new(window))
}
