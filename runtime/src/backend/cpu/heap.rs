//! The host's ordinary memory.

use crate::{Error, Result, memory::DevicePtr};
use std::{alloc::Layout, fs};

/// `layout` must not be empty.
pub(crate) fn allocate(layout: Layout) -> Result<DevicePtr<u8>> {
    assert_ne!(layout.size(), 0);
    // SAFETY: the layout is not empty.
    let block = DevicePtr::from_raw(unsafe { std::alloc::alloc(layout) });
    block.ok_or_else(|| Error::OutOfMemory { requested: layout.size(), free: available() })
}

/// # Safety
///
/// The block must come from `allocate` with this layout, and be unused from now on.
pub(crate) unsafe fn deallocate(block: DevicePtr<u8>, layout: Layout) {
    // SAFETY: the caller's promise.
    unsafe { std::alloc::dealloc(block.as_raw(), layout) }
}

/// What Linux expects to be able to give without swapping.
pub(crate) fn available() -> Option<usize> {
    let report = fs::read_to_string("/proc/meminfo").ok()?;
    let kibibytes = report.split("MemAvailable:").nth(1)?.split_whitespace().next()?;
    kibibytes.parse::<usize>().ok()?.checked_mul(1024)
}
