//! An allocation that knows which streams are using which of its records.

use crate::{
    Device, Error, Result, Stream,
    backend::Mark,
    memory::{DevicePtr, MemoryResource, StreamOrdered},
    profile::notes::Records,
    recording,
};
use parking_lot::Mutex;
use std::{
    alloc::Layout,
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
};

/// A longer list of uses is merged, at the price of some needless waiting.
const MAX_USES: usize = 32;

const EVERYTHING: Range<usize> = 0..usize::MAX;

/// Uninitialised memory that is freed in stream order.
pub struct Buffer(pub(crate) Arc<Allocation>);

pub(crate) struct Allocation {
    pointer: DevicePtr<u8>,
    layout: Layout,
    resource: Arc<dyn MemoryResource>,
    /// Whether the memory is another library's, so that the resource is only for scratch space.
    is_borrowed: bool,
    device: Device,
    /// What a container keeps in it, for profiles.
    records: OnceLock<Records>,
    /// Counts the changes that outdate a recorded launch.
    pub generation: AtomicU64,
    /// Never empty: whatever has touched the memory comes before one of these.
    uses: Mutex<Vec<Use>>,
}

/// Work on one stream that may still be running.
struct Use {
    stream: Stream,
    records: Range<usize>,
    write: bool,
    /// A point after the work. It is made only when another stream needs it, which keeps launches cheap.
    mark: Option<Arc<dyn Mark>>,
    /// The last streams that have waited for `mark`.
    followers: Vec<u64>,
}

/// What a launch or a copy does to a buffer.
#[derive(Clone)]
pub struct Access<'a> {
    pub buffer: &'a Buffer,
    pub records: Range<usize>,
    pub write: bool,
}

impl Buffer {
    pub fn new(device: &Device, resource: Arc<dyn MemoryResource>, layout: Layout) -> Result<Self> {
        if !device.backend().kernels_reach(resource.kind()) {
            return Err(Error::Invalid(format!(
                "{device} cannot reach the host's heap; use `Pinned` memory"
            )));
        }
        let stream = device.stream();
        let pointer = resource.allocate(layout, &stream)?;
        let buffer = Self::around(pointer, layout, resource, false, device, stream);
        recording::note_allocation(&buffer);
        Ok(buffer)
    }

    /// Shows `work` a buffer around another library's memory. What it queues comes after the work now in
    /// `theirs`, and before what is queued there later.
    ///
    /// # Safety
    ///
    /// The memory must be of this device, and last until that work is done.
    pub unsafe fn borrow<R>(
        device: &Device,
        theirs: &Stream,
        (pointer, layout): (DevicePtr<u8>, Layout),
        work: impl FnOnce(&Self) -> R,
    ) -> Result<R> {
        recording::refuse("borrow another library's buffer")?;
        let buffer = Self::around(pointer, layout, Arc::new(StreamOrdered), true, device, theirs.clone());
        let outcome = catch_unwind(AssertUnwindSafe(|| work(&buffer)));
        let ordered = buffer.0.admit(theirs, &buffer.all(true));
        let result = outcome.unwrap_or_else(|panic| resume_unwind(panic));
        ordered.map(|()| result)
    }

    fn around(
        pointer: DevicePtr<u8>,
        layout: Layout,
        resource: Arc<dyn MemoryResource>,
        is_borrowed: bool,
        device: &Device,
        last_used_on: Stream,
    ) -> Self {
        let (uses, generation) =
            (Mutex::new(vec![Use::new(last_used_on, EVERYTHING, true)]), AtomicU64::new(0));
        Self(Arc::new(Allocation {
            pointer,
            layout,
            resource,
            is_borrowed,
            device: device.clone(),
            records: OnceLock::new(),
            generation,
            uses,
        }))
    }

    /// Tells profiles what a container keeps in the buffer. An empty one has no label, since its columns all lie at one place.
    pub fn label(&self, records: Records) {
        if self.bytes() != 0 {
            self.0.records.get_or_init(|| records);
        }
    }

    pub fn records(&self) -> Option<Records> {
        self.0.records.get().copied()
    }

    pub fn base(&self) -> *mut u8 {
        self.0.pointer.as_raw()
    }

    pub fn bytes(&self) -> usize {
        self.0.layout.size()
    }

    pub fn device(&self) -> &Device {
        &self.0.device
    }

    pub fn resource(&self) -> &Arc<dyn MemoryResource> {
        &self.0.resource
    }

    pub fn is_reached_by_host(&self) -> bool {
        self.device().backend().host_reaches(self.resource().kind())
    }

    /// Tells recordings that the lengths which they hold are no longer true.
    pub fn note_resize(&self) {
        self.0.generation.fetch_add(1, Ordering::Relaxed);
    }

    pub fn all(&self, write: bool) -> Access<'_> {
        Access { buffer: self, records: EVERYTHING, write }
    }
}

