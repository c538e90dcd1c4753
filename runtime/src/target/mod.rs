//! What code that runs in kernels needs of the processor under it.
//!
//! Each target is a folder that supplies the items listed here: `host` for the CPU, and `nvptx` for NVIDIA's GPUs.
//! Code above this module is written once. Where the CPU and a GPU need different code there, it is a pair of files
//! named `cpu.rs` and `gpu.rs`, which may also use the module of that name below.

#[cfg_attr(not(gpu_build), path = "host/mod.rs")]
#[cfg_attr(all(gpu_build, target_arch = "nvptx64"), path = "nvptx/mod.rs")]
mod current;

#[cfg(not(gpu_build))]
#[cfg_attr(target_arch = "x86_64", path = "host/x86_64.rs")]
#[cfg_attr(not(target_arch = "x86_64"), path = "host/portable.rs")]
mod instruction_set;

// Each target also implements the traits of `crate::atomic`.
pub use current::{
    OFFSET_EACH_COLUMN,
    atomic::{add_floats, fence, leave_if_failed, pause, pause_polling, poll},
    device_address, is_small_launch, keep_narrow, keep_together, not_unrolled,
    panic::{Invocation, out_of_bounds},
    prefetch, print_line, read_only_address, unroll,
};

/// Two forms of `1 / x` for each type: `recip_normal`, which is correctly rounded unless `x` is extreme, and
/// `recip_fast`, which is within 2 units in the last place.
pub mod float {
    pub use super::current::float::{f32, f64};
}

/// The hardware's approximations, each of which is `None` on a target that has none, and whether the kernel has asked
/// for them with its option `fast_math`.
pub mod approximate {
    pub use super::current::float::approximate::{cos, exp, is_wanted, ln, rsqrt, sin, sqrt};
}

/// What only the CPU has.
#[cfg(not(gpu_build))]
pub mod cpu {
    pub use super::{current::Loop, instruction_set::run_vectorized};
    pub use crate::backend::cpu::tasks::spread;
}

/// What every GPU has, and the CPU has not.
#[cfg(gpu_build)]
pub mod gpu {
    pub use super::current::{
        barrier::{arrive_and_wait, barrier, stop_threading, warp_barrier},
        block, block_size, grid_size, mark_fast_math, opaque,
        panic::{exit, has_failed},
        proven, shared_memory, thread, thread_afresh,
        warp::{agreeing, ballot, shuffle, shuffle_bytes},
    };
}
