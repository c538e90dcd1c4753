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

/// The GPU code of one concrete kernel. `#[kernel]` and `instantiate!` submit these.
pub struct Registration {
    kernel: fn() -> TypeId,
    image: &'static Image,
}

impl Registration {
    /// Says that `image` is the code of `K`.
    pub const fn new<K: Kernel>(image: &'static Image) -> Self {
        Self { kernel: TypeId::of::<K>, image }
    }
}

inventory::collect!(Registration);

pub(super) fn image<K: Kernel>() -> &'static Image {
    find(TypeId::of::<K>(), type_name::<K>())
}

fn find(kernel: TypeId, name: &'static str) -> &'static Image {
    static FOUND: RwLock<BTreeMap<TypeId, &Image>> = RwLock::new(BTreeMap::new());
    if let Some(image) = FOUND.read().unwrap_or_else(PoisonError::into_inner).get(&kernel) {
        return image;
    }
    FOUND.write().unwrap_or_else(PoisonError::into_inner).entry(kernel).or_insert_with(|| {
        let candidates = inventory::iter::<Registration>().filter(|each| (each.kernel)() == kernel);
        // Several crates may name one instance, and not all need have been compiled for the GPU.
        let best = candidates.map(|each| each.image).max_by_key(|image| image.has(Variant::General));
        best.unwrap_or_else(|| Box::leak(Box::new(Image::new(name, 0, NOT_INSTANTIATED))))
    })
}
