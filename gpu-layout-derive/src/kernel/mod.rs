//! `#[kernel]` and `instantiate!`.

mod expand;
mod parse;
mod register;
mod writes;

use proc_macro2::TokenStream;
use quote::ToTokens;

pub use parse::Instances;

pub fn attribute(options: TokenStream, function: syn::ItemFn) -> TokenStream {
    match parse::Kernel::new(options, &function) {
        Ok(kernel) => expand::kernel(&kernel),
        Err((error, library)) => {
            [error.into_compile_error(), expand::stand_in(&function, &library)].into_iter().collect()
        }
    }
}

pub fn instantiate(Instances { library, paths }: &Instances) -> TokenStream {
    let each = paths.iter().map(|path| {
        let name = &path.segments.last().expect("a path has a segment").ident;
        register::instance(library, name, &path.to_token_stream(), "")
    });
    each.collect()
}
