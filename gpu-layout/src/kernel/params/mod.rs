//! The kinds of kernel parameter, one to a file.
//!
//! A launch's arguments travel as 64-bit words. Each file has an encoder, which writes an argument's words on the
//! host, beside the decoder, which reads them on either device and gives the kernel's body its parameter.

mod append;
pub(crate) mod fields;
pub(crate) mod finished;
mod grid;
#[doc(hidden)]
pub(crate) mod group;
pub(crate) mod index;
pub(crate) mod on_device;
pub(crate) mod record;
mod reference;
mod team;
pub(crate) mod tile;
mod total;
mod value;
pub(crate) mod view;

mod list;
#[doc(hidden)]
mod param;
mod parameter;
pub(crate) mod signature;
#[doc(hidden)]
pub mod spelling;
pub(crate) mod words;

pub use param::{Param, Position};
pub use parameter::Parameter;

crate::host_only! {
    pub(crate) mod argument;
    pub(crate) mod call;
}

/// Says what a caller may pass for a parameter, and how that becomes words.
///
/// Each rule reads `[generics] Argument => Parameter, |argument, call| body`, and implements `Bind`. The body sees a
/// `Call`, and the traits `Readable` and `Writable`.
macro_rules! encoder {
    ($([$($generics:tt)*] $argument:ty => $parameter:ty, |$this:pat_param, $call:ident| $body:expr;)*) => {
        // The GPU launches nothing, and has no containers.
        $crate::host_only! { const _: () = {
            #[allow(unused_imports)]
            use $crate::container::{Readable, Writable};
            $(
                // SAFETY: each encoder stands beside its decoder.
                #[doc(hidden)]
                unsafe impl<$($generics)*> $crate::kernel::params::argument::Bind<$parameter> for $argument {
                    #[inline]
                    fn bind<'a>(self, $call: &mut $crate::kernel::params::call::Call<'a>) -> $crate::Result<()>
                    where
                        Self: 'a,
                    {
                        let $this = self;
                        $body
                    }
                }
            )*
        }; }
    };
}
use encoder;

/// Implements `Param` for a parameter that stores nothing back: its item follows from its words and its
/// position.
macro_rules! decoder {
    (
        [$($generics:tt)*] $type:ty, lent as $item:ty, $signature:expr,
        decode: |$words:ident| -> $shared_type:ty $decode:block
        lend: |$shared:pat_param, $at:pat_param| $lend:expr $(,)?
    ) => {
        impl<$($generics)*> $crate::kernel::params::Param for $type {
            const SIGNATURE: $crate::kernel::params::signature::Signature = $signature;
            const NO_PARTIAL: () = ();

            type Shared = $shared_type;
            type Slots<const R: usize> = ();
            type Partial = ();
            type Item<'a> = $item;

            #[inline(always)]
            #[allow(unused_unsafe)]
            unsafe fn decode($words: &mut $crate::kernel::params::words::Reader) -> Self::Shared {
                // SAFETY: the caller's promise.
                unsafe { $decode }
            }

            #[inline(always)]
            unsafe fn open<const R: usize>(_: &Self::Shared, _: $crate::kernel::params::Position) {}

            #[inline(always)]
            #[allow(unused_unsafe)]
            unsafe fn lend<'a, const R: usize>(
                shared: &'a Self::Shared,
                _: &'a mut (),
                _: &'a mut (),
                position: $crate::kernel::params::Position,
                r: usize,
            ) -> Self::Item<'a> {
                let ($shared, $at) = (*shared, position.nth(r));
                // SAFETY: the argument's borrow allows what the item does, and the position is this thread's.
                unsafe { $lend }
            }
        }
    };
}
use decoder;
