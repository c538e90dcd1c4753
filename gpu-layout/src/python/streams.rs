//! Picks the device and the stream of a call. Work goes to the current stream of PyTorch or CuPy, as their own does.

use super::{dlpack, errors::raise};
use crate::{Device, Result, Stream, cuda};
use gpu_layout_runtime::foreign;
use pyo3::{
    exceptions::{PyRuntimeError, PyValueError},
    intern,
    prelude::*,
    sync::PyOnceLock,
    types::PyDict,
};
use std::{
    ptr,
    sync::{Mutex, MutexGuard, PoisonError},
};

/// This many of other libraries' streams are kept ready for use.
const KEPT: usize = 256;

/// What DLPack and the driver call the default stream, which other code calls 0.
const DEFAULT_STREAM: usize = 1;

/// The handle that stands for another stream in each thread, and so cannot be kept.
const PER_THREAD_STREAM: usize = 2;

struct Known {
    devices: Vec<Device>,
    /// Each with its GPU and its handle, the newest last.
    shared: Vec<((usize, usize), Stream)>,
}

fn known() -> MutexGuard<'static, Known> {
    static KNOWN: Mutex<Known> = Mutex::new(Known { devices: Vec::new(), shared: Vec::new() });
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The one handle of a GPU, or of the CPU.
pub fn device(ordinal: Option<usize>) -> PyResult<Device> {
    let mut known = known();
    if let Some(device) = known.devices.iter().find(|device| device.ordinal() == ordinal) {
        return Ok(device.clone());
    }
    let device = ordinal.map_or_else(|| Ok(Device::cpu()), Device::gpu).map_err(raise)?;
    known.devices.push(device.clone());
    Ok(device)
}

/// Takes PyTorch's names. With none it is the first GPU, if there is one.
pub fn device_named(name: Option<&str>) -> PyResult<Device> {
    let unknown =
        |name| PyValueError::new_err(format!("`device` is {name:?}, not \"cpu\", \"cuda\" or \"cuda:N\""));
    device(match name {
        None => (Device::gpu_count().map_err(raise)? > 0).then_some(0),
        Some("cpu") => None,
        Some("cuda") => Some(0),
        Some(name) => Some(
            name.strip_prefix("cuda:").and_then(|number| number.parse().ok()).ok_or_else(|| unknown(name))?,
        ),
    })
}

pub fn name(device: &Device) -> String {
    device.ordinal().map_or("cpu".into(), |ordinal| format!("cuda:{ordinal}"))
}

pub fn dlpack_device(device: &Device) -> (i32, i32) {
    device.ordinal().map_or((dlpack::CPU, 0), |ordinal| (dlpack::CUDA, ordinal as i32))
}

/// Waits for all of our work, and reports the first panic.
pub fn synchronize() -> Result<()> {
    let known = known();
    let own = known.devices.iter().map(Device::stream);
    let streams = Vec::from_iter(own.chain(known.shared.iter().map(|(_, stream)| stream.clone())));
    drop(known);
    streams.iter().map(Stream::synchronize).fold(Ok(()), Result::and)
}

/// Where the work of one call goes.
pub struct Turn {
    pub stream: Stream,
    /// The current stream of the other library, if both are loaded and they differ.
    other: Option<Stream>,
    /// Whether CuPy is on its per-thread default stream, with which only a wait can order us.
    is_per_thread: bool,
}

impl Turn {
    pub fn new(py: Python, device: &Device) -> PyResult<Self> {
        let Some(ordinal) = device.ordinal() else {
            // Each thread has a stream of its own, so that a panic reaches the call that caused it.
            thread_local!(static CPU: Device = Device::cpu());
            return Ok(Self { stream: CPU.with(Device::stream), other: None, is_per_thread: false });
        };
        static TORCH: Getter = Getter::new("torch", ["_C", "_cuda_getCurrentRawStream"]);
        static CUPY: Getter = Getter::new("cupy", ["cuda", "get_current_stream"]);
        // CuPy destroys a stream with its last reference. It goes first, so that one which PyTorch has wrapped is kept too.
        let cupy = CUPY
            .call(py, ordinal)?
            .map(|stream| PyResult::Ok((stream.getattr(intern!(py, "ptr"))?.extract()?, stream)))
            .transpose()?;
        let is_per_thread = matches!(cupy, Some((PER_THREAD_STREAM, _)));
        let cupy = cupy
            .filter(|_| !is_per_thread)
            .map(|(handle, stream)| share(device, handle, &stream))
            .transpose()?;
        let torch =
            TORCH.call(py, ordinal)?.map(|handle| share(device, handle.extract()?, &handle)).transpose()?;
        let (stream, other) = match (torch, cupy) {
            (Some(torch), Some(cupy)) if handle(&torch) == DEFAULT_STREAM => (cupy, Some(torch)),
            (Some(torch), cupy) => (torch, cupy),
            (None, cupy) => (cupy.unwrap_or_else(|| device.stream()), None),
        };
        Ok(Self { other: other.filter(|other| *other != stream), stream, is_per_thread })
    }

