//! Turns the driver's status codes into errors.

use super::sys::{self, CUresult};
use crate::{Error, Result};
use std::{ffi::CStr, ptr};

/// Calls a driver function and checks its result. It is as unsafe as the function.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::backend::cuda::driver::check(stringify!($function), $crate::backend::cuda::sys::$function($($argument),*))
    };
}
pub(super) use call;

/// One of the driver's opaque handles.
#[derive(Clone, Copy)]
pub(super) struct Handle<T>(pub T);

// SAFETY: the driver API may be called with any handle from any thread.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for Handle<T> {}

pub(super) fn check(function: &str, result: CUresult) -> Result<()> {
    if result == sys::CUDA_SUCCESS {
        return Ok(());
    }
    let mut text = ptr::null();
    // SAFETY: the driver gives a static string or leaves null.
    let description = unsafe {
        sys::cuGetErrorString(result, &mut text);
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
    };
    Err(Error::Driver { code: result, message: format!("{function}: {}", description.to_string_lossy()) })
}

pub(super) fn is(error: &Error, result: CUresult) -> bool {
    matches!(error, Error::Driver { code, .. } if *code == result)
}

/// The answer of a query, for which "not ready" is no error.
pub(super) fn ready(query: Result<()>) -> Result<bool> {
    match query {
        Err(error) if is(&error, sys::CUDA_ERROR_NOT_READY) => Ok(false),
        other => other.map(|()| true),
    }
}
