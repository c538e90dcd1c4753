//! The host's side of a stream's panic report. `target/nvptx/panic.rs` is the other side.

use super::{
    driver::{Handle, call},
    sys,
};
use crate::{KernelPanic, Result, kernel_panic::OutOfBounds};
use std::{
    ptr,
    sync::atomic::{AtomicU64, Ordering},
};

/// What the first thread to panic writes. The strings lie in the module's constants.
#[repr(C)]
struct Report {
    /// Zero until there is a panic.
    line: AtomicU64,
    file: [AtomicU64; 2],
    message: [AtomicU64; 2],
    kernel: [AtomicU64; 2],
    /// All ones if it is unknown.
    invocation: [AtomicU64; 3],
    /// The dimensions of the index that follows. It stays zero unless a bounds check has failed.
    rank: AtomicU64,
    index: [AtomicU64; 3],
    extent: [AtomicU64; 3],
}

impl Report {
    /// A kernel that was compiled without details leaves it as it is.
    fn forget_invocation(&self) {
        self.invocation.iter().for_each(|word| word.store(u64::MAX, Ordering::Release));
    }
}

/// Kernels check a flag in device memory, which is quick for them. The report is in pinned memory, so the
/// host checks it without a copy. Neither is ever freed: a status is reused with its stream.
pub(super) struct Status {
    /// Two words on the device: the flag, and the address of the report.
    pub address: u64,
    report: &'static Report,
}

impl Status {
    /// The context must be bound.
    pub fn new(stream: Handle<sys::CUstream>) -> Result<Self> {
        let (mut report, mut address) = (ptr::null_mut(), 0);
        // SAFETY: both blocks are as large as what is written to them, and zeros are a valid report. A copy
        // from pageable memory has read its source when it returns.
        unsafe {
            call!(cuMemHostAlloc(&mut report, size_of::<Report>(), sys::CU_MEMHOSTALLOC_DEVICEMAP))?;
            report.cast::<Report>().write_bytes(0, 1);
            let words = [0, report.expose_provenance() as u64];
            call!(cuMemAlloc_v2(&mut address, size_of_val(&words)))?;
            call!(cuMemcpyHtoDAsync_v2(address, words.as_ptr().cast(), size_of_val(&words), stream.0))?;
            call!(cuStreamSynchronize(stream.0))?;
            let report: &Report = &*report.cast();
            report.forget_invocation();
            Ok(Self { address, report })
        }
    }

    pub fn has_panic(&self) -> bool {
        self.report.line.load(Ordering::Acquire) != 0
    }

    /// Reads the report and lets kernels run again. The context must be bound, and `stream` be this status's.
    pub fn take(&self, stream: Handle<sys::CUstream>) -> Result<KernelPanic> {
        let text = |[address, len]: &[AtomicU64; 2]| -> Result<Option<String>> {
            let mut bytes = vec![0_u8; len.load(Ordering::Acquire) as usize];
            if bytes.is_empty() {
                return Ok(None);
            }
            // SAFETY: the kernel reported a `&'static str` of this length, and its module is still loaded.
            unsafe {
                call!(cuMemcpyDtoHAsync_v2(
                    bytes.as_mut_ptr().cast(),
                    address.load(Ordering::Acquire),
                    bytes.len(),
                    stream.0
                ))?;
                call!(cuStreamSynchronize(stream.0))?;
            }
            Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
        };
        // The line is written last, so the rest is complete. No other panic writes until the flag is cleared.
        let (file, message) = (text(&self.report.file)?.unwrap_or_default(), text(&self.report.message)?);
        let kernel = text(&self.report.kernel)?.unwrap_or_default();
        let [invocation, index, extent] = [&self.report.invocation, &self.report.index, &self.report.extent]
            .map(|words| words.each_ref().map(|word| word.load(Ordering::Acquire) as usize));
        let invocation = (invocation != [usize::MAX; 3]).then_some(invocation);
        self.report.forget_invocation();
        let rank = self.report.rank.swap(0, Ordering::AcqRel) as usize;
        let bounds = (rank != 0).then(|| Box::new(OutOfBounds { rank, index, extent }));
        let line = self.report.line.swap(0, Ordering::AcqRel) as u32;
        // SAFETY: the flag is the first word of a block that is never freed.
        unsafe { call!(cuMemsetD32Async(self.address, 0, 1, stream.0))? };
        Ok(KernelPanic { file, line, message, kernel, invocation, bounds })
    }
}
