//! What the entry points of both devices do for each record.

use super::{
    Kernel,
    params::{Param, Position},
};
use gpu_layout_runtime::target::Invocation;

pub(crate) type Shared<K> = <<K as Kernel>::Params as Param>::Shared;
pub(crate) type Partial<K> = <<K as Kernel>::Params as Param>::Partial;

/// Runs the body for a batch of `R` records: all the loads, then the bodies, then all the stores.
///
/// # Safety
///
/// The conditions of [`Param`] must hold.
#[inline(always)]
pub(crate) unsafe fn invoke<K: Kernel, const R: usize>(
    shared: &Shared<K>,
    partial: &mut Partial<K>,
    position: Position,
) {
    // SAFETY: the caller's promise.
    unsafe {
        let mut slots = K::Params::open::<R>(shared, position);
        gpu_layout_runtime::unrolled!(r in batch R => {
            let invocation = Invocation::start(position.nth(r));
            K::call(K::Params::lend::<R>(shared, &mut slots, partial, position, r));
            invocation.end();
        });
        K::Params::close::<R>(shared, &slots, position);
    }
}
