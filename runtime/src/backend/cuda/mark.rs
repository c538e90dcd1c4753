//! CUDA events.

use super::{
    context::Context,
    driver::{Handle, call, ready},
    sys,
};
use crate::{
    Result,
    backend::{Mark, same_kind},
};
use std::{ptr, time::Duration};

pub(super) struct CudaMark {
    context: &'static Context,
    pub event: Handle<sys::CUevent>,
}

impl CudaMark {
    /// Marks the present end of `stream`, which belongs to `context`.
    pub fn new(context: &'static Context, stream: Handle<sys::CUstream>, timed: bool) -> Result<Self> {
        let _bound = context.bind()?;
        let flags = if timed { sys::CU_EVENT_DEFAULT } else { sys::CU_EVENT_DISABLE_TIMING };
        let mut event = ptr::null_mut();
        // SAFETY: the context is bound.
        unsafe { call!(cuEventCreate(&mut event, flags))? };
        let mark = Self { context, event: Handle(event) };
        // SAFETY: both handles are live, and of one context.
        unsafe { call!(cuEventRecord(event, stream.0))? };
        Ok(mark)
    }
}

impl Mark for CudaMark {
    fn is_done(&self) -> Result<bool> {
        let _bound = self.context.bind()?;
        // SAFETY: the event lives as long as `self`.
        ready(unsafe { call!(cuEventQuery(self.event.0)) })
    }

    fn wait(&self) -> Result<()> {
        let _bound = self.context.bind()?;
        // SAFETY: the event lives as long as `self`.
        unsafe { call!(cuEventSynchronize(self.event.0)) }
    }

    fn since(&self, earlier: &dyn Mark) -> Result<Duration> {
        let (earlier, mut milliseconds) = (same_kind::<Self>(earlier)?, 0.0);
        let _bound = self.context.bind()?;
        // SAFETY: both events are live.
        unsafe { call!(cuEventElapsedTime(&mut milliseconds, earlier.event.0, self.event.0))? };
        Ok(Duration::from_secs_f64(f64::from(milliseconds.max(0.0)) / 1e3))
    }
}

impl Drop for CudaMark {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again. The driver keeps a pending event until it is reached.
        let _ = self.context.bind().and_then(|_bound| unsafe { call!(cuEventDestroy_v2(self.event.0)) });
    }
}
