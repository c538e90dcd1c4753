//! Finds a kernel's GPU code, which for a generic kernel may be in any crate of the program.

use crate::kernel::Kernel;
use gpu_layout_runtime::image::{Image, Variant};
use std::{
    any::{TypeId, type_name},
    collections::BTreeMap,
    sync::{PoisonError, RwLock},
};

const NOT_INSTANTIATED: &str = gpu_layout_abi::unavailable!(
    "list this instance in `#[kernel(for <…>)]`, or in `gpu_layout::instantiate!(…)` in a library whose build.rs \
     compiles kernels"
);

/// Finds the GPU code of some concrete kernels by their marker types. `instantiate!` submits these.
pub struct Registration(pub fn(TypeId) -> Option<&'static Image>);

inventory::collect!(Registration);

pub(super) fn image<K: Kernel>() -> &'static Image {
    find(TypeId::of::<K>(), type_name::<K>(), &K::LISTED)
}

fn find(kernel: TypeId, name: &'static str, listed: &Registration) -> &'static Image {
    if let Some(image) = listed.0(kernel).filter(|image| image.has(Variant::General)) {
        return image;
    }
    static FOUND: RwLock<BTreeMap<TypeId, &Image>> = RwLock::new(BTreeMap::new());
    if let Some(image) = FOUND.read().unwrap_or_else(PoisonError::into_inner).get(&kernel) {
        return image;
    }
    FOUND.write().unwrap_or_else(PoisonError::into_inner).entry(kernel).or_insert_with(|| {
        let candidates = inventory::iter::<Registration>()
            .map(|each| each.0)
            .chain([listed.0])
            .filter_map(|find| find(kernel));
        // Several crates may name one instance, and not all need have been compiled for the GPU.
        let best = candidates.max_by_key(|image| image.has(Variant::General));
        best.unwrap_or_else(|| Box::leak(Box::new(Image::new(name, 0, NOT_INSTANTIATED))))
    })
}