    /// What `__dlpack__` takes as `stream`.
    pub fn handle(&self) -> Option<usize> {
        self.stream.device().is_gpu().then(|| handle(&self.stream))
    }

    /// Queues work, and reports any panic that has happened so far. `is_shared` says whether others may use its memory.
    pub fn run<R>(&self, is_shared: bool, work: impl FnOnce() -> PyResult<R>) -> PyResult<R> {
        let other = self.other.as_ref().filter(|_| is_shared);
        other.map(|other| self.stream.follow(other)).transpose().map_err(raise)?;
        let must_wait = is_shared && self.is_per_thread;
        must_wait.then(|| foreign::wait_for_all(&self.stream.device())).transpose().map_err(raise)?;
        let outcome = self.stream.run(work);
        other.map(|other| other.follow(&self.stream)).transpose().map_err(raise)?;
        if must_wait || foreign::has_panic(&self.stream) {
            self.stream.synchronize().map_err(raise)?;
        }
        outcome
    }
}

fn handle(stream: &Stream) -> usize {
    cuda::raw_stream(stream).map_or(0, |raw| raw.expose_provenance()).max(DEFAULT_STREAM)
}

fn share(device: &Device, handle: usize, owner: &Bound<PyAny>) -> PyResult<Stream> {
    let key = (device.ordinal().unwrap_or(0), handle.max(DEFAULT_STREAM));
    if let Some((_, stream)) = known().shared.iter().rfind(|(known, _)| *known == key) {
        return Ok(stream.clone());
    }
    // SAFETY: it is the current stream of a library, which lives as long as its owner.
    let stream = unsafe {
        cuda::share_raw_stream(device, ptr::with_exposed_provenance_mut(handle), owner.clone().unbind())
    };
    let (stream, mut known) = (stream.map_err(raise)?, known());
    known.shared.push((key, stream.clone()));
    let oldest = (known.shared.len() > KEPT).then(|| known.shared.remove(0));
    drop(known);
    // Nothing else would report its panic.
    oldest.map(|(_, oldest)| owner.py().detach(|| oldest.synchronize())).transpose().map_err(raise)?;
    Ok(stream)
}

/// A library's function that gives its current stream. No library is imported for it.
struct Getter {
    module: &'static str,
    path: [&'static str; 2],
    key: PyOnceLock<Py<PyAny>>,
    function: PyOnceLock<Py<PyAny>>,
}

impl Getter {
    const fn new(module: &'static str, path: [&'static str; 2]) -> Self {
        Self { module, path, key: PyOnceLock::new(), function: PyOnceLock::new() }
    }

    fn call<'py>(&self, py: Python<'py>, ordinal: usize) -> PyResult<Option<Bound<'py, PyAny>>> {
        if self.function.get(py).is_none() {
            static MODULES: PyOnceLock<Py<PyDict>> = PyOnceLock::new();
            let key = self
                .key
                .get_or_init(py, || pyo3::types::PyString::intern(py, self.module).into_any().unbind());
            let mut found = MODULES.import(py, "sys", "modules")?.get_item(key)?;
            for name in self.path {
                found = found.map(|parent| parent.getattr_opt(name)).transpose()?.flatten();
            }
            let Some(found) = found else { return Ok(None) };
            self.function.get_or_init(py, || found.unbind());
        }
        // A library that cannot start CUDA has no work to be ordered with.
        match self.function.get(py).map(|function| function.bind(py).call1((ordinal,))).transpose() {
            Err(error) if error.is_instance_of::<PyRuntimeError>(py) => Ok(None),
            stream => stream,
        }
    }
}
