//! Points in a stream, to wait for and to time.

use crate::{Result, backend::Mark};
use std::{fmt, sync::Arc, time::Duration};

/// A point in a stream, made by [`Stream::record`](crate::Stream::record).
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let device = Device::best()?;
/// let start = device.stream().record()?;
/// let _zeros: GpuVec<u32> = GpuVec::filled(&device, 1000, 0)?;
/// let end = device.stream().record()?;
/// println!("the fill took {:?}", end.duration_since(&start)?); // This waits for both events.
/// assert!(start.is_done()? && end.is_done()?);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias = "cudaEvent_t")]
pub struct Event(pub(crate) Arc<dyn Mark>);

impl Event {
    /// Returns whether the stream has got this far. It does not wait.
    pub fn is_done(&self) -> Result<bool> {
        self.0.is_done()
    }

    /// Waits until the stream has got this far. It does not report a kernel's panic: the next wait for the stream does.
    pub fn wait(&self) -> Result<()> {
        self.0.wait()
    }

    /// Waits for both events, and returns the device's time from `earlier` to this one, or zero if this one
    /// came first.
    pub fn duration_since(&self, earlier: &Self) -> Result<Duration> {
        earlier.wait()?;
        self.wait()?;
        self.0.since(&*earlier.0)
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").field("done", &self.is_done()).finish()
    }
}
