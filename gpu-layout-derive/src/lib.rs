//! The macros of `gpu-layout`, which documents them. Each checks the syntax of its input, and writes calls
//! of that crate's hidden macros and traits. `#[kernel]` also embeds the GPU code that the build script has left.

mod errors;
mod kernel;
mod parameter;
mod python;
mod record;
mod types;

use proc_macro::TokenStream;
use syn::parse_macro_input;

/// Stores a struct or an enum as columns.
#[proc_macro_derive(GpuLayout, attributes(gpu_layout))]
pub fn derive_gpu_layout(input: TokenStream) -> TokenStream {
    record::derive(&parse_macro_input!(input)).into()
}

/// Makes a struct of views and values one parameter of a kernel.
#[proc_macro_derive(Parameter, attributes(gpu_layout, column, device, index, own, shared, total))]
pub fn derive_parameter(input: TokenStream) -> TokenStream {
    parameter::derive(&parse_macro_input!(input)).into()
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

/// For the runtime, whose one kernel is written without `#[kernel]`: the text of all the package's entry points.
#[doc(hidden)]
#[proc_macro]
pub fn __all_kernels(_: TokenStream) -> TokenStream {
    kernel::bundle(gpu_layout_abi::all_kernels_file!()).into()
}

/// Gives Python a record or a function.
#[proc_macro_attribute]
pub fn python(options: TokenStream, item: TokenStream) -> TokenStream {
    python::attribute(options.into(), parse_macro_input!(item)).into()
}

/// Makes the library a Python module.
#[proc_macro]
pub fn python_module(input: TokenStream) -> TokenStream {
    python::module(&parse_macro_input!(input)).into()
}
