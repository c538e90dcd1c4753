//! The GPU code that `gpu-layout-build` embeds in a program.

use crate::{Error, Result};
use gpu_layout_abi::bundle::{self, Entry};
use std::sync::OnceLock;

pub use gpu_layout_abi::bundle::{Fingerprint, Variant};

/// One kernel's GPU code, or the reason why it has none.
pub struct Image {
    pub name: &'static str,
    id: u64,
    bundle: &'static str,
    entries: OnceLock<Vec<Entry<'static>>>,
}

impl Image {
    /// `bundle` is in the format that `gpu-layout-build` writes, and may hold other kernels too.
    pub const fn new(name: &'static str, id: u64, bundle: &'static str) -> Self {
        Self { name, id, bundle, entries: OnceLock::new() }
    }

    pub fn has(&self, variant: Variant) -> bool {
        self.find(variant).is_some()
    }

    /// Checks that the kernel's local variables fit a thread's stack of `limit` bytes, as far as the GPU build has
    /// measured them.
    pub(crate) fn expect_stack_within(&self, variant: Variant, limit: usize) -> Result<()> {
        match self.find(variant).map(|entry| entry.properties.stack) {
            Some(bytes) if bytes > limit as u64 => Err(Error::TooLarge {
                what: format!("a stack of {bytes} bytes for each thread of kernel `{}`", self.name),
                limit,
            }),
            _ => Ok(()),
        }
    }

    fn find(&self, variant: Variant) -> Option<&Entry<'static>> {
        let parse = || bundle::entries(self.bundle).filter(|entry| entry.properties.id == self.id).collect();
        self.entries.get_or_init(parse).iter().find(|entry| entry.properties.variant == variant)
    }

    pub(crate) fn entry(&self, variant: Variant) -> Result<&Entry<'static>> {
        self.find(variant).ok_or_else(|| {
            let reason = self.unavailable().unwrap_or(
                "only kernels in a library's own source are compiled for it; move this one to src/lib.rs",
            );
            Error::NotCompiled(format!("kernel `{}` has no code for the GPU: {reason}", self.name))
        })
    }

    /// Why the whole GPU build is missing, if it is.
    pub(crate) fn unavailable(&self) -> Option<&'static str> {
        bundle::unavailable(self.bundle)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BUNDLE: &str = "//! kernel name=a::k variant=columns id=1 block=32 resident=0 stack=0 line=1 packed=2 native=3\nret;\n\
        //! kernel name=b::k variant=general id=4 block=32 resident=0 stack=0 line=1 packed=5 native=6\n//! refused uses `%`\n";

    fn complaint(image: Image) -> String {
        image.entry(Variant::Columns).expect_err("there is no such entry").to_string()
    }

    #[test]
    fn a_kernel_finds_its_own_entries() {
        let image = Image::new("k", 1, BUNDLE);
        let entry = image.entry(Variant::Columns).unwrap();
        assert_eq!(
            (entry.code, entry.properties.fingerprint),
            (Ok("ret;\n"), Fingerprint { packed: 2, native: 3 })
        );
        assert!(!image.has(Variant::General));
        assert_eq!(Image::new("k", 4, BUNDLE).entry(Variant::General).unwrap().code, Err("uses `%`"));
    }

    #[test]
    fn a_missing_kernel_names_the_cure() {
        assert!(complaint(Image::new("k", 9, BUNDLE)).ends_with("move this one to src/lib.rs"));
        assert!(complaint(Image::new("k", 1, "//! unavailable add rust-src")).ends_with("GPU: add rust-src"));
    }
}
