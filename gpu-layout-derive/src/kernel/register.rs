//! Ties one concrete kernel to the PTX that `gpu-layout-build` made of it.

use gpu_layout_abi::{
    bundle_folder_variable,
    names::{BROKEN_KERNELS_VARIABLE, BrokenKernel, KERNEL_EXTENSION, UNAVAILABLE_FILE},
    unavailable,
};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use std::{
    collections::BTreeMap,
    env,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};
use syn::{Block, ext::IdentExt, parse_quote};

const NO_BUILD_SCRIPT: &str = unavailable!(
    "its crate does not compile kernels; add `gpu-layout-build` under \
    [build-dependencies], and a build.rs that calls `gpu_layout_build::compile_kernels()`"
);

/// A concrete kernel.
pub struct Instance {
    pub marker: TokenStream,
    hash: u64,
}

impl Instance {
    /// `source` is the kernel's text where it is known. It tells a kernel from a namesake in another target.
    pub fn new(marker: TokenStream, source: &str) -> Self {
        Self {
            hash: BuildHasherDefault::<DefaultHasher>::new().hash_one((marker.to_string(), source)),
            marker,
        }
    }
}

/// Emits the entry points of some instances of one kernel in the GPU build. In the host's it defines `__image`, which finds their code.
pub fn instances(library: &syn::Path, name: &Ident, instances: &[Instance]) -> TokenStream {
    let (markers, hashes) =
        (instances.iter().map(|each| &each.marker), instances.iter().map(|each| each.hash));
    let bundle = bundle(&format!("{}.{KERNEL_EXTENSION}", name.unraw()));
    quote!(#library::__register_kernel!(#name, #bundle, #((#markers, #hashes))*);)
}

/// An expression for the text of one of the package's bundles.
pub fn bundle(file: &str) -> TokenStream {
    let variable = bundle_folder_variable!();
    let Some(directory) = env::var_os(variable).map(PathBuf::from) else {
        return quote!(#NO_BUILD_SCRIPT);
    };
    // The first exists if the GPU build failed, and the second if the library has such a kernel.
    let candidates = [UNAVAILABLE_FILE, file].map(|file| folder_in(&directory).join(file));
    let path = candidates
        .iter()
        .find(|path| directory.join(path).exists())
        .map(|path| format!("/{}", path.display()));
    let text = path.map_or(quote!(""), |path| {
        quote!(::core::include_str!(::core::concat!(::core::env!(#variable), #path)))
    });

    // If the GPU build has just run in here, the crate must be compiled again whenever something that it read changes.
    let inputs = gpu_layout_build::__take_inputs();
    let files = inputs.paths.iter().filter(|path| path.is_file()).filter_map(|path| path.to_str());
    let variables = inputs.variables.iter();
    quote!({
        #(const _: &[::core::primitive::u8] = ::core::include_bytes!(#files);)*
        #(const _: ::core::option::Option<&::core::primitive::str> = ::core::option_env!(#variables);)*
        #text
    })
}

/// The folder inside `directory` that has the bundles for this build. The answer is kept for the crate's other kernels.
fn folder_in(directory: &Path) -> PathBuf {
    static KNOWN: Mutex<BTreeMap<PathBuf, PathBuf>> = Mutex::new(BTreeMap::new());
    let find = || {
        // A macro has no other way to warn.
        gpu_layout_build::__bundle_folder(directory)
            .inspect_err(|error| eprintln!("warning: {error}"))
            .unwrap_or_default()
    };
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner).entry(directory.into()).or_insert_with(find).clone()
}

/// A body to compile in place of this one, if the GPU build has found an error in it.
pub fn stand_in_for_broken(body: &Block) -> Option<Block> {
    let (errors, span) = (env::var(BROKEN_KERNELS_VARIABLE).ok()?, body.brace_token.span.join().unwrap());
    let is_inside = |error: &BrokenKernel| {
        error.file == span.file() && (span.line()..=span.end().line()).contains(&error.line)
    };
    let symbol = errors.lines().filter_map(BrokenKernel::parse).find(is_inside)?.symbol;
    Some(parse_quote!({
        unsafe extern "C" {
            #[link_name = #symbol]
            fn missing();
        }
        unsafe { missing() }
    }))
}