impl Access<'_> {
    /// Runs `enqueue` so that what it queues on `stream` comes after all conflicting work, and before all
    /// that conflicts later.
    pub(crate) fn order(
        stream: &Stream,
        accesses: &[Self],
        enqueue: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        for access in accesses {
            access.buffer.0.admit(stream, access)?;
        }
        let result = enqueue();
        // Another thread, holding another field, may have marked the stream before the work was in it.
        for access in accesses {
            renew(&mut access.buffer.0.uses.lock(), stream, access);
        }
        result
    }

    /// Runs `enqueue`, in which another library queues work on `stream`, and orders that work against all that conflicts with
    /// it. A recording cannot hold such work.
    pub fn lend<R>(stream: &Stream, accesses: &[Self], enqueue: impl FnOnce() -> R) -> Result<R> {
        let (mut enqueue, mut outcome) = (Some(enqueue), None);
        Self::lend_once(stream, accesses, &mut || outcome = enqueue.take().map(|enqueue| enqueue()))?;
        Ok(outcome.expect("it has run"))
    }

    /// The part of `lend` that is compiled only once.
    fn lend_once(stream: &Stream, accesses: &[Self], enqueue: &mut dyn FnMut()) -> Result<()> {
        recording::refuse("lend records to other code")?;
        let (device, mut panic) = (stream.device(), None);
        for access in accesses {
            device
                .expect_same(access.buffer.device(), format_args!("a stream and the records lent to it"))?;
        }
        Self::order(stream, accesses, || {
            let _context = crate::foreign::enter(stream)?;
            panic = catch_unwind(AssertUnwindSafe(enqueue)).err();
            Ok(())
        })?;
        panic.map_or(Ok(()), |panic| resume_unwind(panic))
    }

    /// Waits until the host may make this access itself, and reports a kernel's panic.
    pub fn wait_on_host(self) -> Result<()> {
        let device = self.buffer.device();
        if !self.buffer.is_reached_by_host() {
            return Err(Error::Invalid(format!(
                "the host cannot reach the memory of {device}; allocate from `Pinned` or `Managed`, or download"
            )));
        }
        let stream = device.stream();
        self.buffer.0.admit(&stream, &self)?;
        stream.synchronize()
    }
}

impl Allocation {
    /// Makes `stream` wait for what conflicts with `access`.
    fn admit(&self, stream: &Stream, access: &Access) -> Result<()> {
        let Range { start, end } = access.records;
        let mut uses = self.uses.lock();
        for other in uses.iter_mut() {
            if (access.write || other.write) && other.records.start < end && start < other.records.end {
                other.precede(stream)?;
            }
        }
        if uses.len() >= MAX_USES {
            merge(&mut uses, stream)?;
        }
        if access.write {
            let covered = |other: &Use| {
                !other.records.is_empty() && start <= other.records.start && other.records.end <= end
            };
            uses.retain(|other| other.is(stream, access) || !covered(other));
        }
        renew(&mut uses, stream, access);
        Ok(())
    }
}

/// Notes that an access lasts until the present end of `stream`.
fn renew(uses: &mut Vec<Use>, stream: &Stream, access: &Access) {
    match uses.iter_mut().find(|other| other.is(stream, access)) {
        Some(same) => same.outdate_mark(),
        None if access.records.is_empty() => {}
        None => uses.push(Use::new(stream.clone(), access.records.clone(), access.write)),
    }
}

/// Shortens the list to one read and one write for each stream, or else to one write by `stream`.
fn merge(uses: &mut Vec<Use>, stream: &Stream) -> Result<()> {
    uses.sort_by_key(|other| (other.stream.id(), other.write));
    uses.dedup_by(|next, kept| {
        let alike = next.stream == kept.stream && next.write == kept.write;
        if alike {
            kept.records = kept.records.start.min(next.records.start)..kept.records.end.max(next.records.end);
            kept.outdate_mark();
        }
        alike
    });
    if uses.len() >= MAX_USES / 2 {
        uses.iter_mut().try_for_each(|other| other.precede(stream))?;
        *uses = vec![Use::new(stream.clone(), EVERYTHING, true)];
    }
    Ok(())
}

impl Use {
    fn new(stream: Stream, records: Range<usize>, write: bool) -> Self {
        Self { stream, records, write, mark: None, followers: Vec::new() }
    }

    fn is(&self, stream: &Stream, access: &Access) -> bool {
        self.stream == *stream && self.write == access.write && self.records == access.records
    }

    fn outdate_mark(&mut self) {
        self.mark = None;
        self.followers.clear();
    }

    fn precede(&mut self, later: &Stream) -> Result<()> {
        if self.stream == *later || self.followers.contains(&later.id()) {
            return Ok(());
        }
        let mark = match self.mark.take() {
            Some(mark) => mark,
            None => self.stream.queue().mark(false)?,
        };
        later.queue().wait_for(&**self.mark.insert(mark))?;
        if self.write {
            later.inherit_panics(&self.stream);
        }
        if self.followers.len() == MAX_USES {
            self.followers.clear();
        }
        self.followers.push(later.id());
        Ok(())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let uses = self.uses.get_mut();
        let Some(last) = uses.pop().filter(|_| !self.is_borrowed) else { return };
        // If the driver cannot order the streams, leaking the block is the safe way out.
        if uses.iter().all(|other| last.stream.follow(&other.stream).is_ok()) {
            // SAFETY: the block came from this resource with this layout, and every use precedes the stream's end.
            unsafe { self.resource.deallocate(self.pointer, self.layout, &last.stream) }
        }
    }
}
