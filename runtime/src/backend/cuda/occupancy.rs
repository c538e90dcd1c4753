//! What a compiled function takes of a multiprocessor, and whether the details of its panics are worth that.
//!
//! For each function here, the context of the `CUfunction` must be bound.

use super::{context::Context, driver::call, sys};
use crate::{Result, kernel_panic::DETAILS_VARIABLE, launch::GpuWork};
use gpu_layout_abi::store_of_detail;
use std::env;

/// A GPU holds at least this many times the threads of a small launch.
pub(super) const SMALL_SHARE: usize = 4;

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

/// The numbers in a panic's report keep registers busy. Where that lowers the occupancy or spills, it can cost a quarter of the
/// speed, so this returns a function that reports only the kernel, the place and the message.
///
/// A multiprocessor has `room` for so many threads, and `detailed` is what `load` has made of `ptx`.
pub(super) fn lean_if_faster(
    work: &GpuWork,
    room: usize,
    detailed: sys::CUfunction,
    ptx: &str,
    load: impl Fn(&str) -> Result<sys::CUfunction>,
) -> Result<sys::CUfunction> {
    let blocks = blocks_at_once(detailed, work)?;
    let is_full = (blocks + 1) * work.block[0] * work.block[1] > room;
    if is_full
        || !ptx.contains(store_of_detail!())
        || env::var_os(DETAILS_VARIABLE).is_some_and(|value| value == "1")
    {
        return Ok(detailed);
    }
    let lean = load(&without_details(ptx))?;
    let stack = |function| attribute(function, sys::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
    Ok(if blocks_at_once(lean, work)? > blocks || stack(lean)? < stack(detailed)? { lean } else { detailed })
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
    fn only_the_details_of_a_report_are_left_out() {
        let ptx = "st.u64 [status+8], %rd1; st.u32 [details+56], %r2; st.u32 [details+60], 0; exit;";
        assert_eq!(without_details(ptx), "st.u64 [status+8], %rd1;   exit;");
    }
}
