//! The CPU's entry points: plain loops, compiled for each instruction set and left to the vectoriser.

use crate::{
    accumulate::{LANES, MAX_GROUPS, group_len, pairwise},
    kernel::{
        Kernel,
        invoke::{Shared, invoke},
        params::{
            Param, Position,
            signature::{ACCUMULATES, FINISHES, GATHERS, GRID, TEAM},
            words::Reader,
        },
    },
    layout::FEWEST_PACKED_LANES,
};
use gpu_layout_runtime::{
    launch::CpuEntry,
    mapping::Region,
    target::cpu::{Loop, run_vectorized},
};
use std::ops::Range;

/// Keeps the function that launches a kernel, and drops the one that stands in for it in the GPU build.
#[doc(hidden)]
#[macro_export]
macro_rules! __launcher {
    ({ $($launcher:tt)* } or { $($stand_in:tt)* }) => { $($launcher)* };
}

/// Defines `__image`, which finds the GPU code of some instances of a kernel by their marker types. Only the kernel's launcher
/// refers to it, so the linker drops the code of a kernel that a program never launches.
#[doc(hidden)]
#[macro_export]
macro_rules! __register_kernel {
    ($name:ident, $bundle:expr, $(($kernel:ty, $hash:literal))*) => {
        $(const _: () = <$kernel as $crate::__private::Kernel>::CHECK;)*

        #[allow(dead_code, unused_variables)]
        fn __image(kernel: ::core::any::TypeId) -> ::core::option::Option<&'static $crate::__private::Image> {
            static __BUNDLE: &::core::primitive::str = $bundle;
            $(if kernel == ::core::any::TypeId::of::<$kernel>() {
                static __IMAGE: $crate::__private::Image =
                    $crate::__private::Image::new(::core::stringify!($name), $crate::__kernel_id!($hash), __BUNDLE);
                return ::core::option::Option::Some(&__IMAGE);
            })*
            ::core::option::Option::None
        }
    };
}

/// Defines the items of `Kernel` that only the host has.
#[doc(hidden)]
#[macro_export]
macro_rules! __cpu_entry_points {
    ($image:ident) => {
        const LISTED: $crate::__private::Registration = $crate::__private::Registration($image);

        #[inline(never)]
        fn entry_points() -> $crate::__private::entry::EntryPoints {
            $crate::__private::entry::EntryPoints::of::<Self>()
        }
    };
}

/// A kernel's loops.
pub struct EntryPoints {
    /// Every argument is in plain columns.
    pub(crate) columns: CpuEntry,
    /// The domain is a line. Its records lie in packed columns, in runs that start at multiples of the narrowest tile.
    pub(crate) tiles: CpuEntry,
    /// Any layout.
    pub(crate) general: CpuEntry,
}

impl EntryPoints {
    #[inline(always)]
    pub fn of<K: Kernel>() -> Self {
        let general: CpuEntry = run_vectorized::<Tasks<K, false>>;
        // A loop that gathers or cooperates would not be vectorised anyway.
        let tiles = if const { K::Params::SIGNATURE.has(TEAM | GRID | GATHERS | ACCUMULATES) } {
            general
        } else {
            run_vectorized::<Tiles<K>>
        };
        Self { columns: run_vectorized::<Tasks<K, true>>, tiles, general }
    }
}

/// The loop over some of a launch's tasks, which are records, groups of records, or teams.
struct Tasks<K, const FLAT: bool>(K);

impl<K: Kernel, const FLAT: bool> Loop for Tasks<K, FLAT> {
    const STREAMS: bool = FLAT && !K::Params::SIGNATURE.has(TEAM | GATHERS);

    // The general loop takes plain columns too.
    type Fallback = Tasks<K, false>;
    type Home = K;

    #[inline(always)]
    unsafe fn run(words: &[u64], tasks: Range<usize>) {
        // SAFETY: the caller's promise.
        unsafe { run::<K, FLAT>(words, tasks) }
    }
}

/// The loop over records in tiles. It takes each run of records as a few short plain columns.
struct Tiles<K>(K);

impl<K: Kernel> Loop for Tiles<K> {
    const STREAMS: bool = false;

    type Fallback = Tasks<K, false>;
    type Home = K;

    #[inline(always)]
    unsafe fn run(words: &[u64], tasks: Range<usize>) {
        const RUN: usize = FEWEST_PACKED_LANES;
        // SAFETY: the caller's promise. No run crosses a multiple of `RUN`, so each stays in one tile.
        unsafe {
            let mut reader = Reader::new(words.as_ptr(), false, false);
            reader.domain = [reader.domain[0], 1, 1];
            let (mut next, end) = (tasks.start, tasks.end.min(reader.domain[0]));
            let shared = K::Params::decode(&mut reader);
            while next < end {
                let (run, len) = (K::Params::in_tile(shared, next), (RUN - next % RUN).min(end - next));
                for lane in 0..len {
                    invoke::<K, 1>(&run, &mut { K::Params::NO_PARTIAL }, Position::new([next + lane, 0, 0]));
                }
                next += len;
            }
        }
    }
}

#[inline(always)]
unsafe fn run<K: Kernel, const FLAT: bool>(words: &[u64], tasks: Range<usize>) {
    // SAFETY: the caller's promise. The tasks stand for disjoint positions inside the domain.
    unsafe {
        let mut reader = Reader::new(words.as_ptr(), FLAT, false);
        if const { !FLAT && K::Params::SIGNATURE.has(FINISHES) }
            && let Some(round) = reader.round()
        {
            for task in tasks {
                K::Params::finish(&mut Reader::new(words.as_ptr(), FLAT, false), round, task);
            }
            return;
        }
        if const { K::Params::SIGNATURE.has(TEAM | GRID) } {
            // This stands in for a block's shared memory, and has its alignment.
            let mut memory = Box::<[u128]>::new_uninit_slice(reader.shared_bytes.div_ceil(16));
            reader.shared = memory.as_mut_ptr().cast();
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
