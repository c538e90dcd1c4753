//! Devices, streams and memory for `gpu-layout`. Of records, this crate knows where their columns lie and how wide
//! they are, and nothing of their Rust types.
//!
//! Programs use it through `gpu-layout`, which re-exports everything meant for them. Hidden modules serve
//! that crate alone and change without notice.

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
