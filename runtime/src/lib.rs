//! Devices, streams and memory for `gpu-layout`: the part that the CUDA runtime API plays in a C++ program, for a GPU or the
//! CPU.
//!
//! Do not depend on this crate directly. `gpu-layout` re-exports everything meant for programs, so the examples here say `use
//! gpu_layout::...`.
//!
//! | to | use | in CUDA |
//! |---|---|---|
//! | choose a GPU or the CPU | [`Device`] | `cudaSetDevice` |
//! | order and overlap work | [`Stream`] | `cudaStream_t` |
//! | time work, or wait for a part of it | [`Event`] | `cudaEvent_t` |
//! | handle a failure | [`Error`], [`KernelPanic`] | `cudaError_t` |
//! | choose where containers get their memory | [`memory`] | `cudaMallocAsync`, RMM's resources |
//! | see where the time goes | [`profile`] | Nsight Systems |
//! | point into padded rows | [`PitchedPtr`], [`PitchedPtrMut`] | `cudaPitchedPtr` |
//!
//! The elements of a container are called *records*, and each of their scalar fields is a *column*. This crate knows where the
//! columns lie and how wide they are, and nothing of their Rust types. Its hidden modules serve `gpu-layout` alone, and change
//! without notice.

#![cfg_attr(gpu_build, feature(core_intrinsics, link_llvm_intrinsics, stdarch_nvptx))]

/// Compiles the enclosed items for the host only.
#[doc(hidden)]
#[macro_export]
macro_rules! host_only {
    ($($item:item)*) => { $(#[cfg(not(gpu_build))] $item)* };
}

#[doc(hidden)]
pub mod atomic;
#[doc(hidden)]
pub mod mapping;
#[doc(hidden)]
pub mod target;

mod copy_plan;
mod pitched;
mod unrolled;

pub use pitched::{PitchedPtr, PitchedPtrMut};

host_only! {
    mod backend;
    mod device;
    mod error;
    mod event;
    mod kernel_panic;
    mod stream;

    pub mod memory;

    #[doc(hidden)]
    pub mod buffer;
    #[doc(hidden)]
    pub mod image;
    #[doc(hidden)]
    pub mod launch;
    pub mod profile;
    #[doc(hidden)]
    pub mod recording;
    #[doc(hidden)]
    pub mod transfer;

    #[doc(hidden)]
    pub use backend::cuda::foreign;
    pub use device::Device;
    pub use error::{Error, Result};
    pub use event::Event;
    pub use kernel_panic::KernelPanic;
    pub use stream::Stream;
}
