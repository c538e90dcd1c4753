//! What a compiled function takes of a multiprocessor, and how a large launch can take less.
//!
//! For each function here, the context of the `CUfunction` must be bound.

use super::{context::Context, driver::call, sys};
use crate::{Result, kernel_panic::DETAILS_VARIABLE, launch::GpuWork};
use gpu_layout_abi::{names::RESIDENT_DIRECTIVE, store_of_detail};
use std::env;

/// A GPU holds at least this many times the threads of a small launch.
pub(super) const SMALL_SHARE: usize = 4;

/// The registers of a multiprocessor, on every card that is supported.
const REGISTERS: usize = 65_536;

/// With no more resident threads than this, a multiprocessor often has none that is ready to run.
const FEW_THREADS: usize = 512;

/// Spilling this much costs less than another resident block gains.
const HARMLESS_SPILL_BYTES: usize = 16;

/// How a launch compares with the threads that a GPU can hold. A kernel may be compiled once for each.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Size {
    Small,
    Medium,
    /// The launch has more threads than the GPU can hold, so its occupancy matters.
    Large,
}

impl Size {
    /// A cooperative launch is never large, and the number of its blocks rests on the occupancy of one function.
    pub fn of(work: &GpuWork, context: &Context) -> Self {
        let (threads, held) = (work.threads(), context.multiprocessors * context.room[0]);
        if work.cooperative || (held / SMALL_SHARE + 1..=held).contains(&threads) {
            Self::Medium
        } else if threads > held {
            Self::Large
        } else {
            Self::Small
        }
    }
}

/// How many blocks one multiprocessor runs at once.
pub(super) fn blocks_at_once(function: sys::CUfunction, work: &GpuWork) -> Result<usize> {
    let (mut blocks, threads) = (0, (work.block[0] * work.block[1]) as i32);
    // SAFETY: modules are never unloaded, and the call only writes `blocks`.
    unsafe {
        call!(cuOccupancyMaxActiveBlocksPerMultiprocessor(&mut blocks, function, threads, work.shared_bytes))?
    };
    Ok(blocks as usize)
}

pub(super) fn attribute(function: sys::CUfunction, attribute: u32) -> Result<usize> {
    let mut value = 0;
    // SAFETY: modules are never unloaded, and the call only writes `value`.
    unsafe { call!(cuFuncGetAttribute(&mut value, attribute, function)) }.map(|()| value as usize)
}

/// Returns the function for a large launch. A multiprocessor has `room` for so many threads, and `usual` is what `load` has made of `ptx`.
///
/// The numbers in a panic's report keep registers busy. Where that lowers the occupancy or spills, it can cost a quarter of the
/// speed, so the function may report only the kernel, the place and the message. If it is then still a few registers short of
/// one more resident block, the driver is asked for that block.
pub(super) fn fastest(
    work: &GpuWork,
    room: usize,
    usual: sys::CUfunction,
    ptx: &str,
    load: impl Fn(&str) -> Result<sys::CUfunction>,
) -> Result<sys::CUfunction> {
    let (blocks, threads) = (blocks_at_once(usual, work)?, work.block[0] * work.block[1]);
    if (blocks + 1) * threads > room {
        return Ok(usual);
    }
    let stack = |function| attribute(function, sys::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
    let (mut best, mut ptx) = (usual, ptx.to_owned());
    if ptx.contains(store_of_detail!()) && env::var_os(DETAILS_VARIABLE).is_none_or(|value| value != "1") {
        ptx = without_details(&ptx);
        let lean = load(&ptx)?;
        if blocks_at_once(lean, work)? > blocks {
            return Ok(lean);
        } else if stack(lean)? < stack(usual)? {
            best = lean;
        }
    }
    let registers = attribute(best, sys::CU_FUNC_ATTRIBUTE_NUM_REGS)?;
    if nearly_fits_another_block(registers, blocks, threads) && !ptx.contains(RESIDENT_DIRECTIVE) {
        let tight = load(&with_residents(&ptx, blocks + 1))?;
        if blocks_at_once(tight, work)? > blocks && stack(tight)? <= stack(best)? + HARMLESS_SPILL_BYTES {
            return Ok(tight);
        }
    }
    Ok(best)
}

/// Whether few threads are resident, and giving up an eighth of their registers at most would make room for another block.
fn nearly_fits_another_block(registers: usize, blocks: usize, threads: usize) -> bool {
    // A thread's registers are allocated eight at a time.
    let fitting = REGISTERS / ((blocks + 1) * threads) / 8 * 8;
    blocks * threads <= FEW_THREADS && (fitting + 1..=fitting * 8 / 7).contains(&registers)
}

/// Asks for registers for so many resident blocks. The entry point must not ask already.
pub(super) fn with_residents(ptx: &str, blocks: usize) -> String {
    ptx.replacen("\n.maxntid ", &format!("\n{RESIDENT_DIRECTIVE}{blocks}\n.maxntid "), 1)
}

fn without_details(ptx: &str) -> String {
    let mut parts = ptx.split(store_of_detail!());
    let first = parts.next();
    first.into_iter().chain(parts.filter_map(|part| Some(part.split_once(';')?.1))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_block_is_asked_for_only_just_above_its_limit_of_registers() {
        let asked =
            Vec::from_iter((1..256).filter(|&registers| nearly_fits_another_block(registers, 2, 256)));
        assert_eq!(asked, Vec::from_iter(81..=91));
        assert!(!nearly_fits_another_block(65, 3, 256), "enough threads are resident");
    }

    #[test]
    fn only_the_details_of_a_report_are_left_out() {
        let ptx = "st.u64 [status+8], %rd1; st.u32 [details+56], %r2; st.u32 [details+60], 0; exit;";
        assert_eq!(without_details(ptx), "st.u64 [status+8], %rd1;   exit;");
    }
}
