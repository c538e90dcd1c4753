//! Which threads do a device's work. The calling thread is always one of them.

use super::job;
use crate::{Error, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::{
    cell::Cell,
    env, ptr,
    sync::{Arc, LazyLock, atomic::AtomicUsize},
};

const MAX_THREADS: usize = 4096;

thread_local! {
    /// The threads of the device that this thread is working for; null outside [`Threads::enter`].
    static ENTERED: Cell<*const Threads> = const { Cell::new(ptr::null()) };
    /// [`Threads::unanswered`] for `rayon`'s pool. Which pool that is depends on the thread, and never changes.
    static UNANSWERED: Arc<AtomicUsize> = Arc::default();
}

#[derive(Default)]
pub(super) enum Threads {
    /// The `rayon` pool that the caller belongs to, or else the global one.
    #[default]
    Rayon,
    Caller,
    /// The pool has the threads other than the caller.
    Own {
        pool: ThreadPool,
        unanswered: Arc<AtomicUsize>,
    },
}

impl Threads {
    pub fn new(count: usize) -> Result<Self> {
        match count {
            1 => Ok(Self::Caller),
            2..=MAX_THREADS => ThreadPoolBuilder::new()
                .num_threads(count - 1)
                .build()
                .map(|pool| Self::Own { pool, unanswered: Arc::default() })
                .map_err(|error| Error::Invalid(format!("cannot start {count} threads: {error}"))),
            _ => Err(Error::Invalid(format!("a CPU device takes 1 to {MAX_THREADS} threads, not {count}"))),
        }
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Rayon => rayon::current_num_threads(),
            Self::Caller => 1,
            Self::Own { pool, .. } => pool.current_num_threads() + 1,
        }
    }

    /// Runs `work` on this thread, where [`share`] then finds these threads.
    pub fn enter<R>(&self, work: impl FnOnce() -> R) -> R {
        struct Restore(*const Threads);
        impl Drop for Restore {
            fn drop(&mut self) {
                ENTERED.set(self.0);
            }
        }
        let _restore = Restore(ENTERED.replace(self));
        work()
    }

    /// Hands `work` to a worker, and does not wait for it.
    pub fn spawn(&self, work: impl FnOnce() + Send + 'static) {
        match self {
            Self::Rayon => rayon::spawn(work),
            Self::Caller => unreachable!("a single thread shares nothing"),
            Self::Own { pool, .. } => pool.spawn(work),
        }
    }

    /// Counts the invitations to a job that are queued in the pool.
    pub fn unanswered(&self) -> Arc<AtomicUsize> {
        match self {
            Self::Own { unanswered, .. } => unanswered.clone(),
            _ => UNANSWERED.try_with(Arc::clone).unwrap_or_default(),
        }
    }
}

/// The bytes of a thread's stack that a kernel may use. Overrunning the stack would end the process.
pub(super) fn stack_for_kernels() -> usize {
    /// What `std` gives a new thread, and what is left for the frames around a kernel.
    const DEFAULT: usize = 2 << 20;
    const AROUND: usize = 64 << 10;
    static WHOLE: LazyLock<usize> = LazyLock::new(|| {
        env::var("RUST_MIN_STACK").ok().and_then(|bytes| bytes.parse().ok()).unwrap_or(DEFAULT)
    });
    WHOLE.saturating_sub(AROUND)
}

/// Shows `work` the threads of the device that has been entered, or else `rayon`'s.
fn with_entered<R>(work: impl FnOnce(&Threads) -> R) -> R {
    // SAFETY: the pointer is set only while a call of `enter` further up this stack borrows its target.
    work(unsafe { ENTERED.get().as_ref() }.unwrap_or(&Threads::Rayon))
}

/// How many threads [`share`] would use.
pub(super) fn at_hand() -> usize {
    with_entered(Threads::count)
}

/// Runs tasks `0..count` on the threads of the device that has been entered, or else on `rayon`'s. The calling thread
/// runs nothing else meanwhile.
pub(crate) fn share(count: usize, task: impl Fn(usize) + Send + Sync) {
    if count <= 1 || at_hand() == 1 {
        (0..count).for_each(task)
    } else {
        with_entered(|threads| job::run(threads, threads.count().min(count), count, &task))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use parking_lot::Mutex;
    use std::{collections::HashSet, panic, sync::Barrier, thread};

    /// Each task waits for one on every other thread, so all must take part.
    fn threads_that_share() -> HashSet<thread::ThreadId> {
        let (seen, all) = (Mutex::new(HashSet::new()), Barrier::new(at_hand()));
        share(at_hand(), |_| {
            all.wait();
            seen.lock().insert(thread::current().id());
        });
        seen.into_inner()
    }

    #[test]
    fn the_caller_is_one_of_as_many_threads_as_were_asked_for() -> Result<()> {
        for count in [1, 2, 16, 40] {
            let seen = Threads::new(count)?.enter(threads_that_share);
            assert!(seen.len() == count && seen.contains(&thread::current().id()), "{count}: {seen:?}");
        }
        let pool = ThreadPoolBuilder::new().num_threads(6).build().unwrap();
        assert_eq!(pool.install(threads_that_share).len(), 6);
        Ok(())
    }

    #[test]
    fn work_shared_from_inside_a_task_stays_on_the_same_threads() -> Result<()> {
        Threads::new(3)?.enter(|| {
            let (ours, all) = (threads_that_share(), Barrier::new(3));
            share(3, |_| {
                all.wait();
                assert_eq!(at_hand(), 3);
                share(100, |_| assert!(ours.contains(&thread::current().id())));
            });
        });
        Ok(())
    }

    #[test]
    fn a_thread_works_for_a_device_no_longer_than_the_work_lasts() {
        assert!(panic::catch_unwind(|| Threads::Caller.enter(|| panic!("half-way"))).is_err());
        assert!(ENTERED.get().is_null());
        Threads::Caller.enter(|| {
            assert_eq!(Threads::Rayon.enter(at_hand), rayon::current_num_threads());
            assert_eq!(at_hand(), 1);
        });
    }
}
