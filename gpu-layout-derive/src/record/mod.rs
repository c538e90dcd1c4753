//! `#[derive(GpuLayout)]`.

mod expand;
mod group;
mod parse;

use proc_macro2::TokenStream;

pub use parse::type_options;

pub fn derive(input: &syn::DeriveInput) -> TokenStream {
    let (record, checked) = parse::Record::new(input);
    match checked {
        Ok(()) => expand::implementation(&record),
        Err(error) => [error.into_compile_error(), expand::stand_in(&record)].into_iter().collect(),
    }
}
