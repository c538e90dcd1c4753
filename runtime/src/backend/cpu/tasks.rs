//! Spreads a kernel's tasks over threads, and turns a panic into a value with its location.

use super::{hook, threads};
use crate::{KernelPanic, kernel_panic::OutOfBounds};
use parking_lot::Mutex;
use std::{
    any::Any,
    cell::Cell,
    ops::Range,
    panic::{self, AssertUnwindSafe},
    ptr,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering},
    thread,
};

/// More pieces than threads even out the load.
const PIECES_PER_THREAD: usize = 8;

/// How many running launches have had a panic. Reading it is cheaper than finding one's own flag.
static FAILING: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The failure flag of the launch that this thread is working for; null outside kernels.
    static FAILED: Cell<*const AtomicBool> = const { Cell::new(ptr::null()) };
    /// The invocation out of which this thread is unwinding.
    static INVOCATION: Cell<Option<[usize; 3]>> = const { Cell::new(None) };
}

type Work<'a> = &'a (dyn Fn(Range<usize>) + Sync);

/// Runs tasks `0..count` in ranges of at least `grain`, and returns the first panic.
pub(crate) fn guarded(count: usize, grain: usize, work: Work) -> Result<(), KernelPanic> {
    hook::install();
    let (failed, first) = (AtomicBool::new(false), Mutex::new(None));
    let run = |range| {
        if failed.load(Ordering::Relaxed) {
            return;
        }
        let outer = FAILED.replace(&failed);
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(range)));
        FAILED.set(outer);
        if let Err(payload) = outcome {
            let invocation = INVOCATION.take();
            first.lock().get_or_insert_with(|| KernelPanic { invocation, ..describe(payload) });
            if !failed.swap(true, Ordering::Release) {
                FAILING.fetch_add(1, Ordering::Relaxed);
            }
        }
    };
    if count <= grain || threads::at_hand() == 1 {
        run(0..count);
    } else {
        let size = count.div_ceil(PIECES_PER_THREAD * threads::at_hand()).next_multiple_of(grain);
        threads::share(count.div_ceil(size), |piece| run(piece * size..count.min((piece + 1) * size)));
    }
    let Some(panic) = first.into_inner() else { return Ok(()) };
    FAILING.fetch_sub(1, Ordering::Relaxed);
    Err(panic)
}

/// Runs tasks `0..count` in ranges of at least `grain`, from inside a kernel. A panic goes on unwinding in the caller.
pub fn spread(count: usize, grain: usize, work: Work) {
    if let Err(panic) = guarded(count, grain, work) {
        panic::resume_unwind(Box::new(panic));
    }
}

/// Unwinds if another thread of this launch has panicked, so that nothing waits for it for ever.
#[inline(always)]
pub fn leave_if_failed() {
    #[cold]
    fn look() {
        // SAFETY: the pointer is set only while the `guarded` call that owns the flag is running.
        if unsafe { FAILED.get().as_ref() }.is_some_and(|failed| failed.load(Ordering::Acquire))
            && !thread::panicking()
        {
            panic::resume_unwind(Box::new(()));
        }
    }
    if FAILING.load(Ordering::Relaxed) != 0 {
        look();
    }
}

/// Tells the launch which invocation is unwinding.
#[cold]
pub(crate) fn note_failed_invocation(x: usize, y: usize, z: usize) {
    INVOCATION.set(Some([x, y, z]));
}

pub(crate) fn is_in_kernel() -> bool {
    !FAILED.get().is_null()
}

fn describe(payload: Box<dyn Any + Send>) -> KernelPanic {
    payload.downcast_ref::<KernelPanic>().cloned().unwrap_or_else(|| {
        let (file, line) = hook::take_location();
        let bounds = payload.downcast_ref::<OutOfBounds>().copied().map(Box::new);
        let literal =
            payload.downcast_ref::<&str>().copied().or(bounds.is_some().then_some(OutOfBounds::MESSAGE));
        let message = literal.map(String::from).or_else(|| payload.downcast_ref::<String>().cloned());
        KernelPanic { file, line, message, kernel: String::new(), invocation: None, bounds }
    })
}
