//! `#[kernel]` and `instantiate!`.

mod expand;
mod loops;
mod parse;
mod register;
mod writes;

use crate::python;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

pub use parse::Instances;
pub use register::bundle;

pub fn attribute(options: TokenStream, mut function: syn::ItemFn) -> TokenStream {
    // That attribute reads the kernel's own signature, so it goes first.
    if let Some(position) = function.attrs.iter().position(|attribute| python::is_named(attribute, "python"))
    {
        let python = function.attrs.remove(position);
        let library = parse::Kernel::new(options.clone(), &function)
            .map_or_else(|(_, path)| path, |kernel| kernel.library);
        return quote!(#python #[#library::kernel(#options)] #function);
    }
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
        let registration = register::instances(library, name, &[register::Instance::new(path.to_token_stream(), "")]);
        quote! {
            const _: () = {
                #registration
                #library::__launcher! {{ #library::__private::submit!(#library::__private::Registration(__image)); } or {}}
            };
        }
    });
    each.collect()
}
