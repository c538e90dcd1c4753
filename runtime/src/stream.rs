//! Queues of work that run in order.

use crate::{
    Device, Error, Event, KernelPanic, Result,
    backend::{Backend, Place, Queue},
    recording,
};
use parking_lot::Mutex;
use std::{
    cell::RefCell,
    fmt,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

thread_local! {
    /// The streams of the `Stream::run` calls that this thread is inside, outermost first.
    static ENTERED: RefCell<Vec<Stream>> = const { RefCell::new(Vec::new()) };
}

/// A queue of launches and copies that run in order, beside those of other streams.
///
/// Containers remember which streams use which of their ranges, so work that conflicts is ordered for you,
/// and work that does not may overlap. On the CPU, work is done by the time that its call returns.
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
    upstream: Mutex<Vec<Arc<WatchedQueue>>>,
}

/// The part of a stream that those downstream of it hold on to.
struct WatchedQueue {
    queue: Box<dyn Queue>,
    /// A panic that another stream came upon first. This one still has to report it.
    unreported: Mutex<Option<KernelPanic>>,
}

impl Stream {
    /// A new stream on a device.
    pub fn new(device: &Device) -> Result<Self> {
        Self::open(device.backend().clone())
    }

    pub(crate) fn open(backend: Arc<dyn Backend>) -> Result<Self> {
        Ok(Self::with_queue(backend.clone(), backend.queue()?))
    }

    pub(crate) fn with_queue(backend: Arc<dyn Backend>, queue: Box<dyn Queue>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let watched = Arc::new(WatchedQueue { queue, unreported: Mutex::new(None) });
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

    /// Marks the end of the work queued so far.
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

    /// A handle to the device, whose own stream is this one.
    pub fn device(&self) -> Device {
        self.clone().into()
    }

    pub(crate) fn inherit_panics(&self, other: &Self) {
        if !self.queue().can_panic() || !other.queue().can_panic() {
            return;
        }
        let inherited = other.0.upstream.lock().clone();
        let mut upstream = self.0.upstream.lock();
        for watched in inherited.into_iter().chain([other.0.watched.clone()]) {
            if !upstream.iter().any(|known| Arc::ptr_eq(known, &watched)) {
                upstream.push(watched);
            }
        }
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
