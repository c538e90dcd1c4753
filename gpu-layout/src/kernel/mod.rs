//! From a call on the host to the kernel's body on either device.
//!
//! The host writes the arguments as words (`params`), and picks a grid (`launch`). An entry point (`entry`) reads
//! them back, and calls the body for each of its records (`invoke`).

// Besides its entry points, each twin defines the macros `__launcher!`, `__cpu_entry_points!` and
// `__register_kernel!`, which `#[kernel]` expands to. That keeps every `cfg` out of the user's crate.
#[cfg_attr(not(gpu_build), path = "entry/cpu.rs")]
#[cfg_attr(gpu_build, path = "entry/gpu.rs")]
#[doc(hidden)]
pub mod entry;
mod invoke;
pub(crate) mod params;

crate::host_only! {
    pub(crate) mod launch;
}

use params::Param;

/// What `#[kernel]` implements for a marker type.
#[doc(hidden)]
pub trait Kernel: 'static {
    /// The parameters as nested pairs.
    type Params: Param;

    const NAME: &'static str;
    const BLOCK: usize = 256;
    /// The blocks that a multiprocessor should have registers for, or 0.
    const RESIDENT: usize = 0;
    /// The bytes of a GPU thread's stack that recursion may use, or 0 to let the build choose.
    const STACK: usize = 0;

    /// Whether the GPU may fuse and approximate.
    const FAST_MATH: bool;

    /// Evaluating this reports a kernel that cannot work.
    const CHECK: () = <Self::Params as Param>::SIGNATURE.check(Self::BLOCK);

    crate::host_only! {
        /// Finds the GPU code of the instances that the kernel's own attribute lists.
        const LISTED: launch::registry::Registration;

        /// Returns the CPU's loops. Unless the kernel is generic, they are compiled in its own crate, where its helpers
        /// can be inlined into them.
        fn entry_points() -> entry::EntryPoints;
    }

    /// The body.
    ///
    /// # Safety
    ///
    /// The kernel may be an `unsafe fn`, whose launcher is then unsafe too.
    unsafe fn call(items: <Self::Params as Param>::Item<'_>);
}

/// The number that tells a concrete kernel from all others, given the hash of its source.
#[doc(hidden)]
#[macro_export]
macro_rules! __kernel_id {
    ($hash:literal) => {
        $crate::__private::mix(
            $crate::__private::mix_text($hash, ::core::module_path!()),
            (::core::line!() as u64) << 32 | ::core::column!() as u64,
        )
    };
}
