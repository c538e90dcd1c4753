//! A thread that writes each frame while the run goes on.

use crate::{
    formats::{Bookmark, Trajectory},
    simulation::Snapshot,
};
use anyhow::{Result, anyhow};
use gpu_layout::Real;
use std::{
    sync::mpsc::{Sender, SyncSender, channel, sync_channel},
    thread::{self, JoinHandle},
};

enum Request<R: Real> {
    Write(Snapshot<R>),
    Mark(Sender<Bookmark>),
}

type Writer<R> = (SyncSender<Request<R>>, JoinHandle<Result<()>>);

/// It is `None` once the thread has ended.
pub struct Frames<R: Real>(Option<Writer<R>>);

impl<R: Real> Frames<R> {
    pub fn start(mut trajectory: Trajectory) -> Self {
        let (sender, requests) = sync_channel::<Request<R>>(1);
        let serve = move || {
            requests.into_iter().try_for_each(|request| match request {
                Request::Write(frame) => trajectory.write(frame.step, &frame.into_system()),
                Request::Mark(reply) => Ok(reply.send(trajectory.bookmark()?)?),
            })?;
            trajectory.bookmark().map(drop)
        };
        Self(Some((sender, thread::spawn(serve))))
    }

    pub fn write(&mut self, frame: Snapshot<R>) -> Result<()> {
        self.send(Request::Write(frame))
    }

    /// Waits until the frames so far are on the disk.
    pub fn bookmark(&mut self) -> Result<Bookmark> {
        let (reply, answer) = channel();
        self.send(Request::Mark(reply))?;
        answer.recv().map_err(|_| self.failure())
    }

    pub fn close(&mut self) -> Result<()> {
        let Some((sender, thread)) = self.0.take() else { return Ok(()) };
        drop(sender);
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn send(&mut self, request: Request<R>) -> Result<()> {
        if self.0.as_ref().is_some_and(|(sender, _)| sender.send(request).is_ok()) {
            Ok(())
        } else {
            Err(self.failure())
        }
    }

    /// A thread that has stopped has the reason.
    fn failure(&mut self) -> anyhow::Error {
        self.close().err().unwrap_or_else(|| anyhow!("the trajectory has been closed"))
    }
}

impl<R: Real> Drop for Frames<R> {
    /// The error that has ended the run is the one to report.
    fn drop(&mut self) {
        let _ = self.close();
    }
}
