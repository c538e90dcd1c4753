//! From a call on the host to the kernel's body on either device.
//!
//! The host writes the arguments as words (`argument`, `call`). A driver (`cpu`, `gpu`) reads them back
//! through each parameter's `Param` and calls the body.

mod macros;
pub(crate) mod param;
pub mod parameter;
pub(crate) mod signature;
pub(crate) mod words;

#[cfg(gpu_build)]
pub mod gpu;

crate::host_only! {
    pub(crate) mod argument;
    pub(crate) mod call;
    mod cpu;
    #[doc(hidden)]
    pub(crate) mod registry;
}

use param::Param;

/// What `#[kernel]` implements for a marker type.
#[doc(hidden)]
pub trait Kernel: 'static {
    /// The parameters as nested pairs.
    type Params: Param;

    const NAME: &'static str;
    const BLOCK: usize = 256;
    /// The blocks that a multiprocessor should have registers for, or 0.
    const RESIDENT: usize = 0;

    /// Evaluating this reports a kernel that cannot work.
    const CHECK: () = <Self::Params as Param>::SIGNATURE.check(Self::BLOCK);

    /// The body.
    ///
    /// # Safety
    ///
    /// The kernel may be an `unsafe fn`, whose launcher is then unsafe too.
    unsafe fn call(items: <Self::Params as Param>::Item<'_>);
}
