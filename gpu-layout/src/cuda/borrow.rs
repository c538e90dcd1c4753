//! Other libraries' buffers as our slices.

use crate::{
    Device, Error, GpuLayout, GpuSlice, GpuSliceMut, Result, container::span::Span, memory::DevicePtr,
    record::shape::Node, view::Window,
};
use gpu_layout_runtime::{
    buffer::Buffer,
    foreign,
    mapping::{Mapping, Region},
};
use std::{alloc::Layout, ffi::c_void, ptr};

/// What a column's start is a multiple of.
const COLUMN_ALIGNMENT: usize = 16;

/// A `DeviceBuffer` of `cust`, or a `CudaSlice` of `cudarc`. Sealed.
pub trait ForeignBuffer<T>: private::Memory<T> {}

pub(super) mod private {
    use super::*;

    /// Each method passes `work` the records through [`borrow_raw`], and orders it as its library needs.
    pub trait Memory<T> {
        fn read<R>(&self, device: &Device, work: impl FnOnce(GpuSlice<T>) -> Result<R>) -> Result<R>;
        fn write<R>(&mut self, device: &Device, work: impl FnOnce(GpuSliceMut<T>) -> Result<R>) -> Result<R>;
    }
}

/// Shows `work` another library's buffer as a slice, without a copy. Numbers are a column, and structs are
/// [`Aos`](crate::Aos). The [module](super#ordering) says how the work is ordered.
pub fn borrow<T: GpuLayout, R>(
    device: &Device,
    buffer: &impl ForeignBuffer<T>,
    work: impl FnOnce(GpuSlice<T>) -> Result<R>,
) -> Result<R> {
    buffer.read(device, work)
}

/// Shows `work` another library's buffer as a slice to write, without a copy. Numbers are a column, and structs are
/// [`Aos`](crate::Aos). The [module](super#ordering) says how the work is ordered.
pub fn borrow_mut<T: GpuLayout, R>(
    device: &Device,
    buffer: &mut impl ForeignBuffer<T>,
    work: impl FnOnce(GpuSliceMut<T>) -> Result<R>,
) -> Result<R> {
    buffer.write(device, work)
}

/// Shows `work` the `len` records at a `CUdeviceptr` as a slice to write, without a copy. What `work` queues comes after
/// what is now in the `CUstream` `stream`, and before what is queued there later. The host does not wait.
///
/// # Safety
///
/// The stream must be live. The records must be valid once its present work is done. Until the work of this call
/// is done too, they must not be freed, and other code may use them only where both merely read.
pub unsafe fn borrow_raw<T: GpuLayout, R>(
    device: &Device,
    stream: *mut c_void,
    address: u64,
    len: usize,
    work: impl FnOnce(GpuSliceMut<T>) -> Result<R>,
) -> Result<R> {
    if T::SHAPE.coded {
        let name = std::any::type_name::<T>();
        return Err(Error::Invalid(format!(
            "a buffer of `{name}` cannot be borrowed, since a kernel cannot take Rust's own bytes for an enum with fields \
             or a converted type; copy the records to a `GpuVec`"
        )));
    }
    let layout = Layout::array::<T>(len).map_err(|_| Error::too_many_bytes(len, size_of::<T>()))?;
    let mut start = DevicePtr::dangling(Layout::new::<(u128, T)>());
    if layout.size() != 0 {
        foreign::expect_reachable(device, address)?;
        let aligned = |start: &DevicePtr<u8>| start.addr().is_multiple_of(layout.align());
        start = DevicePtr::from_raw(ptr::with_exposed_provenance_mut(address as usize))
            .filter(aligned)
            .ok_or_else(|| {
                Error::Invalid(format!("the buffer at {address:#x} is not aligned for its records"))
            })?;
    }
    let mapping = if matches!(T::SHAPE.node, Node::Scalar(..)) && layout.size() != 0 {
        let (base, before) = (start.as_raw(), start.addr() % COLUMN_ALIGNMENT);
        let lanes = (len + COLUMN_ALIGNMENT).next_multiple_of(COLUMN_ALIGNMENT);
        Mapping::columns(base.wrapping_sub(before), lanes).skip(before / size_of::<T>())
    } else {
        Mapping::structs(start.as_raw(), size_of::<T>())
    };
    let window = Window::new(mapping, Region::line(len));
    // SAFETY: the caller's promise. The slice cannot outlive the buffer.
    unsafe {
        let theirs = foreign::order_only(device, stream)?;
        Buffer::borrow(device, &theirs, (start, layout), |buffer| {
            work(GpuSliceMut::new(Span { buffer, window }))
        })?
    }
}
