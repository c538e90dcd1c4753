//! Which threads do a device's work.

use crate::{Error, Result};
use rayon::{ThreadPool, ThreadPoolBuilder, prelude::*};
use std::cell::Cell;

const MAX_THREADS: usize = 4096;

thread_local! {
    /// Whether this thread is doing the work of a device that has no other.
    static IS_ALONE: Cell<bool> = const { Cell::new(false) };
}

#[derive(Default)]
pub(super) enum Threads {
    #[default]
    Global,
    /// Handing each launch to one other thread would only add two wake-ups, and a cold cache.
    Caller,
    Own(ThreadPool),
}

impl Threads {
    pub fn new(count: usize) -> Result<Self> {
        match count {
            1 => Ok(Self::Caller),
            2..=MAX_THREADS => ThreadPoolBuilder::new()
                .num_threads(count)
                .build()
                .map(Self::Own)
                .map_err(|error| Error::Invalid(format!("cannot start {count} threads: {error}"))),
            _ => Err(Error::Invalid(format!("a CPU device takes 1 to {MAX_THREADS} threads, not {count}"))),
        }
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Global => rayon::current_num_threads(),
            Self::Caller => 1,
            Self::Own(pool) => pool.current_num_threads(),
        }
    }

    /// Runs `work` where [`share`] finds these threads. Small work is not worth a hand-over.
    pub fn enter<R: Send>(&self, small: bool, work: impl FnOnce() -> R + Send) -> R {
        struct Restore(bool);
        impl Drop for Restore {
            fn drop(&mut self) {
                IS_ALONE.set(self.0);
            }
        }
        let _restore = Restore(IS_ALONE.replace(matches!(self, Self::Caller)));
        match self {
            Self::Own(pool) if !small => pool.install(work),
            _ => work(),
        }
    }
}

/// How many threads [`share`] would use.
pub(super) fn at_hand() -> usize {
    if IS_ALONE.get() { 1 } else { rayon::current_num_threads() }
}

/// Runs tasks `0..count` on the threads of the device that has been entered, or else on `rayon`'s.
pub(crate) fn share(count: usize, task: impl Fn(usize) + Send + Sync) {
    if count <= 1 || at_hand() == 1 {
        (0..count).for_each(task)
    } else {
        (0..count).into_par_iter().for_each(task)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use parking_lot::Mutex;
    use std::{collections::HashSet, panic, thread};

    fn threads_that_share() -> HashSet<thread::ThreadId> {
        let seen = Mutex::new(HashSet::new());
        share(1000, |_| _ = seen.lock().insert(thread::current().id()));
        seen.into_inner()
    }

    #[test]
    fn one_thread_is_the_callers_and_more_are_not() -> Result<()> {
        let caller = thread::current().id();
        assert_eq!(Threads::new(1)?.enter(false, threads_that_share), HashSet::from([caller]));
        let workers = Threads::new(2)?.enter(false, threads_that_share);
        assert!(workers.len() <= 2 && !workers.contains(&caller));
        Ok(())
    }

    #[test]
    fn a_thread_is_alone_no_longer_than_the_work_lasts() {
        assert!(panic::catch_unwind(|| Threads::Caller.enter(false, || panic!("half-way"))).is_err());
        assert!(!IS_ALONE.get());
        Threads::Caller.enter(false, || {
            assert_eq!(Threads::Global.enter(false, at_hand), rayon::current_num_threads());
            assert_eq!(at_hand(), 1);
        });
    }
}
