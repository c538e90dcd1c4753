//! One field of all the records of a container, which is an array if it is a block of numbers.

use super::{
    block::{as_array, for_each_part},
    container::{Container, Memory},
    dlpack::{self, Dtype},
    errors::raise,
    export::{Export, Scratch},
    import,
    streams::{self, Turn},
    strided::{Axis, Strided},
};
use crate::{
    Device, GpuVec,
    container::span::Span,
    record::{
        kind::Kind,
        shape::{Node, Shape},
    },
    view::Window,
};
use gpu_layout_runtime::mapping::Mapping;
use pyo3::{
    exceptions::{PyAttributeError, PyBufferError, PyIndexError, PyTypeError, PyValueError},
    prelude::*,
    types::{IntoPyDict, PyTuple},
};
use std::{ptr, sync::Arc};

/// One field of every record. Pass it to a kernel, or to `from_dlpack` of any library, which makes no copy.
#[derive(Clone)]
#[pyclass(frozen, module = "gpu_layout")]
pub(super) struct Field {
    pub memory: Arc<Memory>,
    record: &'static Shape,
    /// The steps from the record, such as `.pos` and `[1]`.
    pub path: Vec<String>,
    pub shape: &'static Shape,
}

/// Whether other code may write any value of the matching dtype to a scalar.
pub(super) fn is_open(scalar: &Shape) -> bool {
    scalar.takes_any_bits() || matches!(scalar.node, Node::Scalar("bool", []))
}

fn step(mapping: Mapping, shape: &'static Shape, label: &str) -> Option<(Mapping, &'static Shape)> {
    let mut found = None;
    for_each_part(mapping, shape, |name, mapping, part| {
        found = found.or((name == label).then_some((mapping, part)))
    });
    found
}

impl Field {
    pub fn all_of(container: &Container) -> Self {
        let record = container.class.shape;
        Self { memory: container.memory.clone(), record, path: Vec::new(), shape: record }
    }

    pub fn part(&self, label: String) -> Option<Self> {
        let (_, shape) = step(Mapping::structs(ptr::null_mut(), self.shape.size), self.shape, &label)?;
        Some(Self { path: [&self.path[..], &[label]].concat(), shape, ..self.clone() })
    }

    /// Returns this field's part of the container's records.
    pub fn span<'a>(&self, all: Span<'a>) -> Span<'a> {
        let follow = |(mapping, shape), label: &String| {
            step(mapping, shape, label).expect("the path has been followed before")
        };
        let (mapping, _) = self.path.iter().fold((all.window.mapping, self.record), follow);
        Span { window: Window { mapping, ..all.window }, ..all }
    }

    pub fn name(&self) -> String {
        self.path.concat().trim_start_matches('.').into()
    }

    pub fn array(&self, all: Span) -> PyResult<Strided> {
        as_array(self.span(all).window.mapping, self.shape, all.window.region.count())
            .ok_or_else(|| self.is_no_array())
    }

    fn block(&self) -> PyResult<(&'static Shape, Vec<usize>)> {
        self.shape.block().ok_or_else(|| self.is_no_array())
    }

    fn is_no_array(&self) -> PyErr {
        PyBufferError::new_err(format!(
            "`{}` is not evenly spaced numbers of one type, so it is no array",
            self.name()
        ))
    }

    /// Copies numbers into it, from an array on any device or from what NumPy makes one of. Its leading axes may be left out.
    pub fn assign(&self, value: &Bound<PyAny>) -> PyResult<()> {
        let (py, (scalar, _)) = (value.py(), self.block()?);
        let (dtype, name) = (Dtype::of(scalar), self.name());
        if !is_open(scalar) {
            return Err(PyTypeError::new_err(format!(
                "not every {dtype} is a value of `{name}`, so only a kernel can write it"
            )));
        }
        let value = if value.hasattr("__dlpack__")? {
            value
        } else {
            let numpy = py.import("numpy")?;
            let array = numpy.call_method1("asarray", (value, dtype.to_string()))?;
            if Kind::of(scalar) != Kind::Float
                && !numpy.call_method1("array_equal", (&array, value))?.is_truthy()?
            {
                return Err(PyValueError::new_err(format!(
                    "`{name}` has the dtype {dtype}, which cannot hold these numbers"
                )));
            }
            &{ array }
        };
        let (there, early) = import::locate(value)?;
        let (theirs, ours) = (Turn::new(py, &there)?, Turn::new(py, &self.memory.device)?);
        let source = early.map_or_else(|| import::import(value, &theirs), Ok)?;
        if source.array.dtype != dtype {
            return Err(PyTypeError::new_err(format!(
                "`{name}` has the dtype {dtype}, not {}",
                source.array.dtype
            )));
        }
        py.detach(|| {
            // The copy also lets the source be a part of this field.
            // SAFETY: the array is on that device, and is held.
            let copy = || unsafe {
                Scratch::copy_of(&source.array, GpuVec::<u8>::new(&there).as_slice().span.buffer)
            };
            let scratch = theirs.run(true, || copy().map_err(raise))?;
            if !source.is_ordered {
                theirs.stream.synchronize().map_err(raise)?;
            }
            let vector = self.memory.lock();
            let target = self.array(vector.span())?;
            let [wanted, found] = [&target, &source.array].map(|array| Vec::from_iter(array.lens()));
            if !wanted.ends_with(&found) {
                return Err(PyValueError::new_err(format!(
                    "`{name}` has the shape {wanted:?}, not {found:?}"
                )));
            }
            ours.run(self.memory.is_shared(), || {
                let Scratch { memory, mut array } = scratch.move_to(&self.memory.device).map_err(raise)?;
                array.axes.insert_many(
                    0,
                    wanted[..wanted.len() - found.len()].iter().map(|&len| Axis { len, stride: 0 }),
                );
                // SAFETY: both are in these buffers, the lock is held, and the field takes any such numbers.
                unsafe { target.copy_from(&array, [vector.span().buffer, memory.as_slice().span.buffer]) }
                    .map_err(raise)
            })
        })
    }

    /// Exports it, or a copy on `device`. `consumer` is the stream that must wait for it.
    fn export(&self, py: Python, copy_to: Option<Device>, consumer: Option<usize>) -> PyResult<Export> {
        let turn = Turn::new(py, &self.memory.device)?;
        py.detach(|| {
            let vector = self.memory.lock();
            let array = self.array(vector.span())?;
            turn.run(self.memory.is_shared(), || {
                let Some(device) = copy_to else {
                    return Export::new(&self.memory, vector.span(), array, consumer).map_err(raise);
                };
                // SAFETY: the array is in this buffer, and the lock is held.
                let copy = unsafe { Scratch::copy_of(&array, vector.span().buffer) };
                copy.and_then(|copy| copy.move_to(&device)?.export(consumer)).map_err(raise)
            })
        })
    }
}

