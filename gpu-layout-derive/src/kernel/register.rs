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
    sync::Mutex,
};
use syn::{Block, ext::IdentExt, parse_quote};

const NO_BUILD_SCRIPT: &str = unavailable!(
    "its crate does not compile kernels; add `gpu-layout-build` under \
    [build-dependencies], and a build.rs that calls `gpu_layout_build::compile_kernels()`"
);

/// `source` is the kernel's text where it is known. It tells a kernel from a namesake in another target.
pub fn instance(library: &syn::Path, name: &Ident, marker: &TokenStream, source: &str) -> TokenStream {
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((marker.to_string(), source));
    let bundle = bundle(name);
    quote!(#library::__register_kernel!(#name, #marker, #hash, #bundle);)
}

/// An expression for the text that holds the entries of all kernels with this name.
fn bundle(name: &Ident) -> TokenStream {
    let variable = bundle_folder_variable!();
    let Some(directory) = env::var_os(variable).map(PathBuf::from) else {
        return quote!(#NO_BUILD_SCRIPT);
    };
    // The first exists if the library has such a kernel, and the second if the GPU build failed.
    let candidates = [format!("{}.{KERNEL_EXTENSION}", name.unraw()), UNAVAILABLE_FILE.to_owned()];
    let Some(file) = candidates.iter().find(|file| directory.join(file).exists()) else { return quote!("") };
    let path = match with_the_hosts_features(&directory) {
        Some(folder) => format!("/{folder}/{file}"),
        None => format!("/{file}"),
    };
    quote!(::core::include_str!(::core::concat!(::core::env!(#variable), #path)))
}

/// The folder inside `directory` whose bundles have the features of the host's build, if its own lack some. The answer
/// is kept for the crate's other kernels.
fn with_the_hosts_features(directory: &Path) -> Option<String> {
    static KNOWN: Mutex<BTreeMap<PathBuf, Option<String>>> = Mutex::new(BTreeMap::new());
    let follow = || {
        let outcome = gpu_layout_build::__follow_features(directory);
        // A macro has no other way to warn.
        outcome.inspect_err(|error| eprintln!("warning: {error}")).ok().flatten()
    };
    KNOWN.lock().ok()?.entry(directory.into()).or_insert_with(follow).clone()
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
