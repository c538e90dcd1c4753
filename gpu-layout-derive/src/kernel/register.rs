//! Ties one concrete kernel to the PTX that `gpu-layout-build` made of it.

use gpu_layout_abi::{
    bundle_folder_variable,
    names::{KERNEL_EXTENSION, UNAVAILABLE_FILE},
    unavailable,
};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use std::{
    env,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    path::PathBuf,
};
use syn::{Path, ext::IdentExt};

const NO_BUILD_SCRIPT: &str = unavailable!(
    "its crate does not compile kernels; add `gpu-layout-build` under \
    [build-dependencies], and a build.rs that calls `gpu_layout_build::compile_kernels()`"
);

/// `source` is the kernel's text where it is known. It tells a kernel from a namesake in another target.
pub fn instance(library: &Path, name: &Ident, marker: &TokenStream, source: &str) -> TokenStream {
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
    let candidates = [format!("/{}.{KERNEL_EXTENSION}", name.unraw()), format!("/{UNAVAILABLE_FILE}")];
    match candidates.iter().find(|file| directory.join(&file[1..]).exists()) {
        Some(file) => quote!(::core::include_str!(::core::concat!(::core::env!(#variable), #file))),
        None => quote!(""),
    }
}
