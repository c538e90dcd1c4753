//! Named ranges for NVIDIA's Nsight tools, through the toolkit's NVTX library.

use libloading::Library;
use std::{
    ffi::{CString, c_char, c_int},
    sync::OnceLock,
};

/// The library's names, from CUDA 12.9 on and before that.
const LIBRARIES: [&str; 2] = ["libnvtx3interop.so.1", "libnvToolsExt.so.1"];

type Push = unsafe extern "C" fn(*const c_char) -> c_int;
type Pop = unsafe extern "C" fn() -> c_int;

static FUNCTIONS: OnceLock<(Push, Pop, Library)> = OnceLock::new();

pub(super) fn turn_on() -> Result<(), libloading::Error> {
    // SAFETY: the library is NVIDIA's, the functions have these types, and it is kept for as long as they are.
    let functions = unsafe {
        let library =
            Library::new(LIBRARIES[0]).or_else(|error| Library::new(LIBRARIES[1]).map_err(|_| error))?;
        (*library.get(b"nvtxRangePushA")?, *library.get(b"nvtxRangePop")?, library)
    };
    FUNCTIONS.get_or_init(|| functions);
    Ok(())
}

pub(super) fn is_on() -> bool {
    FUNCTIONS.get().is_some()
}

/// Lasts until it is dropped, which must be on the same thread.
#[derive(Debug)]
pub(super) struct Range(Option<Pop>);

impl Range {
    pub fn new(name: &str) -> Self {
        Self(FUNCTIONS.get().and_then(|&(push, pop, _)| {
            let name = CString::new(name).ok()?;
            // SAFETY: the name is terminated, and NVTX does not keep it.
            unsafe { push(name.as_ptr()) };
            Some(pop)
        }))
    }
}

impl Drop for Range {
    fn drop(&mut self) {
        if let Some(pop) = self.0 {
            // SAFETY: it takes no arguments, and the library is loaded.
            unsafe { pop() };
        }
    }
}
