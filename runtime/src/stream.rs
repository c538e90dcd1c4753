//! Queues of work that run in order.

use crate::{
    Device, Error, Event, KernelPanic, Result,
    backend::{Backend, Mark, Place, Queue},
    profile, recording,
};
use parking_lot::Mutex;
use std::{
    cell::RefCell,
    collections::HashSet,
    fmt,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
};

/// The search for upstream queues that have finished gives up after this many that are still busy.
const BUSY_QUEUES_TO_ASK: usize = 8;

thread_local! {
    /// The streams of the `Stream::run` calls that this thread is inside, outermost first.
    static ENTERED: RefCell<Vec<Stream>> = const { RefCell::new(Vec::new()) };
}

/// A queue of launches and copies that run in order, beside those of other streams.
///
/// Containers remember which streams use which of their ranges, so work that conflicts is ordered for you,
/// and work that does not may overlap. On the CPU, work is done by the time that its call returns.
///
/// ```
/// use gpu_layout::{Stream, prelude::*};
///
/// let device = Device::best()?;
/// let mut numbers: GpuVec<u32> = GpuVec::filled(&device, 3, 0)?;
/// let side = Stream::new(&device)?;
/// side.run(|| numbers.fill(7))?; // The fill is queued on `side`.
/// assert_eq!(numbers.to_vec()?, [7; 3]); // The download is on the device's own stream, and waits for the fill.
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias = "cudaStream_t")]
pub struct Stream(Arc<Shared>);

struct Shared {
    /// Never reused, unlike the driver's handles.
    id: u64,
    place: Place,
    backend: Arc<dyn Backend>,
    watched: Arc<WatchedQueue>,
    /// Counts the launches and copies queued, by any thread.
    steps: AtomicU64,
    /// Queues whose results this one has used since it was last waited for. Their panics are its concern.
    /// They are oldest first, and those that can no longer have a panic are left out as others are added.
    upstream: Mutex<Vec<Arc<WatchedQueue>>>,
}

/// The part of a stream that those downstream of it hold on to.
struct WatchedQueue {
    queue: Box<dyn Queue>,
    /// A panic that another stream came upon first. This one still has to report it.
    unreported: Mutex<Option<KernelPanic>>,
    /// The end of all its work, once the stream has been dropped.
    end: OnceLock<Arc<dyn Mark>>,
}

impl Drop for Shared {
    fn drop(&mut self) {
        // Without a mark, those downstream go on watching the queue until they are waited for.
        if Arc::strong_count(&self.watched) > 1
            && let Ok(end) = self.watched.queue.mark(false)
        {
            self.watched.end.get_or_init(|| end);
        }
    }
}

/// Removes the queues whose streams have been dropped, and whose work has ended without a panic.
fn forget_finished(upstream: &mut Vec<Arc<WatchedQueue>>) {
    let mut busy = 0;
    upstream.retain(|watched| {
        let Some(end) = watched.end.get().filter(|_| busy < BUSY_QUEUES_TO_ASK) else { return true };
        let is_done = end.is_done() == Ok(true);
        busy += usize::from(!is_done);
        !is_done || watched.queue.has_panic()
    });
}

impl Stream {
    /// Makes a new stream on a device.
    pub fn new(device: &Device) -> Result<Self> {
        Self::open(device.backend().clone())
    }

    pub(crate) fn open(backend: Arc<dyn Backend>) -> Result<Self> {
        Ok(Self::with_queue(backend.clone(), backend.queue()?)).inspect(profile::environment::note_stream)
    }

    pub(crate) fn with_queue(backend: Arc<dyn Backend>, queue: Box<dyn Queue>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let watched = Arc::new(WatchedQueue { queue, unreported: Mutex::new(None), end: OnceLock::new() });
        let (place, steps, upstream) = (backend.place(), AtomicU64::new(0), Mutex::default());
        Self(Arc::new(Shared { id, place, backend, watched, steps, upstream }))
    }

