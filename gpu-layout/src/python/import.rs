//! Another library's array, held for the length of a call.

use super::{
    dlpack::{self, ExchangeApi, Legacy, Tensor, Versioned},
    streams::{self, Turn},
    strided::{Axes, Axis, Strided, dense},
};
use crate::Device;
use pyo3::{
    exceptions::{PyBufferError, PyTypeError, PyValueError},
    ffi, intern,
    prelude::*,
    sync::PyOnceLock,
    types::{IntoPyDict, PyType},
};
use std::{ptr, slice};

pub struct Imported {
    pub array: Strided,
    pub is_read_only: bool,
    /// Whether its owner frees and uses it in the order of the stream that a [`Turn`] knows. If not, a call must wait.
    pub is_ordered: bool,
    _owner: Owner,
}

enum Owner {
    /// A capsule that is left unconsumed, so that its own destructor frees the tensor.
    Capsule(#[expect(dead_code, reason = "it is only dropped")] Py<PyAny>),
    Tensor(*mut Versioned),
}

// SAFETY: DLPack lets any thread call a deleter, and nothing else uses the pointer.
unsafe impl Send for Owner {}
// SAFETY: a shared reference gives no access.
unsafe impl Sync for Owner {}

impl Drop for Owner {
    fn drop(&mut self) {
        if let Self::Tensor(tensor) = *self {
            // SAFETY: we own the tensor.
            unsafe { (*tensor).deleter.map(|delete| delete(tensor)) };
        }
    }
}

/// Returns the device of an array, and the array too if that needs no stream.
pub fn locate(object: &Bound<PyAny>) -> PyResult<(Device, Option<Imported>)> {
    let py = object.py();
    if let Some(exchange) = torch_exchange(object)? {
        let mut tensor = ptr::null_mut();
        // SAFETY: the table is that of the object's type. On success we own a tensor of the table's major version.
        unsafe {
            if (exchange.from_object)(object.as_ptr(), &mut tensor) != 0 {
                return Err(PyErr::fetch(py));
            }
            let (owner, Versioned { flags, tensor, .. }) = (Owner::Tensor(tensor), &*tensor);
            // Autograd would not learn of a write.
            let is_watched = object.getattr(intern!(py, "requires_grad"))?.is_truthy()?;
            let flags = flags | if is_watched { dlpack::READ_ONLY } else { 0 };
            return Ok((device(tensor.device)?, Some(Imported::new(tensor, flags, true, owner)?)));
        }
    }
    let Some(method) = object.getattr_opt(intern!(py, "__dlpack_device__"))? else {
        let kind = object.get_type().name()?;
        return Err(PyTypeError::new_err(format!(
            "it must be a container or an array with DLPack, not {kind}"
        )));
    };
    Ok((device(method.call0()?.extract::<(i32, i32)>()?.into())?, None))
}

/// Takes an array through the protocol, so that the turn's stream waits for it.
pub fn import(object: &Bound<PyAny>, turn: &Turn) -> PyResult<Imported> {
    let (py, method) = (object.py(), object.getattr(intern!(object.py(), "__dlpack__"))?);
    let options = [(intern!(py, "stream"), turn.handle())].into_py_dict(py)?;
    options.set_item(intern!(py, "max_version"), (1, 0))?;
    let capsule = method.call((), Some(&options)).or_else(|error| {
        if !error.is_instance_of::<PyTypeError>(py) {
            return Err(error);
        }
        options.del_item(intern!(py, "max_version"))?;
        method.call((), Some(&options))
    })?;
    let is_ordered = turn.handle().is_none()
        || is_instance(object, "cupy", "ndarray")?
        || is_instance(object, "torch", "Tensor")?;
    let pointer = |name: &std::ffi::CStr| {
        // SAFETY: the first call takes any object, and the second follows only if that is such a capsule.
        unsafe {
            (ffi::PyCapsule_IsValid(capsule.as_ptr(), name.as_ptr()) != 0)
                .then(|| ffi::PyCapsule_GetPointer(capsule.as_ptr(), name.as_ptr()))
        }
    };
    // SAFETY: a capsule of each name holds that struct, of which all versions start alike. It lives as long as the capsule.
    unsafe {
        let (tensor, flags) = match (pointer(dlpack::VERSIONED_NAME), pointer(dlpack::LEGACY_NAME)) {
            (Some(found), _) if *found.cast::<u32>() == 1 => {
                (&(*found.cast::<Versioned>()).tensor, (*found.cast::<Versioned>()).flags)
            }
            // It cannot say that it may be written.
            (_, Some(found)) => (&(*found.cast::<Legacy>()).tensor, dlpack::READ_ONLY),
            _ => {
                return Err(PyBufferError::new_err("its `__dlpack__` gave no capsule of version 1 or older"));
            }
        };
        if device(tensor.device)? != turn.stream.device() {
            return Err(PyBufferError::new_err("its `__dlpack__` gave an array on another device"));
        }
        Imported::new(tensor, flags, is_ordered, Owner::Capsule(capsule.clone().unbind()))
    }
}

impl Imported {
    /// The tensor must be valid for as long as its owner.
    unsafe fn new(tensor: &Tensor, flags: u64, is_ordered: bool, owner: Owner) -> PyResult<Self> {
        let (rank, size) = (tensor.ndim as usize, tensor.dtype.size());
        // SAFETY: the caller's promise. Each list that is there has an entry for each axis.
        let [lens, strides] = [tensor.shape, tensor.strides]
            .map(|list| unsafe { list.as_ref().map(|_| slice::from_raw_parts(list, rank)) });
        let lens = lens.unwrap_or_default().iter().map(|&len| len as usize);
        // CuPy gives a negative stride as a huge one, which wrapping turns back.
        let axes =
            match strides {
                Some(strides) => Axes::from_iter(lens.zip(strides).map(|(len, &stride)| Axis {
                    len,
                    stride: (stride as isize).wrapping_mul(size as isize),
                })),
                None => dense(lens, size),
            };
        let mut array = Strided {
            address: tensor.data.expose_provenance() + tensor.byte_offset as usize,
            dtype: tensor.dtype,
            axes,
        };
        if let Some(half) = array.dtype.half() {
            array.dtype = half;
            array.axes.push(Axis { len: 2, stride: half.size() as isize });
        }
        if !array.is_empty() && (array.address == 0 || !array.address.is_multiple_of(array.dtype.size())) {
            return Err(PyValueError::new_err("its memory is missing, or is not aligned for its numbers"));
        }
        Ok(Self {
            array,
            is_read_only: flags & (dlpack::READ_ONLY | dlpack::IS_COPIED) != 0,
            is_ordered,
            _owner: owner,
        })
    }
}

fn device([kind, number]: [i32; 2]) -> PyResult<Device> {
    match kind {
        dlpack::CPU | dlpack::CUDA_HOST => streams::device(None),
        dlpack::CUDA | dlpack::CUDA_MANAGED => streams::device(Some(number as usize)),
        _ => Err(PyValueError::new_err(format!(
            "it is on a device of DLPack's type {kind}, which is neither the CPU nor CUDA"
        ))),
    }
}

fn is_instance(object: &Bound<PyAny>, module: &str, class: &str) -> PyResult<bool> {
    let module = object.py().import("sys")?.getattr("modules")?.call_method1("get", (module,))?;
    module.getattr_opt(class)?.map_or(Ok(false), |class| object.is_instance(&class))
}

/// The table for a plain tensor of PyTorch. Its arrays need no ordering, since a turn is in the order of its current stream.
fn torch_exchange(object: &Bound<PyAny>) -> PyResult<Option<&'static ExchangeApi>> {
    static TENSOR: PyOnceLock<(Py<PyType>, usize)> = PyOnceLock::new();
    let (py, class) = (object.py(), object.get_type());
    if TENSOR.get(py).is_none()
        && let Some(capsule) = class.getattr_opt(intern!(py, "__dlpack_c_exchange_api__"))?
        && class.fully_qualified_name()? == "torch.Tensor"
    {
        // SAFETY: it takes any object, and sets an error unless that is such a capsule.
        let table = unsafe { ffi::PyCapsule_GetPointer(capsule.as_ptr(), c"dlpack_exchange_api".as_ptr()) };
        drop(PyErr::take(py));
        TENSOR.get_or_init(py, || (class.clone().unbind(), table.expose_provenance()));
    }
    let Some((_, table)) = TENSOR.get(py).filter(|(tensor, _)| class.is(tensor)) else { return Ok(None) };
    for lazy in [intern!(py, "is_neg"), intern!(py, "is_conj")] {
        if object.call_method0(lazy)?.is_truthy()? {
            return Err(PyValueError::new_err(
                "it is a lazy negation or conjugate; call `resolve_neg` or `resolve_conj`",
            ));
        }
    }
    // SAFETY: a table lasts as long as the process, and all versions start with the version.
    Ok(unsafe { ptr::with_exposed_provenance::<ExchangeApi>(*table).as_ref() }
        .filter(|table| table.version[0] == 1))
}
