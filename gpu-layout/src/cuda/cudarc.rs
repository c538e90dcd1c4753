//! The streams, buffers and parameters of `cudarc`.

use super::{
    ForeignBuffer, ForeignStream, RawView, borrow::private::Memory, borrow_raw, stream::private::Handle,
};
use crate::{Device, Error, GpuLayout, GpuSlice, GpuSliceMut, Result};
use cudarc::driver::{CudaSlice, CudaStream, DevicePtr, DevicePtrMut, DeviceRepr};
use std::{ffi::c_void, sync::Arc};

// SAFETY: it is plain words, laid out as in C.
unsafe impl<T> DeviceRepr for RawView<T> {}

impl ForeignStream for Arc<CudaStream> {}

impl Handle for Arc<CudaStream> {
    /// The handle of a default stream does not tell its context, so this asks `cudarc`.
    fn raw(&self, device: &Device) -> Result<*mut c_void> {
        let context = self.context();
        if !context.is_primary() || device.ordinal() != Some(context.ordinal()) {
            return Err(Error::DifferentDevices(format!(
                "the stream is not of the primary context of {device}"
            )));
        }
        Ok(self.cu_stream().cast())
    }
}

impl<T: GpuLayout> ForeignBuffer<T> for CudaSlice<T> {}

impl<T: GpuLayout> Memory<T> for CudaSlice<T> {
    fn read<R>(&self, device: &Device, work: impl FnOnce(GpuSlice<T>) -> Result<R>) -> Result<R> {
        let (raw, (address, _noted_on_drop)) = (self.stream().raw(device)?, self.device_ptr(self.stream()));
        // SAFETY: to `cudarc`, our work is a read on the buffer's own stream, which is also where it is freed.
        unsafe { borrow_raw(device, raw, address, self.len(), |records| work(records.as_slice())) }
    }

    fn write<R>(&mut self, device: &Device, work: impl FnOnce(GpuSliceMut<T>) -> Result<R>) -> Result<R> {
        let (stream, len) = (self.stream().clone(), self.len());
        let (raw, (address, _noted_on_drop)) = (stream.raw(device)?, self.device_ptr_mut(&stream));
        // SAFETY: as in `read`, for a write.
        unsafe { borrow_raw(device, raw, address, len, work) }
    }
}