    /// Calls `work`. Whatever it launches, copies or allocates on this device, from this thread, goes to
    /// this stream.
    ///
    /// If `work` itself calls `rayon` from a thread of a pool, `rayon` may run other jobs on this thread while it
    /// waits, and their work goes to this stream too.
    pub fn run<R>(&self, work: impl FnOnce() -> R) -> R {
        struct Leave;
        impl Drop for Leave {
            fn drop(&mut self) {
                drop(ENTERED.with_borrow_mut(Vec::pop));
            }
        }
        ENTERED.with_borrow_mut(|entered| entered.push(self.clone()));
        let _leave = Leave;
        work()
    }

    /// Waits until everything queued so far is done.
    ///
    /// # Errors
    ///
    /// [`Error::Panic`] if a kernel panicked on this stream, or on one whose results this one used.
    pub fn synchronize(&self) -> Result<()> {
        recording::refuse("wait for the device")?;
        self.queue().wait()?;
        let upstream = std::mem::take(&mut *self.0.upstream.lock());
        let mut first = None;
        for watched in upstream {
            let mut unreported = watched.unreported.lock();
            if let Some(panic) = watched.queue.take_panic()? {
                first.get_or_insert_with(|| panic.clone());
                unreported.get_or_insert(panic);
            }
        }
        let mut unreported = self.0.watched.unreported.lock();
        let own = self.queue().take_panic()?;
        first.or(unreported.take()).or(own).map_or(Ok(()), |panic| Err(Error::Panic(panic)))
    }

    /// Returns an [`Event`] that marks the end of the work queued so far. The host does not wait.
    pub fn record(&self) -> Result<Event> {
        Ok(Event(self.queue().mark(true)?))
    }

    /// Makes later work on this stream wait for an event. The host does not wait.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        self.queue().wait_for(&*event.0)
    }

    /// Makes later work on this stream wait for all that is queued on another so far.
    pub fn follow(&self, other: &Self) -> Result<()> {
        if self == other { Ok(()) } else { self.queue().wait_for(&*other.queue().mark(false)?) }
    }

    /// Returns a handle to the device, whose own stream is this one.
    pub fn device(&self) -> Device {
        self.clone().into()
    }

    pub(crate) fn inherit_panics(&self, other: &Self) {
        if !self.queue().can_panic() || !other.queue().can_panic() {
            return;
        }
        let inherited = other.0.upstream.lock().clone();
        let mut upstream = self.0.upstream.lock();
        let mut known = HashSet::<_>::from_iter(upstream.iter().map(Arc::as_ptr));
        let inherited = inherited.into_iter().chain([other.0.watched.clone()]);
        upstream.extend(inherited.filter(|watched| known.insert(Arc::as_ptr(watched))));
        forget_finished(&mut upstream);
    }

    pub(crate) fn or_current(&self) -> Self {
        let innermost = |entered: &RefCell<Vec<Self>>| {
            entered.borrow().iter().rev().find(|stream| stream.place() == self.place()).cloned()
        };
        ENTERED.try_with(innermost).ok().flatten().unwrap_or_else(|| self.clone())
    }

    pub(crate) fn steps(&self) -> &AtomicU64 {
        &self.0.steps
    }

    pub(crate) fn id(&self) -> u64 {
        self.0.id
    }

    pub(crate) fn place(&self) -> Place {
        self.0.place
    }

    pub(crate) fn backend(&self) -> &Arc<dyn Backend> {
        &self.0.backend
    }

    pub(crate) fn queue(&self) -> &dyn Queue {
        &*self.0.watched.queue
    }
}

impl PartialEq for Stream {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for Stream {}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "stream {} on {}", self.id(), self.device())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        buffer::{Access, Buffer},
        device::take_for_test,
        memory::StreamOrdered,
    };
    use std::alloc::Layout;

    #[test]
    fn a_new_stream_for_each_step_watches_only_the_last_few() -> Result<()> {
        let (_turn, device) = take_for_test()?;
        let buffer = Buffer::new(&device, Arc::new(StreamOrdered), Layout::new::<u64>())?;
        for step in 0..3000 {
            let stream = Stream::new(&device)?;
            Access::order(&stream, &[buffer.all(true)], || Ok(()))?;
            // This keeps the host from running ahead of a GPU, and takes no panics.
            stream.record()?.wait()?;
            let watched = stream.0.upstream.lock().len();
            assert!(watched <= 32, "step {step} watches {watched} streams");
        }
        Ok(())
    }
}
