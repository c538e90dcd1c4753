//! One shared instance of each resource type.

use super::{MemoryResource, resource::forward_to};
use parking_lot::Mutex;
use std::{
    any::{Any, TypeId},
    collections::BTreeMap,
    fmt,
    marker::PhantomData,
};

/// A resource of no size that stands for the one global instance of `R`, made on first use.
///
/// ```
/// use gpu_layout::{memory::{Global, Statistics}, prelude::*};
///
/// let _numbers: GpuVec<u32> = GpuVec::with_capacity_in(&Device::best()?, 8, Global::<Statistics>::default())?;
/// assert_eq!(Global::<Statistics>::get().usage().allocations, 1);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[doc(alias = "get_global_resource")]
pub struct Global<R>(PhantomData<fn() -> R>);

impl<R: MemoryResource + Default> Global<R> {
    /// Returns the global instance of `R`.
    pub fn get() -> &'static R {
        static INSTANCES: Mutex<BTreeMap<TypeId, &(dyn Any + Send + Sync)>> = Mutex::new(BTreeMap::new());
        let known = INSTANCES.lock().get(&TypeId::of::<R>()).copied();
        let instance = known.unwrap_or_else(|| {
            // Made outside the lock, since it may use another global resource.
            let fresh = Box::new(R::default());
            *INSTANCES.lock().entry(TypeId::of::<R>()).or_insert_with(|| Box::leak(fresh))
        });
        instance.downcast_ref().expect("instances are filed under their own type")
    }
}

// SAFETY: every call goes to one resource, which is never dropped.
unsafe impl<R: MemoryResource + Default> MemoryResource for Global<R> {
    forward_to!(|_this| Self::get());
}

impl<R> Clone for Global<R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Global<R> {}

impl<R> Default for Global<R> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<R> fmt::Debug for Global<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(std::any::type_name::<Self>())
    }
}
