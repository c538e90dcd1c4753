//! Spreads a kernel's tasks over threads, and turns a panic into a value with its location.

use super::threads;
use crate::KernelPanic;
use parking_lot::Mutex;
use std::{
    any::Any,
    cell::{Cell, RefCell},
    ops::Range,
    panic::{self, AssertUnwindSafe},
    ptr,
    sync::{
        Once,
        atomic::{AtomicBool, Ordering},
    },
};

/// More pieces than threads even out the load.
const PIECES_PER_THREAD: usize = 8;

thread_local! {
    /// The failure flag of the launch that this thread is working for; null outside kernels.
    static FAILED: Cell<*const AtomicBool> = const { Cell::new(ptr::null()) };
    /// A caught panic carries no location, so the hook leaves it here.
    static LOCATION: RefCell<(String, u32)> = const { RefCell::new((String::new(), 0)) };
}

type Work<'a> = &'a (dyn Fn(Range<usize>) + Sync);

/// Runs tasks `0..count` in ranges of at least `grain`, and returns the first panic.
pub(crate) fn guarded(count: usize, grain: usize, work: Work) -> Result<(), KernelPanic> {
    install_hook();
    let (failed, first) = (AtomicBool::new(false), Mutex::new(None));
    let run = |range| {
        if failed.load(Ordering::Relaxed) {
            return;
        }
        let outer = FAILED.replace(&failed);
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(range)));
        FAILED.set(outer);
        if let Err(payload) = outcome {
            first.lock().get_or_insert_with(|| describe(payload));
            failed.store(true, Ordering::Release);
        }
    };
    if count <= grain || threads::at_hand() == 1 {
        run(0..count);
    } else {
        let size = count.div_ceil(PIECES_PER_THREAD * threads::at_hand()).next_multiple_of(grain);
        threads::share(count.div_ceil(size), |piece| run(piece * size..count.min((piece + 1) * size)));
    }
    first.into_inner().map_or(Ok(()), Err)
}

/// The same from inside a kernel: a panic goes on unwinding in the caller.
pub fn spread(count: usize, grain: usize, work: Work) {
    if let Err(panic) = guarded(count, grain, work) {
        panic::resume_unwind(Box::new(panic));
    }
}

/// For loops that wait on another thread: gives up if that thread has panicked.
pub fn leave_if_failed() {
    // SAFETY: the pointer is set only while the `guarded` call that owns the flag is running.
    if unsafe { FAILED.get().as_ref() }.is_some_and(|failed| failed.load(Ordering::Acquire)) {
        panic::resume_unwind(Box::new(()));
    }
    std::thread::yield_now();
}

fn describe(payload: Box<dyn Any + Send>) -> KernelPanic {
    payload.downcast_ref::<KernelPanic>().cloned().unwrap_or_else(|| {
        let (file, line) = LOCATION.take();
        let literal = payload.downcast_ref::<&str>().map(|text| text.to_string());
        KernelPanic { file, line, message: literal.or_else(|| payload.downcast_ref::<String>().cloned()) }
    })
}

/// Chains a hook that is silent inside kernels and leaves every other panic to the hook before it.
fn install_hook() {
    static INSTALLED: Once = Once::new();
    // The hook cannot be changed during a panic, as when a destructor launches a kernel.
    if std::thread::panicking() {
        return;
    }
    INSTALLED.call_once(|| {
        let outer = panic::take_hook();
        panic::set_hook(Box::new(move |info| match info.location() {
            Some(at) if cfg!(panic = "unwind") && !FAILED.get().is_null() => {
                LOCATION.set((at.file().into(), at.line()))
            }
            _ => outer(info),
        }));
    });
}
