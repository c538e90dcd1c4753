//! The CPU's entry points: plain loops, compiled for each instruction set and left to the vectoriser.

use super::{
    Kernel,
    param::{Param, Position, Shared, invoke},
    signature::{ACCUMULATES, GATHERS, GRID, TEAM},
    words::Reader,
};
use crate::{
    accumulate::{LANES, MAX_GROUPS, group_len, pairwise},
    team::SharedMemory,
};
use gpu_layout_runtime::mapping::Region;
use std::ops::Range;

/// Runs some of a launch's tasks, which are records, groups of records, or teams.
///
/// # Safety
///
/// The words must be those that the host made for this kernel, and no task may be run twice.
// Only ever called through a pointer. The attribute lets a crate reuse the copy that a dependency has compiled.
#[inline(never)]
pub(super) unsafe fn run<K: Kernel, const FLAT: bool>(words: &[u64], tasks: Range<usize>) {
    #[cfg(target_arch = "x86_64")]
    {
        macro_rules! with_features {
            ($when:expr, $($feature:tt),*) => {{
                $(#[target_feature(enable = $feature)])*
                unsafe fn wide<K: Kernel, const FLAT: bool>(words: &[u64], tasks: Range<usize>) {
                    // SAFETY: the caller's promise.
                    unsafe { run_here::<K, FLAT>(words, tasks) }
                }
                if const { $when } $(&& is_x86_feature_detected!($feature))* {
                    // SAFETY: the caller's promise, and the processor has the features.
                    return unsafe { wide::<K, FLAT>(words, tasks) };
                }
            }};
        }
        // With AVX-512 the optimiser uses gather instructions, which many processors run slower than plain loads.
        with_features!(
            FLAT && !K::Params::SIGNATURE.has(TEAM | GATHERS),
            "avx512f",
            "avx512bw",
            "avx512dq",
            "avx512vl",
            "fma",
            "bmi2"
        );
        with_features!(true, "avx2", "fma", "bmi2");
    }
    // SAFETY: the caller's promise. The general loop takes plain columns too, and few x86 processors get this
    // far, so they do without another copy of the kernel to compile.
    unsafe {
        if const { FLAT && cfg!(target_arch = "x86_64") } {
            run::<K, false>(words, tasks);
        } else {
            run_here::<K, FLAT>(words, tasks);
        }
    }
}

#[inline(always)]
unsafe fn run_here<K: Kernel, const FLAT: bool>(words: &[u64], tasks: Range<usize>) {
    // SAFETY: the caller's promise. The tasks stand for disjoint positions inside the domain.
    unsafe {
        let mut reader = Reader::new(words.as_ptr(), FLAT);
        if const { K::Params::SIGNATURE.has(TEAM | GRID) } {
            let mut memory = SharedMemory::new(reader.shared_bytes);
            reader.shared = memory.base();
            let shared = K::Params::decode(&mut reader);
            for team in tasks {
                invoke::<K, 1>(&shared, &mut { K::Params::NO_PARTIAL }, Position::new([team, 0, 0]));
            }
            return;
        }
        if FLAT && const { K::Params::SIGNATURE.rank == 1 } {
            reader.domain = [reader.domain[0], 1, 1];
        }
        let (region, shared) = (Region::dense(reader.domain), K::Params::decode(&mut reader));
        if const { K::Params::SIGNATURE.has(ACCUMULATES) } {
            for group in tasks {
                group_total::<K>(&shared, region, group);
            }
            return;
        }
        let (mut next, end) = (tasks.start, tasks.end.min(region.count()));
        while next < end {
            let [first, y, z] = region.position(next);
            let last = region.extent[0].min(first + (end - next));
            for x in first..last {
                invoke::<K, 1>(&shared, &mut { K::Params::NO_PARTIAL }, Position::new([x, y, z]));
            }
            next += last - first;
        }
    }
}

#[inline(always)]
unsafe fn group_total<K: Kernel>(shared: &Shared<K>, region: Region, group: usize) {
    let (len, step) = (region.count(), group_len(region.count(), MAX_GROUPS));
    let mut lanes = [K::Params::NO_PARTIAL; LANES];
    let (mut row, end) = (group * step, len.min((group + 1) * step));
    // SAFETY: the caller's promise.
    unsafe {
        while row < end {
            for (lane, partial) in lanes.iter_mut().enumerate().take(end - row) {
                let at =
                    if len == region.extent[0] { [row + lane, 0, 0] } else { region.position(row + lane) };
                invoke::<K, 1>(shared, partial, Position::new(at));
            }
            row += LANES;
        }
        K::Params::publish(shared, group, pairwise(&mut lanes, K::Params::merge));
    }
}
