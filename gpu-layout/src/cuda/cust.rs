//! The streams, buffers and parameters of `cust`.

use super::{
    ForeignBuffer, ForeignStream, RawView, borrow::private::Memory, borrow_raw, stream::private::Handle,
};
use crate::{Device, GpuLayout, GpuSlice, GpuSliceMut, Result};
use cust::{
    memory::{DeviceBuffer, DeviceCopy},
    stream::Stream,
};
use gpu_layout_runtime::foreign;
use std::{
    ffi::c_void,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    ptr,
    sync::Arc,
};

// SAFETY: it is plain words, and its address is the device's.
unsafe impl<T> DeviceCopy for RawView<T> {}

impl ForeignStream for Arc<Stream> {}

impl Handle for Arc<Stream> {
    fn raw(&self, _: &Device) -> Result<*mut c_void> {
        Ok(self.as_inner().cast())
    }
}

/// `work` may write only if the buffer is borrowed exclusively.
unsafe fn visit<T: GpuLayout + DeviceCopy, R>(
    device: &Device,
    buffer: &DeviceBuffer<T>,
    work: impl FnOnce(GpuSliceMut<T>) -> Result<R>,
) -> Result<R> {
    let (default, address) = (ptr::null_mut(), buffer.as_device_ptr().as_raw());
    // SAFETY: the safe calls of `cust` use the default stream. They may also free the buffer on any other, so
    // the borrow lasts until our work is done, even after a panic.
    unsafe {
        let outcome =
            catch_unwind(AssertUnwindSafe(|| borrow_raw(device, default, address, buffer.len(), work)));
        let waited = foreign::order_only(device, default).and_then(|stream| stream.synchronize());
        let result = outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
        waited.map(|()| result)
    }
}

// Not for `DeviceSlice`, which is `Copy` and has no lifetime, so that a borrow of it proves nothing.
impl<T: GpuLayout + DeviceCopy> ForeignBuffer<T> for DeviceBuffer<T> {}

impl<T: GpuLayout + DeviceCopy> Memory<T> for DeviceBuffer<T> {
    fn read<R>(&self, device: &Device, work: impl FnOnce(GpuSlice<T>) -> Result<R>) -> Result<R> {
        // SAFETY: `work` only reads.
        unsafe { visit(device, self, |records| work(records.as_slice())) }
    }

    fn write<R>(&mut self, device: &Device, work: impl FnOnce(GpuSliceMut<T>) -> Result<R>) -> Result<R> {
        // SAFETY: the buffer is borrowed exclusively.
        unsafe { visit(device, self, work) }
    }
}
