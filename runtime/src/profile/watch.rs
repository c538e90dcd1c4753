//! Puts marks around the work that is queued while a profile is being taken, and hands them to each such profile.

use super::{
    environment, nvtx,
    tally::{Tally, Work},
};
use crate::{Result, Stream, launch::GpuWork};
use parking_lot::Mutex;
use std::{
    cell::{Cell, RefCell},
    marker::PhantomData,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

/// Whether the environment has asked to watch every thread.
static WATCHES_ALL: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// How many profiles and recordings this thread is taking.
    static INTERESTS: Cell<usize> = const { Cell::new(0) };
    /// The profiles that this thread is taking.
    static TALLIES: RefCell<Vec<Arc<Mutex<Tally>>>> = const { RefCell::new(Vec::new()) };
    /// The outermost algorithm that this thread is in, and whether it has yet to queue any work.
    static ALGORITHM: Cell<Option<(&'static str, bool)>> = const { Cell::new(None) };
}

/// Whether launches have to describe their arguments. This is all that they do for profiles while there is none.
#[doc(hidden)]
#[inline]
pub fn is_wanted() -> bool {
    WATCHES_ALL.load(Ordering::Relaxed) || INTERESTS.get() != 0
}

/// Makes [`is_wanted`] true on every thread, from now on.
pub(super) fn watch_all() {
    WATCHES_ALL.store(true, Ordering::Relaxed);
}

/// Makes [`is_wanted`] true on this thread while it lives.
pub(crate) struct Interest(PhantomData<*const ()>);

impl Interest {
    pub fn new() -> Self {
        INTERESTS.set(INTERESTS.get() + 1);
        Self(PhantomData)
    }
}

impl Drop for Interest {
    fn drop(&mut self) {
        INTERESTS.set(INTERESTS.get() - 1);
    }
}

/// Runs `work`, and counts what this thread queues meanwhile.
pub(super) fn count(work: impl FnOnce() -> Result<()>) -> Result<Tally> {
    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            drop(TALLIES.with_borrow_mut(Vec::pop));
        }
    }
    let tally = Arc::new(Mutex::new(Tally::tracing()));
    TALLIES.with_borrow_mut(|tallies| tallies.push(tally.clone()));
    let (_leave, _interest) = (Leave, Interest::new());
    work().map(|()| std::mem::take(&mut *tally.lock()))
}

fn tallies() -> Vec<Arc<Mutex<Tally>>> {
    let own = TALLIES.try_with(|tallies| tallies.borrow().clone()).unwrap_or_default();
    Vec::from_iter(own.into_iter().chain(environment::tally()))
}

/// Whether anything watches this thread's work.
pub(crate) fn is_watched() -> bool {
    is_wanted() && (nvtx::is_on() || !tallies().is_empty())
}

/// Calls `enqueue`, which queues `work` on the stream. `launch` is there if the work is a kernel.
pub(crate) fn queue(
    stream: &Stream,
    work: Work,
    launch: Option<&GpuWork>,
    enqueue: &mut dyn FnMut() -> Result<()>,
) -> Result<()> {
    let (tallies, _range) = (tallies(), nvtx::Range::new(work.name()));
    if tallies.is_empty() {
        return enqueue();
    }
    // This has the driver compile the kernel, which is thereby not timed.
    let resources = launch.map(|launch| stream.backend().resources(launch)).transpose()?.flatten();
    let start = stream.queue().mark(true)?;
    enqueue()?;
    // The work is queued, so the caller must hear of no failure. A device that fails here fails its next wait too.
    let Ok(end) = stream.queue().mark(true) else { return Ok(()) };
    let algorithm = ALGORITHM.replace(ALGORITHM.get().map(|(name, _)| (name, false)));
    for tally in tallies {
        let mut tally = tally.lock();
        if let Some((name, true)) = algorithm {
            *tally.algorithm_calls.entry((name, stream.device().ordinal())).or_default() += 1;
        }
        _ = tally.add(
            (work, algorithm.map(|(name, _)| name)),
            stream,
            resources,
            [start.clone(), end.clone()],
        );
    }
    Ok(())
}

/// Counts all that this thread queues as one call of an algorithm, for as long as the result lives.
///
/// A profile then has one row for the algorithm, with its kernels and transfers as the [parts](super::Row::parts). An
/// algorithm inside another counts as a part of the outer one. Without a profile this does nothing.
///
/// Start a function with `let _call = profile::algorithm("sort");` to count all of it. [`Profile`](super::Profile) has an
/// example.
#[inline]
pub fn algorithm(name: &'static str) -> Algorithm {
    let is_outermost = is_wanted() && ALGORITHM.get().is_none();
    let range = is_outermost.then(|| {
        ALGORITHM.set(Some((name, true)));
        nvtx::Range::new(name)
    });
    Algorithm { range, thread: PhantomData }
}

/// One call of an algorithm, which ends when this is dropped. [`algorithm`] makes it.
#[derive(Debug)]
#[must_use = "the algorithm ends when this is dropped"]
pub struct Algorithm {
    range: Option<nvtx::Range>,
    thread: PhantomData<*const ()>,
}

impl Drop for Algorithm {
    #[inline]
    fn drop(&mut self) {
        if self.range.is_some() {
            ALGORITHM.set(None);
        }
    }
}
