//! The exception for each error.

use crate::Error;
use pyo3::{
    PyErr, create_exception,
    exceptions::{PyIndexError, PyMemoryError, PyOSError, PyRuntimeError, PyValueError},
};

create_exception!(
    gpu_layout,
    KernelPanic,
    PyRuntimeError,
    "A kernel has panicked. The device goes on working."
);

pub fn raise(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Panic(_) => KernelPanic::new_err(message),
        Error::LengthMismatch(_)
        | Error::DifferentDevices(_)
        | Error::Invalid(_)
        | Error::TooLarge { .. } => PyValueError::new_err(message),
        Error::OutOfRange(_) => PyIndexError::new_err(message),
        Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
        Error::File { .. } => PyOSError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}
