//! `#[python]` and `python_module!`. Each files its item where the module will find it, on the host only.

use crate::{
    kernel::Instances,
    parameter::{Parameter, Role, Scope},
};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    Attribute, Error, FnArg, Ident, Item, ItemFn, ItemStruct, Pat, Path, ReturnType, Token,
    ext::IdentExt,
    parse::{ParseStream, Parser},
    parse_quote,
    spanned::Spanned,
};

pub fn is_named(attribute: &Attribute, name: &str) -> bool {
    attribute.path().segments.last().is_some_and(|segment| segment.ident == name)
}

pub fn attribute(options: TokenStream, item: Item) -> TokenStream {
    let expand = || {
        let (class, library) = parse_options.parse2(options)?;
        match (&item, class) {
            (Item::Struct(record), Some(class)) => self::class(record, &class, &library),
            (Item::Fn(function), None) => self::function(function, &library),
            _ => Err(Error::new(
                Span::call_site(),
                "write `#[python(ClassName)]` on a struct, or `#[python]` on a function",
            )),
        }
    };
    expand()
        .unwrap_or_else(|error| [error.into_compile_error(), item.to_token_stream()].into_iter().collect())
}

fn parse_options(input: ParseStream) -> syn::Result<(Option<Ident>, Path)> {
    let class = input.parse::<Option<Ident>>()?;
    input.parse::<Option<Token![,]>>()?;
    if input.parse::<Option<Token![crate]>>()?.is_none() {
        return Ok((class, parse_quote!(::gpu_layout)));
    }
    input.parse::<Token![=]>()?;
    Ok((class, input.parse()?))
}

fn doc(attributes: &[Attribute]) -> TokenStream {
    let pairs = attributes.iter().filter_map(|attribute| attribute.meta.require_name_value().ok());
    let lines = pairs.filter(|pair| pair.path.is_ident("doc")).map(|pair| &pair.value);
    quote!(::core::concat!(#(#lines, "\n"),*))
}

fn class(record: &ItemStruct, class: &Ident, library: &Path) -> syn::Result<TokenStream> {
    if !record.generics.params.is_empty() || !matches!(record.fields, syn::Fields::Named(_)) {
        return Err(Error::new_spanned(
            &record.ident,
            "a record for Python needs named fields, and cannot be generic",
        ));
    }
    let (name, class, own_doc) = (&record.ident, class.unraw().to_string(), doc(&record.attrs));
    let names = record.fields.iter().flat_map(|field| &field.ident).map(|name| name.unraw().to_string());
    let docs = record.fields.iter().map(|field| doc(&field.attrs));
    Ok(quote! {
        #record
        #library::__launcher! {{
            #library::__private::submit!(#library::__private::python::Class::new::<#name>(#class, #own_doc, &[#((#names, #docs)),*]));
        } or {}}
    })
}

fn function(function: &ItemFn, library: &Path) -> syn::Result<TokenStream> {
    let (signature, python) = (&function.sig, quote!(#library::__private::python));
    let is_kernel = function.attrs.iter().any(|attribute| is_named(attribute, "kernel"));
    if signature.unsafety.is_some()
        || signature.generics.params.len() > signature.generics.lifetimes().count()
    {
        let advice = "put `#[python]` on a plain function that calls it with `GpuSlice` and `GpuSliceMut`";
        return Err(Error::new_spanned(
            &signature.ident,
            format!("Python cannot call what is generic or `unsafe`; {advice}"),
        ));
    }
    let (mut labels, mut inputs) = (Vec::new(), Vec::new());
    for (position, input) in signature.inputs.iter().enumerate() {
        let FnArg::Typed(input) = input else {
            return Err(Error::new_spanned(input, "Python cannot call a method"));
        };
        let parameter = Parameter::new(&input.attrs, (*input.ty).clone())?;
        if !is_kernel && !matches!(parameter.role, Role::Other) {
            return Err(Error::new_spanned(
                &input.ty,
                "take a `GpuSlice`, a `GpuSliceMut` or a plain value, with no `&`",
            ));
        } else if parameter.is_passed() {
            let marker = parameter.marker(Scope { library, generics: &[] });
            inputs.push(quote_spanned!(input.ty.span()=> <#marker as #python::Input>));
            labels.push(name_in(&input.pat).unwrap_or_else(|| format!("argument{position}")));
        }
    }
    let output = match &signature.output {
        _ if is_kernel => quote!(#library::Result<()>),
        ReturnType::Type(_, output) => output.to_token_stream(),
        ReturnType::Default => quote!(()),
    };
    let (name, label, doc) = (&signature.ident, signature.ident.unraw().to_string(), doc(&function.attrs));
    let [device, given, returned] = ["device", "given", "returned"].map(|name| format_ident!("__{name}"));
    let (positions, held): (Vec<_>, Vec<_>) =
        (0..inputs.len()).map(|position| (position, format_ident!("__held{position}"))).unzip();
    let (everywhere, on_host) = if is_kernel { (Some(function), None) } else { (None, Some(function)) };
    // The library's macro holds the `unsafe`, so that a crate which forbids it can use this.
    Ok(quote! {
        #everywhere
        #library::__launcher! {{
            #on_host
            #library::__python_function! {
                #label, #doc, [#((#labels, #inputs::NEED)),*], <#output as #python::Output>::SHAPE,
                |#device, #given, #returned| {
                    #(let mut #held = #inputs::hold(#device)?;)*
                    #python::Output::finish(#name(#(#inputs::pass(&#given[#positions], &mut #held)),*), #returned)?;
                    #(#inputs::finish(#held, #returned)?;)*
                }
            }
        } or {}}
    })
}

/// The one name that a pattern such as `x`, `mut x` or `&x` binds.
fn name_in(pattern: &Pat) -> Option<String> {
    match pattern {
        Pat::Ident(pattern) => Some(pattern.ident.unraw().to_string()),
        Pat::Reference(reference) => name_in(&reference.pat),
        _ => None,
    }
}

pub fn module(Instances { library, paths }: &Instances) -> TokenStream {
    let (Some(name), 1) = (paths.first().and_then(Path::get_ident), paths.len()) else {
        return Error::new(Span::call_site(), "give the name of the module, as Python imports it")
            .into_compile_error();
    };
    let pyo3 = quote!(#library::__private::python::pyo3);
    let (path, name) = (pyo3.to_string(), name.unraw().to_string());
    quote! {
        #library::__launcher! {{
            #[#pyo3::pymodule]
            #[pyo3(crate = #path, name = #name)]
            fn __python_module(module: &#pyo3::Bound<'_, #pyo3::types::PyModule>) -> #pyo3::PyResult<()> {
                #library::__private::python::fill(module)
            }
        } or {}}
    }
}
