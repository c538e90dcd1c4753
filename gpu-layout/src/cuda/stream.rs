//! Streams that two libraries use.

use crate::{Device, Result, Stream};
use gpu_layout_runtime::foreign;
use std::ffi::c_void;

/// An `Arc` of a `cust::stream::Stream` or of a `cudarc::driver::CudaStream`. Sealed.
pub trait ForeignStream: private::Handle + Send + Sync + 'static {}

pub(super) mod private {
    pub trait Handle {
        /// Returns the stream, which lives as long as `self`. It fails if that is known not to be of `device`.
        fn raw(&self, device: &super::Device) -> super::Result<*mut super::c_void>;
    }
}

/// Wraps another library's stream as a [`Stream`]. Work goes to it inside [`Stream::run`], and from containers on
/// [`Stream::device`].
///
/// # Errors
///
/// If the stream is not of the primary context of `device`, or is the per-thread default stream.
pub fn share_stream(device: &Device, theirs: impl ForeignStream) -> Result<Stream> {
    // SAFETY: the stream lives as long as its handle.
    unsafe { share_raw_stream(device, theirs.raw(device)?, theirs) }
}

/// Wraps a raw `CUstream` or `cudaStream_t` as a [`Stream`]. Null is the default stream.
///
/// # Safety
///
/// The stream must live until `owner` is dropped. Containers keep that until they no longer need the stream.
pub unsafe fn share_raw_stream(
    device: &Device,
    raw: *mut c_void,
    owner: impl Send + Sync + 'static,
) -> Result<Stream> {
    // SAFETY: the caller's promise.
    unsafe { foreign::share_stream(device, raw, Box::new(owner)) }
}

/// Returns the `CUstream` behind a stream on a GPU, for another library to queue work on while the stream lives.
///
/// A stream on the CPU has none.
///
/// ```
/// use gpu_layout::{Device, cuda};
///
/// assert!(cuda::raw_stream(&Device::cpu().stream()).is_none());
/// ```
pub fn raw_stream(stream: &Stream) -> Option<*mut c_void> {
    foreign::raw_stream(stream)
}
