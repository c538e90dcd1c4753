//! The GPU code that `gpu-layout-build` embeds in a program.

use crate::{Error, Result};
use std::sync::OnceLock;

/// The entry points that a kernel is compiled to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variant {
    /// Every argument is in plain columns.
    Columns,
    /// As `Columns`, with several records to a thread. Only light kernels have it.
    Batched,
    /// Any layout.
    General,
}

/// Hashes of how a kernel's parameters are laid out. The host's must equal those that the GPU build saw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    pub packed: u64,
    /// Matters only when an argument is stored at its struct's own offsets.
    pub native: u64,
}

/// One kernel's GPU code, or the reason why it has none.
pub struct Image {
    pub name: &'static str,
    id: u64,
    bundle: &'static str,
    entries: OnceLock<Vec<Entry>>,
}

pub(crate) struct Entry {
    variant: Variant,
    pub symbol: String,
    pub fingerprint: Fingerprint,
    /// A whole PTX module, or why the build refused the kernel.
    pub code: std::result::Result<&'static str, &'static str>,
}

impl Image {
    /// `bundle` is in the format that `gpu-layout-build` writes, and may hold other kernels too.
    pub const fn new(name: &'static str, id: u64, bundle: &'static str) -> Self {
        Self { name, id, bundle, entries: OnceLock::new() }
    }

    pub fn has(&self, variant: Variant) -> bool {
        self.find(variant).is_some()
    }

    fn find(&self, variant: Variant) -> Option<&Entry> {
        let parse = || self.bundle.split("//! kernel ").filter_map(|section| self.parse(section)).collect();
        self.entries.get_or_init(parse).iter().find(|entry| entry.variant == variant)
    }

    fn parse(&self, section: &'static str) -> Option<Entry> {
        let (properties, code) = section.split_once('\n')?;
        let text =
            |key: &str| properties.split(' ').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='));
        let number = |key| text(key)?.parse::<u64>().ok();
        let variant = match text("variant")? {
            "columns" => Variant::Columns,
            "batched" => Variant::Batched,
            _ => Variant::General,
        };
        (number("id")? == self.id).then_some(Entry {
            variant,
            symbol: code
                .split_once(".visible .entry ")
                .and_then(|(_, rest)| rest.split('(').next())
                .unwrap_or("")
                .into(),
            fingerprint: Fingerprint { packed: number("packed")?, native: number("native")? },
            code: code.strip_prefix("//! refused ").map_or(Ok(code), Err),
        })
    }

    pub(crate) fn entry(&self, variant: Variant) -> Result<&Entry> {
        self.find(variant).ok_or_else(|| {
            let reason = self.unavailable().unwrap_or(
                "only kernels in a library's own source are compiled for it; move this one to src/lib.rs",
            );
            Error::NotCompiled(format!("kernel `{}` has no code for the GPU: {reason}", self.name))
        })
    }

    /// Why the whole GPU build is missing, if it is.
    pub(crate) fn unavailable(&self) -> Option<&'static str> {
        self.bundle.strip_prefix("//! unavailable ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BUNDLE: &str = "//! kernel name=a::k variant=columns id=1 packed=2 native=3\n.visible .entry a_k(\n\
        //! kernel name=b::k variant=general id=4 packed=5 native=6\n//! refused uses `%`\n";

    fn complaint(image: Image) -> String {
        image.entry(Variant::Columns).err().expect("there is no such entry").to_string()
    }

    #[test]
    fn a_kernel_finds_its_own_entries() {
        let image = Image::new("k", 1, BUNDLE);
        let entry = image.entry(Variant::Columns).unwrap();
        assert_eq!((&*entry.symbol, entry.fingerprint), ("a_k", Fingerprint { packed: 2, native: 3 }));
        assert!(!image.has(Variant::General));
        assert_eq!(Image::new("k", 4, BUNDLE).entry(Variant::General).unwrap().code, Err("uses `%`\n"));
    }

    #[test]
    fn a_missing_kernel_names_the_cure() {
        assert!(complaint(Image::new("k", 9, BUNDLE)).ends_with("move this one to src/lib.rs"));
        assert!(complaint(Image::new("k", 1, "//! unavailable add rust-src")).ends_with("GPU: add rust-src"));
    }
}
