//! Writes the files that `#[kernel]` embeds, in the format of `gpu_layout_abi::bundle`.
//!
//! One file holds the entry points of all kernels with one name, and another those of the whole package.

use gpu_layout_abi::{
    all_kernels_file,
    bundle::{Entry, Properties},
    names::{KERNEL_EXTENSION, UNAVAILABLE_FILE},
    unavailable,
};
use std::{collections::BTreeMap, fs, io, path::Path};

/// A package's entry points, or why it has none.
pub(crate) type Kernels = Result<Vec<Kernel>, String>;

/// One entry point: a kernel, or one instance of a generic kernel, in one of its variants.
#[derive(Hash)]
pub(crate) struct Kernel {
    properties: String,
    /// A whole module, or why the kernel must not run on a GPU.
    pub code: Result<String, String>,
    /// Whether it keeps more than a scalar on the stack.
    pub uses_stack: bool,
    pub warning: Option<String>,
}

impl Kernel {
    pub fn new(properties: Properties, code: Result<String, String>, uses_stack: bool) -> Self {
        let about = |text| format!("kernel `{}` {text}", properties.name);
        Self { properties: properties.to_string(), code: code.map_err(about), uses_stack, warning: None }
    }

    pub fn properties(&self) -> Properties<'_> {
        Properties::parse(&self.properties).expect("`new` has written them")
    }
}

/// The messages of one kind, once each although a kernel has several entry points.
pub(crate) fn distinct<'a>(
    kernels: &'a [Kernel],
    message: impl Fn(&'a Kernel) -> Option<&'a String>,
) -> impl Iterator<Item = &'a String> {
    let messages = kernels.iter().filter_map(|kernel| Some((kernel.properties().name, message(kernel)?)));
    messages.collect::<BTreeMap<_, _>>().into_values()
}

pub(crate) fn write(directory: &Path, kernels: &Kernels) -> io::Result<()> {
    if directory.exists() {
        fs::remove_dir_all(directory)?;
    }
    fs::create_dir_all(directory)?;
    let mut files = BTreeMap::<_, String>::new();
    for kernel in kernels.iter().flatten() {
        let entry =
            Entry { properties: kernel.properties(), code: kernel.code.as_deref().map_err(|why| &**why) };
        let name = entry.properties.name.rsplit("::").next().unwrap_or_default().trim_start_matches("r#");
        *files.entry(format!("{name}.{KERNEL_EXTENSION}")).or_default() += &entry.to_string();
    }
    if let Err(reason) = kernels {
        files.insert(UNAVAILABLE_FILE.into(), format!("{}{reason}", unavailable!("")));
    }
    for (name, text) in &files {
        fs::write(directory.join(name), text)?;
    }
    fs::write(directory.join(all_kernels_file!()), String::from_iter(files.into_values()))
}
