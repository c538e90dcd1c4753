//! Shares numbered tasks between the calling thread and the workers of a pool.
//!
//! A thread that waits in `rayon`'s `join`, `scope` or `install` runs other jobs of the pool meanwhile. Those may be
//! the user's, which would inherit the caller's stream and recording, and could meet a lock that it holds. So the
//! caller only spawns invitations, works through the tasks itself, and then waits on a lock for the workers that have
//! come. It finishes even if none does.

use super::threads::Threads;
use parking_lot::{Mutex, RwLock};
use std::{
    any::Any,
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
};

/// How many workers a thread invites before each task. Waking one takes microseconds, so they wake each other.
const FAN_OUT: usize = 4;

/// Invitations pile up in a pool that is busy with other work, so no more are sent while this many wait.
const MAX_UNANSWERED: usize = 1024;

/// The last tasks often end sooner than a sleeping thread would wake, so the caller first yields this many times.
const YIELDS_BEFORE_SLEEP: usize = 64;

/// The tasks of one call. It lives on the caller's stack.
struct Job<'a> {
    threads: &'a Threads,
    task: &'a (dyn Fn(usize) + Sync),
    /// One for each thread that may take part. Each starts on its own, so that they seldom touch the same pages.
    runs: Vec<Run>,
    /// How many threads have been asked to take part, counting the caller.
    invited: AtomicUsize,
    unanswered: Arc<AtomicUsize>,
    /// The first panic on a worker.
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

/// Consecutive tasks that no thread has taken yet. The alignment gives each run its own cache line.
#[repr(align(128))]
struct Run {
    next: AtomicUsize,
    end: usize,
}

/// How workers reach a job, which an invitation may outlive. They hold the lock for reading while they work.
type Door = Arc<RwLock<Option<&'static Job<'static>>>>;

/// Empties a door when dropped, which waits for the workers that are inside.
struct Closing(Door);

/// Runs tasks `0..count` on the calling thread and on up to `width - 1` workers. A task's panic goes on unwinding in
/// the caller, once no worker is left in the job.
pub(super) fn run(threads: &Threads, width: usize, count: usize, task: &(dyn Fn(usize) + Sync)) {
    let start = |run: usize| run * (count / width) + run.min(count % width);
    let job = Job {
        threads,
        task,
        runs: Vec::from_iter((0..width).map(|run| Run { next: start(run).into(), end: start(run + 1) })),
        invited: AtomicUsize::new(1),
        unanswered: threads.unanswered(),
        panic: Mutex::new(None),
    };
    {
        // SAFETY: the reference is kept only in the door, and workers use it only while they hold the door's lock.
        // `closing` takes that lock and removes the reference before this block ends, even by a panic.
        let lent = unsafe { std::mem::transmute::<&Job<'_>, &'static Job<'static>>(&job) };
        let closing = Closing(Arc::new(RwLock::new(Some(lent))));
        job.work(0, &closing.0);
    }
    if let Some(payload) = job.panic.into_inner() {
        panic::resume_unwind(payload);
    }
}

impl Job<'_> {
    /// Takes tasks until none is left, from the run `first` and then from the others.
    fn work(&self, first: usize, door: &Door) {
        let (earlier, later) = self.runs.split_at(first);
        for run in later.iter().chain(earlier) {
            while let Some(index) = take_below(&run.next, run.end) {
                self.invite(door);
                (self.task)(index);
            }
        }
    }

    fn invite(&self, door: &Door) {
        for _ in 0..FAN_OUT {
            if self.unanswered.load(Relaxed) >= MAX_UNANSWERED {
                return;
            }
            let Some(first) = take_below(&self.invited, self.runs.len()) else { return };
            let (door, unanswered) = (door.clone(), self.unanswered.clone());
            unanswered.fetch_add(1, Relaxed);
            self.threads.spawn(move || {
                unanswered.fetch_sub(1, Relaxed);
                help(first, &door);
            });
        }
    }
}

/// A worker's part in a job. One that comes after the job has closed does nothing.
fn help(first: usize, door: &Door) {
    let Some(inside) = door.try_read() else { return };
    let Some(job) = *inside else { return };
    if let Err(payload) =
        panic::catch_unwind(AssertUnwindSafe(|| job.threads.enter(|| job.work(first, door))))
    {
        job.panic.lock().get_or_insert(payload);
    }
}

/// Counts up and returns the old value, unless that has reached `end`.
fn take_below(counter: &AtomicUsize, end: usize) -> Option<usize> {
    counter.fetch_update(Relaxed, Relaxed, |next| (next < end).then(|| next + 1)).ok()
}

impl Drop for Closing {
    fn drop(&mut self) {
        (0..YIELDS_BEFORE_SLEEP).take_while(|_| self.0.is_locked()).for_each(|_| thread::yield_now());
        *self.0.write() = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Result;
    use std::{
        sync::{Barrier, atomic::AtomicBool},
        time::Duration,
    };

    #[test]
    fn every_task_runs_once() -> Result<()> {
        let threads = Threads::new(7)?;
        for count in (7..40).chain([10_000]) {
            let runs = Vec::from_iter((0..count).map(|_| AtomicUsize::new(0)));
            run(&threads, 7, count, &|index| _ = runs[index].fetch_add(1, Relaxed));
            assert!(runs.iter().all(|runs| runs.load(Relaxed) == 1), "of {count}");
        }
        Ok(())
    }

    #[test]
    fn a_panic_on_either_side_waits_for_the_other_and_reaches_the_caller() -> Result<()> {
        let threads = Threads::new(2)?;
        for victim in 0..2 {
            let (both, has_ended) = (Barrier::new(2), AtomicBool::new(false));
            let task = |index| {
                both.wait();
                if index == victim {
                    panic::resume_unwind(Box::new(index));
                }
                thread::sleep(Duration::from_millis(50));
                has_ended.store(true, Relaxed);
            };
            let payload = panic::catch_unwind(AssertUnwindSafe(|| run(&threads, 2, 2, &task))).unwrap_err();
            assert_eq!((payload.downcast_ref(), has_ended.load(Relaxed)), (Some(&victim), true));
        }
        Ok(())
    }

    #[test]
    fn a_busy_pool_neither_holds_up_the_caller_nor_fills_with_invitations() -> Result<()> {
        let (threads, gate, done) = (Threads::new(2)?, Arc::new(Barrier::new(2)), AtomicUsize::new(0));
        let workers_gate = gate.clone();
        threads.spawn(move || (0..2).for_each(|_| _ = workers_gate.wait()));
        gate.wait();
        (0..5000).for_each(|_| run(&threads, 2, 2, &|_| _ = done.fetch_add(1, Relaxed)));
        assert_eq!((done.into_inner(), threads.unanswered().load(Relaxed)), (10_000, MAX_UNANSWERED));
        gate.wait();
        Ok(())
    }
}
