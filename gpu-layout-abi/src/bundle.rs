//! A bundle is a text with any number of entry points, or with the reason why the GPU build failed.
//!
//! ```text
//! //! kernel name=demo::drift variant=columns id=7 block=256 resident=0 stack=0 line=5 packed=12 native=34
//! .version 7.0
//! … the rest of a whole PTX module …
//! //! kernel name=demo::count variant=columns id=8 block=256 resident=0 stack=0 line=5 packed=56 native=78
//! //! refused kernel `demo::count` uses a mutable static
//! ```
//!
//! The properties on the first line of each entry start as a comment that [`mark_entry!`](crate::mark_entry) leaves
//! in the compiled code.

use core::fmt::{self, Write};

const ENTRY: &str = "//! kernel ";
const REFUSED: &str = "//! refused ";

/// The start of the comment that [`mark_entry!`](crate::mark_entry) leaves.
#[macro_export]
macro_rules! entry_marker {
    () => {
        "// gpu-layout "
    };
}

/// Leaves the [`Properties`] of the enclosing entry point in its code, as an assembly comment. The name is given
/// as the arguments of `concat!`, and the variant in lower case.
#[macro_export]
macro_rules! mark_entry {
    (
        name: [$($name:expr),*], variant: $variant:ident, id: $id:expr, block: $block:expr, resident: $resident:expr,
        stack: $stack:expr, packed: $packed:expr, native: $native:expr $(,)?
    ) => {
        ::core::arch::asm!(
            ::core::concat!(
                $crate::entry_marker!(), "name=", $($name,)* " variant=", ::core::stringify!($variant),
                " id={} block={} resident={} stack={} line={} packed={} native={}"
            ),
            const $id, const $block, const $resident, const $stack, const ::core::line!(), const $packed, const $native,
            options(nomem, nostack),
        )
    };
}

/// The bundle that has no entry points, for the reason given as a literal.
#[macro_export]
macro_rules! unavailable {
    ($reason:literal) => {
        ::core::concat!("//! unavailable ", $reason)
    };
}

/// Why a bundle has no entry points, if it says so.
pub fn unavailable(bundle: &str) -> Option<&str> {
    bundle.strip_prefix(unavailable!(""))
}

/// The entry points that a kernel is compiled to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Variant {
    /// Every argument is in plain columns.
    Columns,
    /// Plain columns, with several records to a thread. Only light kernels have it.
    Batched,
    /// Any layout.
    General,
}

impl Variant {
    const fn name(self) -> &'static str {
        match self {
            Self::Columns => "columns",
            Self::Batched => "batched",
            Self::General => "general",
        }
    }
}

/// Hashes of how a kernel's parameters are laid out. The host's must equal those that the GPU build saw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    /// Covers the columns, the sizes and the kernel's options.
    pub packed: u64,
    /// Covers the structs' own offsets, which matter only when an argument is stored at those.
    pub native: u64,
}

/// What is known of an entry point beside its code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Properties<'a> {
    /// The kernel's path.
    pub name: &'a str,
    /// Which of the kernel's entry points this is.
    pub variant: Variant,
    /// Tells apart the instances of a generic kernel, and kernels of one name.
    pub id: u64,
    /// The most threads in a block.
    pub block: u64,
    /// The blocks that a multiprocessor should have registers for, or 0.
    pub resident: u64,
    /// The bytes of stack that a thread needs. In the comment it is the kernel's `stack` option, or 0.
    pub stack: u64,
    /// The line at which the kernel is defined or instantiated.
    pub line: u64,
    /// The parameters as the GPU build saw them.
    pub fingerprint: Fingerprint,
}

impl<'a> Properties<'a> {
    /// Reads what `Display` writes. All the properties must be there.
    pub fn parse(line: &'a str) -> Option<Self> {
        let text = |key: &str| line.split(' ').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='));
        let number = |key| text(key)?.parse().ok();
        let mut variants = [Variant::Columns, Variant::Batched, Variant::General].into_iter();
        Some(Self {
            name: text("name")?,
            variant: variants.find(|variant| text("variant") == Some(variant.name()))?,
            id: number("id")?,
            block: number("block")?,
            resident: number("resident")?,
            stack: number("stack")?,
            line: number("line")?,
            fingerprint: Fingerprint { packed: number("packed")?, native: number("native")? },
        })
    }

    /// The entry point's name in its module, which reads well in a profiler.
    pub fn symbol(self) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let mut letters = self.name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
            letters.try_for_each(|letter| f.write_char(letter))?;
            write!(f, "_{}", self.variant.name())
        })
    }
}

impl fmt::Display for Properties<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            name,
            variant,
            id,
            block,
            resident,
            stack,
            line,
            fingerprint: Fingerprint { packed, native },
        } = self;
        let variant = variant.name();
        write!(f, "name={name} variant={variant} id={id} block={block} resident={resident} ")?;
        write!(f, "stack={stack} line={line} packed={packed} native={native}")
    }
}

/// One entry point. `Display` writes it as a part of a bundle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    /// Its first line.
    pub properties: Properties<'a>,
    /// A whole module, or why the build refused the kernel.
    pub code: Result<&'a str, &'a str>,
}

impl fmt::Display for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.code {
            Ok(code) => write!(f, "{ENTRY}{}\n{code}", self.properties),
            Err(refusal) => write!(f, "{ENTRY}{}\n{REFUSED}{refusal}\n", self.properties),
        }
    }
}

/// The entry points in a bundle.
pub fn entries(bundle: &str) -> impl Iterator<Item = Entry<'_>> {
    bundle.split(ENTRY).skip(1).filter_map(|section| {
        let (properties, code) = section.split_once('\n')?;
        let code = code.strip_prefix(REFUSED).map_or(Ok(code), |refusal| Err(refusal.trim_end()));
        Some(Entry { properties: Properties::parse(properties)?, code })
    })
}

#[cfg(test)]
mod tests {
    extern crate std;

    use super::*;
    use std::{format, string::ToString, vec::Vec};

    const LINE: &str =
        "name=a::r#k variant=batched id=1 block=64 resident=2 stack=8 line=9 packed=3 native=4";

    #[test]
    fn what_is_written_is_read_back() {
        let properties = Properties::parse(LINE).unwrap();
        assert_eq!(properties.to_string(), LINE);
        assert_eq!(properties.symbol().to_string(), "a__r_k_batched");
        let written = [Entry { properties, code: Ok("ret;\n") }, Entry { properties, code: Err("why") }];
        assert_eq!(Vec::from_iter(entries(&format!("{}{}", written[0], written[1]))), written);
    }

    #[test]
    fn a_missing_or_unknown_property_is_not_guessed() {
        assert_eq!(Properties::parse(&LINE.replace("block", "width")), None);
        assert_eq!(Properties::parse(&LINE.replace("batched", "other")), None);
    }
}
