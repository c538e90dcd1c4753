//! A vector of records that Python owns.

use super::{
    errors::raise,
    streams::{self, Turn},
};
use crate::{
    Aos, Device, GpuLayout, GpuVec, Layout, Result, Soa, container::span::Span, record::shape::Shape,
};
use gpu_layout_runtime::foreign;
use pyo3::{
    exceptions::{PyBufferError, PyTypeError, PyValueError},
    prelude::*,
    types::PyType,
};
use std::sync::{
    Arc, Mutex, MutexGuard, PoisonError,
    atomic::{AtomicBool, AtomicUsize, Ordering},
};

/// A record that has the attribute.
pub struct Class {
    pub(super) name: &'static str,
    pub(super) doc: &'static str,
    pub(super) field_docs: &'static [(&'static str, &'static str)],
    pub(super) shape: &'static Shape,
    layouts: [(&'static str, MakeEmpty); 2],
}

type MakeEmpty = fn(&Device) -> Box<dyn Vector>;

inventory::collect!(Class);

impl Class {
    pub const fn new<T: GpuLayout + Default>(
        name: &'static str,
        doc: &'static str,
        field_docs: &'static [(&'static str, &'static str)],
    ) -> Self {
        let layouts: [(_, MakeEmpty); 2] = [
            ("soa", |device| Box::new(GpuVec::<T, Soa>::new(device))),
            ("aos", |device| Box::new(GpuVec::<T, Aos>::new(device))),
        ];
        Self { name, doc, field_docs, shape: T::SHAPE, layouts }
    }
}

pub(super) trait Vector: Send {
    fn span(&self) -> Span<'_>;
    fn resize(&mut self, len: usize) -> Result<()>;
}

impl<T: GpuLayout + Default, L: Layout> Vector for GpuVec<T, L> {
    fn span(&self) -> Span<'_> {
        self.as_slice().span
    }

    fn resize(&mut self, len: usize) -> Result<()> {
        self.resize(len, T::default())
    }
}

/// What a container, its fields and its exported arrays share.
pub(super) struct Memory {
    pub device: Device,
    /// No Python code runs while this is locked.
    vector: Mutex<Box<dyn Vector>>,
    /// The arrays that other libraries hold. It rises only under the lock.
    pub exports: AtomicUsize,
    /// Whether their work may still be using the memory, on streams that we do not know.
    pub was_exported: AtomicBool,
}

impl Memory {
    pub fn new(vector: Box<dyn Vector>) -> Arc<Self> {
        let device = vector.span().buffer.device().clone();
        Arc::new(Self {
            device,
            vector: Mutex::new(vector),
            exports: AtomicUsize::new(0),
            was_exported: AtomicBool::new(false),
        })
    }

    pub fn lock(&self) -> MutexGuard<'_, Box<dyn Vector>> {
        self.vector.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn len(&self, py: Python) -> usize {
        py.detach(|| self.lock().span().window.region.count())
    }

    pub fn is_shared(&self) -> bool {
        self.was_exported.load(Ordering::Acquire)
    }

    /// Waits until memory that nobody holds any more can be freed.
    fn wait_for_others(&self) -> Result<()> {
        if self.was_exported.swap(false, Ordering::AcqRel) {
            foreign::wait_for_all(&self.device)
        } else {
            Ok(())
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if self.is_shared() && self.device.is_gpu() {
            // If the wait fails, the context is lost, and its memory too.
            let wait = || drop(self.wait_for_others());
            Python::try_attach(|py| py.detach(wait)).unwrap_or_else(wait);
        }
    }
}

/// The base of each class of records.
#[pyclass(frozen, subclass, module = "gpu_layout")]
pub(super) struct Container {
    pub class: &'static Class,
    pub memory: Arc<Memory>,
    /// "soa" or "aos".
    #[pyo3(get)]
    layout: &'static str,
}

#[pymethods]
impl Container {
    #[new]
    #[classmethod]
    #[pyo3(signature = (length = 0, *, layout = "soa", device = None))]
    fn new(
        class: &Bound<PyType>,
        length: usize,
        layout: &str,
        device: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        let name: Option<String> = class.getattr_opt("_record")?.map(|name| name.extract()).transpose()?;
        let record = inventory::iter::<Class>.into_iter().find(|class| Some(class.name) == name.as_deref());
        let record = record
            .ok_or_else(|| PyTypeError::new_err("`Container` is only the base of the classes of records"))?;
        let &(layout, make) = (record.layouts.iter().find(|(name, _)| name.eq_ignore_ascii_case(layout)))
            .ok_or_else(|| {
                PyValueError::new_err(format!("`layout` is {layout:?}, not \"soa\" or \"aos\""))
            })?;
        let device = streams::device_named(device.map(ToString::to_string).as_deref())?;
        let memory = Turn::new(class.py(), &device)?.stream.run(|| Memory::new(make(&device)));
        let container = Self { class: record, memory, layout };
        container.resize(class.py(), length).map(|()| container)
    }

    fn __len__(&self, py: Python) -> usize {
        self.memory.len(py)
    }

    fn __repr__(&self, py: Python) -> String {
        format!(
            "{}({}, layout='{}', device='{}')",
            self.class.name,
            self.memory.len(py),
            self.layout,
            self.device()
        )
    }

    /// "cpu", or a GPU such as "cuda:0".
    #[getter]
    fn device(&self) -> String {
        streams::name(&self.memory.device)
    }

    /// Drops the records from `length` on, or appends default ones. It raises `BufferError` while an array is exported.
    fn resize(&self, py: Python, length: usize) -> PyResult<()> {
        let turn = Turn::new(py, &self.memory.device)?;
        py.detach(|| {
            let mut vector = self.memory.lock();
            if let exports @ 1.. = self.memory.exports.load(Ordering::Acquire) {
                let name = self.class.name;
                return Err(PyBufferError::new_err(format!(
                    "`{name}` cannot be resized while {exports} exported arrays use its memory"
                )));
            }
            turn.run(false, || {
                self.memory.wait_for_others().and_then(|()| vector.resize(length)).map_err(raise)
            })
        })
    }
}
