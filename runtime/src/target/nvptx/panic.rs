//! The device's side of a stream's panic report. `backend/cuda/status.rs` is the other side.
//!
//! The first parameter of every kernel is the address of its stream's status: a flag, then the address of
//! the report.

use core::{arch::asm, panic::PanicInfo};

macro_rules! with_status {
    ($code:expr) => {
        concat!("{{ .reg .b64 status; ", gpu_layout_abi::read_status!(), " ", $code, " }}")
    };
}

/// Whether an earlier launch on the stream has panicked. The answer may be cached.
#[inline(always)]
pub fn has_failed() -> bool {
    let flag: u32;
    // SAFETY: the status outlives every launch.
    unsafe { asm!(with_status!("ld.global.ca.u32 {}, [status];"), out(reg32) flag, options(nomem, nostack)) };
    flag != 0
}

/// For loops that wait on another thread: ends this thread if any has panicked.
#[inline(always)]
pub fn leave_if_failed() {
    let flag: u32;
    // SAFETY: the status outlives every launch.
    unsafe {
        asm!(with_status!("ld.relaxed.gpu.global.u32 {}, [status];"), out(reg32) flag, options(nomem, nostack))
    };
    if flag != 0 {
        exit();
    }
}

/// Ends this thread alone. A trap would poison the whole context.
#[inline(always)]
pub fn exit() -> ! {
    // SAFETY: a thread may stop at any point. Barriers and shuffles check for absent threads.
    unsafe { asm!("exit;", options(noreturn, nomem, nostack)) }
}

#[panic_handler]
fn report(info: &PanicInfo) -> ! {
    let message = info.message().as_str().unwrap_or("");
    let (file, line) = info.location().map_or(("", 1), |at| (at.file(), at.line()));
    // SAFETY: only the thread that sets the flag writes the report, which outlives every launch. The strings
    // are constants, so this reads no memory of the kernel's, and nothing has to be stored for it.
    unsafe {
        asm!(
            with_status!(gpu_layout_abi::report_panic!("{}", "{}", "{}", "{}", "{}")),
            in(reg64) file.as_ptr(), in(reg64) file.len(), in(reg64) message.as_ptr(), in(reg64) message.len(),
            in(reg64) u64::from(line.max(1)),
            options(noreturn, nomem, nostack),
        )
    }
}
