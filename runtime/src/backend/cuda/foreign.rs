//! What other CUDA code brings: its streams, its memory and its kernels.

#![allow(missing_docs, reason = "`gpu_layout::cuda` is the public face")]

use super::{
    command::{Command, MAX_GRID, Sink, Start},
    context::Context,
    driver::{Handle, call, is},
    modules::load_module,
    queue::{Bound, CudaQueue, Target},
    sys,
};
use crate::{Device, Error, Result, Stream};
use std::{
    any::Any,
    ffi::{CString, c_void},
    mem::MaybeUninit,
    ptr,
};

/// The driver's handle of a stream on a GPU.
pub fn raw_stream(stream: &Stream) -> Option<*mut c_void> {
    CudaQueue::of(stream.queue()).map(|queue| queue.target.stream.0.cast())
}

/// Makes a stream's context the thread's own while the result lives.
pub(crate) fn enter(stream: &Stream) -> Result<Option<impl Sized + use<>>> {
    CudaQueue::of(stream.queue()).map(CudaQueue::bound).transpose()
}

/// Where a stream queues its work, with the context bound.
fn bound(stream: &Stream, what: &str) -> Result<Bound> {
    let on_cpu = || Error::NoGpu(format!("{what} needs one, and the device is the CPU"));
    CudaQueue::of(stream.queue()).ok_or_else(on_cpu)?.bound()
}

/// # Safety
///
/// `raw` must be a stream that lives until `owner` is dropped.
pub unsafe fn share_stream(
    device: &Device,
    raw: *mut c_void,
    owner: Box<dyn Any + Send + Sync>,
) -> Result<Stream> {
    // SAFETY: the caller's promise.
    let (context, stream) = unsafe { checked(device, raw)? };
    let queue = CudaQueue::new(context)?.sharing(stream, owner);
    Ok(Stream::with_queue(device.backend().clone(), Box::new(queue)))
}

/// A cheaper stream, which is only for waiting.
///
/// # Safety
///
/// `raw` must be a stream that outlives the result, and no kernel may be launched on that.
pub unsafe fn order_only(device: &Device, raw: *mut c_void) -> Result<Stream> {
    // SAFETY: the caller's promise.
    let (context, stream) = unsafe { checked(device, raw)? };
    Ok(Stream::with_queue(device.backend().clone(), Box::new(CudaQueue::without_status(context, stream))))
}

/// Makes later work on any stream of the same GPU, or on a default one, wait for all that is queued on `ours` so far.
///
/// # Safety
///
/// `raw` must be a stream.
pub unsafe fn make_follow(raw: *mut c_void, ours: &Stream) -> Result<()> {
    let bound = bound(ours, "a CUDA stream")?;
    if raw.cast() == bound.target.stream.0 {
        return Ok(());
    }
    let mark = bound.target.mark(false)?;
    // SAFETY: the caller's promise, and the event is live.
    unsafe { call!(cuStreamWaitEvent(raw.cast(), mark.event.0, 0)) }
}

/// Waits for every stream of a device, those of other libraries included.
pub fn wait_for_all(device: &Device) -> Result<()> {
    let Some(_context) = enter(&device.stream())? else { return Ok(()) };
    // SAFETY: the context is bound.
    unsafe { call!(cuCtxSynchronize()) }
}

/// Whether a wait for this stream would report a panic that has happened already. It does not wait.
pub fn has_panic(stream: &Stream) -> bool {
    stream.queue().has_panic()
}

unsafe fn checked(device: &Device, raw: *mut c_void) -> Result<(&'static Context, Handle<sys::CUstream>)> {
    let bound = bound(&device.stream(), "a CUDA stream")?;
    let (context, mut found) = (bound.target.context, ptr::null_mut());
    if raw.addr() == sys::CU_STREAM_PER_THREAD as usize {
        return Err(Error::Invalid("the per-thread default stream cannot be shared; create a stream".into()));
    }
    // SAFETY: the caller's promise. The default stream is that of the context which has just been bound.
    unsafe { call!(cuStreamGetCtx(raw.cast(), &mut found))? };
    if found != context.handle.0 {
        return Err(Error::DifferentDevices(format!("the stream is not of the primary context of {device}")));
    }
    Ok((context, Handle(raw.cast())))
}

