//! The device's side of a stream's panic report. `backend/cuda/status.rs` is the other side.
//!
//! The first parameter of every kernel is the address of its stream's status: a flag, then the address of
//! the report.

use core::{
    arch::asm,
    panic::{Location, PanicInfo},
    ptr,
};

gpu_layout_abi::llvm_intrinsics! {
    #[link_name = gpu_layout_abi::invocation_intrinsic!()]
    safe fn mark_start(word: u32, unused: *const u8, also_unused: *const u8, number: u32) -> u32;
}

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

/// Most such numbers have only 32 bits in the kernel. Reported whole, they would be widened there, and take twice the registers.
#[inline(always)]
fn halves([x, y, z]: [usize; 3]) -> [u32; 6] {
    [x as u32, (x >> 32) as u32, y as u32, (y >> 32) as u32, z as u32, (z >> 32) as u32]
}

/// The running invocation, which a panic's report names.
pub struct Invocation;

impl Invocation {
    #[inline(always)]
    pub fn start(position: [usize; 3]) -> Self {
        let words = halves(position);
        crate::unrolled!(number in batch 6 => mark_start(words[number], ptr::null(), ptr::null(), number as u32));
        Self
    }

    #[inline(always)]
    pub fn end(self) {}
}

/// Panics, and reports the first `rank` numbers of an index and of the extent that it lies outside.
#[inline(always)]
#[track_caller]
pub fn out_of_bounds(rank: usize, index: [usize; 3], extent: [usize; 3]) -> ! {
    report_bounds(Location::caller(), rank, index, extent)
}

#[inline(always)]
fn report_bounds(at: &Location, rank: usize, index: [usize; 3], extent: [usize; 3]) -> ! {
    let (message, index, extent) = ("index out of bounds", halves(index), halves(extent));
    // SAFETY: as in `report`.
    unsafe {
        asm!(
            with_status!(gpu_layout_abi::report_panic!(
                "{0}", "{1}", "{2}", "{3}", "{4}",
                "st.u32 [details+80], {5}; st.u32 [details+88], {6}; st.u32 [details+92], {7}; st.u32 [details+96], {8}; \
                 st.u32 [details+100], {9}; st.u32 [details+104], {10}; st.u32 [details+108], {11}; \
                 st.u32 [details+112], {12}; st.u32 [details+116], {13}; st.u32 [details+120], {14}; \
                 st.u32 [details+124], {15}; st.u32 [details+128], {16}; st.u32 [details+132], {17};"
            )),
            in(reg64) at.file().as_ptr(), in(reg64) at.file().len(), in(reg64) message.as_ptr(), in(reg64) message.len(),
            in(reg64) u64::from(at.line().max(1)), in(reg32) rank as u32,
            in(reg32) index[0], in(reg32) index[1], in(reg32) index[2], in(reg32) index[3], in(reg32) index[4], in(reg32) index[5],
            in(reg32) extent[0], in(reg32) extent[1], in(reg32) extent[2], in(reg32) extent[3], in(reg32) extent[4], in(reg32) extent[5],
            options(noreturn, nomem, nostack),
        )
    }
}

#[unsafe(export_name = gpu_layout_abi::out_of_bounds_symbol!())]
fn out_of_bounds_in_core(index: usize, len: usize, at: &Location) -> ! {
    report_bounds(at, 1, [index, 0, 0], [len, 1, 1])
}
