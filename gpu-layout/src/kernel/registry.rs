//! Finds a kernel's GPU code, which for a generic kernel may be in any crate of the program.

use super::Kernel;
use gpu_layout_runtime::image::{Image, Variant};
use std::{
    any::{TypeId, type_name},
    collections::BTreeMap,
    sync::{PoisonError, RwLock},
};

static IMAGES: RwLock<BTreeMap<TypeId, &Image>> = RwLock::new(BTreeMap::new());

const NOT_INSTANTIATED: &str = gpu_layout_abi::unavailable!(
    "list this instance in `#[kernel(for <…>)]`, or in \
    `gpu_layout::instantiate!(…)` in a library whose build.rs compiles kernels"
);

/// The loader calls this before `main`, for each concrete kernel.
pub fn register<K: Kernel>(image: &'static Image) -> &'static Image {
    let mut images = IMAGES.write().unwrap_or_else(PoisonError::into_inner);
    // Several crates may name one instance, and not all need have been compiled for the GPU.
    let known = images.entry(TypeId::of::<K>()).and_modify(|known| {
        if !known.has(Variant::General) {
            *known = image;
        }
    });
    known.or_insert(image)
}

pub(super) fn image<K: Kernel>() -> &'static Image {
    let known = IMAGES.read().unwrap_or_else(PoisonError::into_inner).get(&TypeId::of::<K>()).copied();
    known.unwrap_or_else(|| {
        register::<K>(Box::leak(Box::new(Image::new(type_name::<K>(), 0, NOT_INSTANTIATED))))
    })
}