/// Checks that kernels on a GPU can use this address.
pub fn expect_reachable(device: &Device, address: u64) -> Result<()> {
    let (_bound, mut seen) = (bound(&device.stream(), "a CUDA buffer")?, 0_u64);
    // SAFETY: the attribute is an address, and any address may be asked about.
    let asked = unsafe {
        call!(cuPointerGetAttribute(
            (&raw mut seen).cast(),
            sys::CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
            address
        ))
    };
    match asked {
        Ok(()) if seen == address => Ok(()),
        Err(error) if !is(&error, sys::CUDA_ERROR_INVALID_VALUE) => Err(error),
        _ => Err(Error::DifferentDevices(format!("the buffer is not in memory that {device} can reach"))),
    }
}

/// A loaded CUDA module. It is never unloaded, since that would have to wait for its kernels.
#[derive(Clone)]
pub struct Module {
    pub device: Device,
    handle: Handle<sys::CUmodule>,
}

#[derive(Clone)]
pub struct Function {
    pub device: Device,
    handle: Handle<sys::CUfunction>,
}

impl Module {
    /// # Safety
    ///
    /// `image` must be text, or a whole cubin or fat binary.
    pub unsafe fn load(device: &Device, image: &[u8]) -> Result<Self> {
        let _bound = bound(&device.stream(), "a CUDA module")?;
        // Text has to be terminated, and a binary to be aligned.
        let mut copy = vec![0_u64; image.len() / 8 + 1];
        // SAFETY: the copy is longer than the image, and the context is bound.
        let handle = unsafe {
            copy.as_mut_ptr().cast::<u8>().copy_from(image.as_ptr(), image.len());
            Handle(load_module(copy.as_ptr().cast(), "the module", false)?)
        };
        Ok(Self { device: device.clone(), handle })
    }

    pub fn function(&self, name: &str) -> Result<Function> {
        let missing = || Error::Invalid(format!("the module has no kernel {name:?}; is it `extern \"C\"`?"));
        let bound = bound(&self.device.stream(), "a CUDA module")?;
        let (symbol, mut function, mut fixed) =
            (CString::new(name).map_err(|_| missing())?, ptr::null_mut(), 0);
        // SAFETY: the module stays loaded, and each call only writes its first argument.
        unsafe {
            call!(cuModuleGetFunction(&mut function, self.handle.0, symbol.as_ptr()))
                .map_err(|error| if is(&error, sys::CUDA_ERROR_NOT_FOUND) { missing() } else { error })?;
            call!(cuFuncGetAttribute(&mut fixed, sys::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function))?;
            let most = bound.target.context.max_shared_bytes as i32 - fixed;
            call!(cuFuncSetAttribute(function, sys::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, most))?;
        }
        Ok(Function { device: self.device.clone(), handle: Handle(function) })
    }
}

impl Function {
    /// # Safety
    ///
    /// `stream` must be of the function's device, and the kernel must be sound with these parameters.
    pub unsafe fn launch(
        &self,
        stream: &Stream,
        [grid, block]: [[usize; 3]; 2],
        shared_bytes: usize,
        parameters: &mut [MaybeUninit<u8>],
    ) -> Result<()> {
        let mut bound = bound(stream, "a CUDA kernel")?;
        let (Target { context, .. }, mut bytes) = (bound.target, parameters.len());
        if grid.contains(&0) {
            return Ok(());
        }
        let threads = block.into_iter().fold(1, usize::saturating_mul);
        let blocks = grid.into_iter().zip(MAX_GRID).map(|(count, limit)| (count, "blocks", limit));
        let others =
            [(threads, "threads to a block", 1024), (shared_bytes, "shared bytes", context.max_shared_bytes)];
        if let Some((count, unit, limit)) = blocks.chain(others).find(|(count, _, limit)| count > limit) {
            return Err(Error::TooLarge { what: format!("a launch of {count} {unit}"), limit });
        }
        let [grid, block] = [grid, block].map(|counts| counts.map(|count| count as u32));
        let key = |key: u32| ptr::without_provenance_mut(key as usize);
        let mut extra: [*mut c_void; 5] = [
            key(sys::CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT),
            parameters.as_mut_ptr().cast(),
            key(sys::CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT),
            (&raw mut bytes).cast(),
            key(sys::CU_LAUNCH_PARAM_END_AS_INT),
        ];
        let (function, none) = (self.handle.0, ptr::null_mut());
        let extra = if parameters.is_empty() { none } else { extra.as_mut_ptr() };
        let kernel = sys::KernelNode {
            function,
            grid,
            block,
            shared_bytes: shared_bytes as u32,
            parameters: none,
            extra,
        };
        // SAFETY: the caller's promise, and the parameters outlive the call.
        unsafe { bound.target.push(Command::Launch { kernel, start: Start::Ordinary }) }
    }
}
