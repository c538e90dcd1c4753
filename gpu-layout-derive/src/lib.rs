//! The macros of `gpu-layout`, which documents them. They know syntax only: each checks its input, and hands
//! it in a regular form to a declarative macro of that crate.

mod errors;
mod kernel;
mod record;
mod types;

use proc_macro::TokenStream;
use syn::parse_macro_input;

/// Stores a struct, or a fieldless enum, as columns.
#[proc_macro_derive(GpuLayout, attributes(gpu_layout))]
pub fn derive_gpu_layout(input: TokenStream) -> TokenStream {
    record::derive(&parse_macro_input!(input)).into()
}

/// Turns a function into a kernel.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    kernel::attribute(options.into(), parse_macro_input!(function)).into()
}

/// Compiles instances of generic kernels for the GPU.
#[proc_macro]
pub fn instantiate(input: TokenStream) -> TokenStream {
    kernel::instantiate(&parse_macro_input!(input)).into()
}
