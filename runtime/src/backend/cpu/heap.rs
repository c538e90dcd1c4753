//! The host's ordinary memory.

use crate::{Error, Result, memory::DevicePtr};
use std::{alloc::Layout, fs};

/// `layout` must not be empty.
pub(crate) fn allocate(layout: Layout) -> Result<DevicePtr<u8>> {
    assert_ne!(layout.size(), 0);
    // SAFETY: the layout is not empty.
    let block = DevicePtr::from_raw(unsafe { std::alloc::alloc(layout) });
    #[cfg(target_os = "linux")]
    block.iter().for_each(|block| ask_for_huge_pages(block.as_raw(), layout.size()));
    block.ok_or_else(|| Error::OutOfMemory { requested: layout.size(), free: available() })
}

/// Fresh scratch space would otherwise spend more time on page faults than on its work.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(block: *mut u8, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = block.align_offset(HUGE_PAGE);
    let whole = bytes.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if whole != 0 {
        // SAFETY: the range lies within the block, and the advice changes no contents. A refusal does no harm.
        unsafe { libc::madvise(block.add(skipped).cast(), whole, libc::MADV_HUGEPAGE) };
    }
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