#[pymethods]
impl Field {
    fn __len__(&self, py: Python) -> usize {
        self.memory.len(py)
    }

    fn __repr__(&self, py: Python) -> String {
        format!("<the field '{}' of {} records on {}>", self.name(), self.memory.len(py), self.device())
    }

    fn __getattr__(&self, name: &str) -> PyResult<Self> {
        self.part(format!(".{name}"))
            .ok_or_else(|| PyAttributeError::new_err(format!("`{}` has no member `{name}`", self.name())))
    }

    fn __setattr__(&self, name: &str, value: &Bound<PyAny>) -> PyResult<()> {
        self.__getattr__(name)?.assign(value)
    }

    /// One element of an array or a tuple, in every record. In the layout "soa" a column of numbers is contiguous.
    fn column(&self, index: usize) -> PyResult<Self> {
        let found = self.part(format!("[{index}]")).or_else(|| self.part(format!(".{index}")));
        found.ok_or_else(|| PyIndexError::new_err(format!("`{}` has no element {index}", self.name())))
    }

    /// The number of records, and then the length of each axis of the field.
    #[getter(shape)]
    fn lens<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, [vec![self.memory.len(py)], self.block()?.1].concat())
    }

    /// NumPy's name for the type of its numbers.
    #[getter]
    fn dtype(&self) -> PyResult<String> {
        Ok(Dtype::of(self.block()?.0).to_string())
    }

    /// "cpu", or a GPU such as "cuda:0".
    #[getter]
    fn device(&self) -> String {
        streams::name(&self.memory.device)
    }

    fn __dlpack_device__(&self) -> (i32, i32) {
        streams::dlpack_device(&self.memory.device)
    }

    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<isize>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(i32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let device = match dl_device.unwrap_or(self.__dlpack_device__()) {
            (dlpack::CPU, _) => streams::device(None)?,
            (dlpack::CUDA, ordinal) => streams::device(Some(ordinal as usize))?,
            (kind, _) => {
                return Err(PyBufferError::new_err(format!(
                    "it cannot go to a device of DLPack's type {kind}"
                )));
            }
        };
        let needs_copy = device != self.memory.device || !is_open(self.block()?.0);
        if needs_copy && copy == Some(false) {
            let reason = "it is on another device, or not every number is a value of its type";
            return Err(PyBufferError::new_err(format!(
                "`{}` can be exported only as a copy: {reason}",
                self.name()
            )));
        }
        let consumer = usize::try_from(stream.unwrap_or(0)).ok().filter(|_| device.is_gpu());
        let is_copy = needs_copy || copy == Some(true);
        let export = self.export(py, is_copy.then_some(device), consumer)?;
        export.into_capsule(
            py,
            max_version.is_some_and(|(major, _)| major >= 1),
            if is_copy { dlpack::IS_COPIED } else { 0 },
        )
    }

    /// Gives NumPy the field itself on the CPU, and a copy from a GPU.
    #[pyo3(signature = (dtype = None, copy = None))]
    fn __array__<'py>(
        this: &Bound<'py, Self>,
        dtype: Option<Bound<'py, PyAny>>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, numpy) = (this.py(), this.py().import("numpy")?);
        let options = [("copy", copy)].into_py_dict(py)?;
        options.set_item("device", "cpu")?;
        let array = numpy.call_method("from_dlpack", (this,), Some(&options))?;
        // A copy that was asked for has been made. One that is forbidden must not be made for the sake of another type either.
        numpy.call_method(
            "asarray",
            (array, dtype),
            Some(&[("copy", copy.filter(|copy| !copy))].into_py_dict(py)?),
        )
    }
}
