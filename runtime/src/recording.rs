//! Logs the launches and copies of a closure, to replay them as one piece of work.

use crate::{
    Device, Error, Result, Stream,
    backend::Replay,
    buffer::{Access, Allocation, Buffer},
    launch::Launch,
    profile::{
        notes::Records,
        watch::{self, Interest},
    },
    transfer::Transfer,
};
use std::{
    cell::RefCell,
    sync::{Arc, Weak, atomic::Ordering},
};

thread_local! {
    static LOG: RefCell<Option<Log>> = const { RefCell::new(None) };
}

#[derive(Clone)]
pub(crate) enum Step {
    Launch(Box<Launch>),
    /// A transfer, with the containers at its ends, for profiles.
    Copy(Box<(Transfer, [Option<Records>; 2])>),
}

struct Log {
    stream: Stream,
    steps: Vec<Step>,
    needs: Vec<Need>,
    /// Everything allocated while recording. What nobody else holds at the end is the recording's scratch.
    allocated: Vec<Buffer>,
}

/// A buffer that the steps use, as it was when they were logged.
struct Need {
    allocation: Weak<Allocation>,
    generation: u64,
    write: bool,
}

impl Need {
    fn is(&self, buffer: &Buffer) -> bool {
        self.allocation.as_ptr() == Arc::as_ptr(&buffer.0)
    }
}

pub struct Tape {
    stream: Stream,
    replay: Box<dyn Replay>,
    /// A profile has these queued one by one, to time each.
    steps: Vec<Step>,
    needs: Vec<Need>,
    scratch: Vec<Buffer>,
}

impl Tape {
    /// Runs `work`, and logs what it queues.
    pub fn record(device: &Device, work: impl FnOnce() -> Result<()>) -> Result<Self> {
        struct Stop;
        impl Drop for Stop {
            fn drop(&mut self) {
                drop(LOG.take());
            }
        }
        refuse("start another recording")?;
        // A replay may be profiled, so the launches have to describe themselves.
        let (stream, _interest) = (device.stream(), Interest::new());
        LOG.set(Some(Log {
            stream: stream.clone(),
            steps: Vec::new(),
            needs: Vec::new(),
            allocated: Vec::new(),
        }));
        let (_stop, before) = (Stop, stream.steps().load(Ordering::Relaxed));
        stream.run(work)?;
        let Log { steps, mut needs, allocated: mut scratch, .. } =
            LOG.take().expect("only this call stops the log");
        if stream.steps().load(Ordering::Relaxed) - before != steps.len() as u64 {
            return Err(Error::Invalid(
                "another thread used the stream, and a recording holds the work of one thread only".into(),
            ));
        }
        scratch.retain(|buffer| Arc::strong_count(&buffer.0) == 1);
        needs.retain(|need| !scratch.iter().any(|buffer| need.is(buffer)));
        Ok(Self { replay: stream.queue().prepare(steps.clone())?, steps, stream, needs, scratch })
    }

    /// Queues the steps again.
    ///
    /// # Safety
    ///
    /// The caller must hold a borrow for each of `lent`, exclusive if it is for writing.
    pub unsafe fn replay(&mut self, lent: &[Access]) -> Result<()> {
        refuse("replay a recording")?;
        let mut accesses: crate::launch::Accesses =
            self.scratch.iter().map(|buffer| buffer.all(true)).collect();
        for need in &self.needs {
            let current =
                need.allocation.upgrade().map(|allocation| allocation.generation.load(Ordering::Relaxed));
            if current != Some(need.generation) {
                return Err(Error::Invalid(
                    "a container was resized or dropped since it was recorded; record again".into(),
                ));
            }
            let Some(access) =
                lent.iter().find(|access| need.is(access.buffer) && (access.write || !need.write))
            else {
                let how = if need.write {
                    "writes a container that was not passed by `&mut`"
                } else {
                    "reads a container that was not passed"
                };
                return Err(Error::Invalid(format!("the recording {how} to `replay`")));
            };
            accesses.push(access.buffer.all(need.write));
        }
        // SAFETY: every buffer that the steps touch is alive, unchanged in shape, and borrowed or our own.
        Access::order(&self.stream, &accesses, || unsafe {
            if !watch::is_watched() {
                return self.replay.run(self.stream.queue());
            }
            self.steps.iter_mut().try_for_each(|step| match step {
                Step::Launch(launch) => launch.enqueue(&self.stream),
                Step::Copy(copy) => copy.0.enqueue_copy(&self.stream, copy.1),
            })
        })
    }
}

/// Fails while this thread records: what involves the host cannot be replayed.
pub(crate) fn refuse(action: &str) -> Result<()> {
    if LOG.try_with(|log| log.borrow().is_some()) == Ok(true) {
        return Err(Error::Invalid(format!(
            "a recording cannot {action}; it holds launches and device copies only"
        )));
    }
    Ok(())
}

pub(crate) fn note_allocation(buffer: &Buffer) {
    with_log(|log| log.allocated.push(Buffer(buffer.0.clone())));
}

/// Fails if this thread is recording another stream.
pub(crate) fn admit(stream: &Stream) -> Result<()> {
    if with_log(|log| log.stream != *stream) == Some(true) {
        return Err(Error::Invalid("a recording holds the work of one stream only".into()));
    }
    Ok(())
}

pub(crate) fn log(stream: &Stream, accesses: &[Access], step: impl FnOnce() -> Step) {
    stream.steps().fetch_add(1, Ordering::Relaxed);
    with_log(|log| {
        log.steps.push(step());
        for &Access { buffer, write, .. } in accesses {
            match log.needs.iter_mut().find(|need| need.is(buffer)) {
                Some(need) => need.write |= write,
                None => log.needs.push(Need {
                    allocation: Arc::downgrade(&buffer.0),
                    generation: buffer.0.generation.load(Ordering::Relaxed),
                    write,
                }),
            }
        }
    });
}

fn with_log<R>(action: impl FnOnce(&mut Log) -> R) -> Option<R> {
    LOG.try_with(|log| log.borrow_mut().as_mut().map(action)).ok().flatten()
}
