//! Writes a kernel as a marker type that holds its body, and a function of its name that launches it.

use super::{
    loops,
    parse::Kernel,
    register::{self, Instance},
    writes,
};
use crate::{
    parameter::{Parameter, Scope, is_role, nested},
    types::parameters,
};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, ItemFn, Pat, Path};

pub fn kernel(kernel: &Kernel) -> TokenStream {
    let Kernel { function, library, instances, .. } = kernel;
    let ItemFn { attrs, vis, sig, .. } = function;
    let (name, clause, unsafety) = (&sig.ident, &sig.generics.where_clause, &sig.unsafety);
    let (declared, passed) = parameters(&sig.generics);
    let source = function.to_token_stream().to_string();
    let conditions: Vec<_> = attrs.iter().filter(|attribute| attribute.path().is_ident("cfg")).collect();

    // Other crates name a generic kernel's marker, so it stands beside the function. Any other is kept inside
    // it, where it cannot clash with a module of the same name.
    let (marker, inside, outside);
    if passed.is_empty() {
        marker = quote!(__Kernel);
        let (implementation, registration) = (
            implementation(kernel, &marker),
            register::instances(library, name, &[Instance::new(marker.clone(), &source)]),
        );
        (inside, outside) = (quote!(struct __Kernel; #implementation #registration), quote!());
    } else {
        marker = quote!(#name<#(#passed),*>);
        let types = sig.generics.type_params().map(|parameter| &parameter.ident);
        let bare = sig.generics.params.iter().zip(&declared).map(|(parameter, declared)| match parameter {
            syn::GenericParam::Type(parameter) => parameter.ident.to_token_stream(),
            _ => declared.clone(),
        });
        let instances =
            Vec::from_iter(instances.iter().map(|instance| Instance::new(quote!(#name #instance), &source)));
        let registration = register::instances(library, name, &instances);
        let implementation = implementation(kernel, &marker);
        inside = quote!();
        outside = quote! {
            #(#conditions)*
            #[doc(hidden)]
            #[allow(non_camel_case_types, dead_code)]
            #vis struct #name<#(#bare),*> {
                types: ::core::marker::PhantomData<fn() -> (#(#types,)*)>,
            }
            #(#conditions)*
            const _: () = { #implementation #registration };
        };
    }

    let call = Ident::new("call", Span::mixed_site());
    let (inputs, bindings): (Vec<_>, Vec<_>) = (kernel.parameters.iter().enumerate())
        .map(|(position, parameter)| {
            argument(parameter, position, Scope { library, generics: &passed }, &call)
        })
        .unzip();
    let inputs = inputs.iter().flatten();
    let statics = sig.generics.type_params().map(|parameter| &parameter.ident);
    let predicates = clause.iter().flat_map(|clause| &clause.predicates);
    quote! {
        #outside
        #library::__launcher! {
            {
                #(#attrs)*
                #[allow(clippy::too_many_arguments, clippy::multiple_bound_locations)]
                #vis #unsafety fn #name<#(#declared),*>(#(#inputs),*) -> #library::Result<()>
                where #(#statics: 'static,)* #(#predicates,)*
                {
                    #inside
                    let mut #call = #library::__private::Call::new(<#marker as #library::__private::Kernel>::NAME);
                    #(#bindings)*
                    // SAFETY: each parameter has been bound, in order.
                    unsafe { #library::__private::launch::<#marker>(&mut #call) }
                }
            } or {
                #(#conditions)*
                #vis fn #name() { #inside }
            }
        }
    }
}

fn implementation(
    Kernel { function, library, numbers, fast_math, parameters: list, .. }: &Kernel,
    marker: &TokenStream,
) -> TokenStream {
    let sig = &function.sig;
    let (name, (declared, passed)) = (sig.ident.to_string(), parameters(&sig.generics));
    let statics = sig.generics.type_params().map(|parameter| &parameter.ident);
    let predicates = sig.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let (constants, values) =
        (numbers.keys().map(|name| format_ident!("{}", name.to_uppercase())), numbers.values());

    let mut body = without_parameter_attributes(function);
    if let Some(stand_in) = register::stand_in_for_broken(&function.block) {
        *body.block = stand_in;
    }
    for (position, (_, parameter)) in list.iter().enumerate() {
        writes::lend_fields(&mut body, position, parameter, library);
    }
    body.vis = syn::Visibility::Inherited;
    body.sig.ident = format_ident!("__body");
    body.attrs
        .retain(|attribute| ["allow", "warn", "deny"].iter().any(|lint| attribute.path().is_ident(lint)));

    let body = loops::inline_bodies(body.into_token_stream());

    let names: Vec<_> =
        (0..list.len()).map(|position| format_ident!("item{position}", span = Span::mixed_site())).collect();
    let scope = Scope { library, generics: &passed };
    let (pattern, types) =
        (nested(names.iter()), nested(list.iter().map(|(_, parameter)| parameter.param(scope))));
    let items = list.iter().zip(&names).map(|((_, parameter), name)| parameter.value(name));
    let call = quote!(__body::<#(#passed),*>(#(#items),*));
    let call = if sig.unsafety.is_some() { quote!(unsafe { #call }) } else { call };
    quote! {
        #[allow(clippy::multiple_bound_locations)]
        impl<#(#declared),*> #library::__private::Kernel for #marker where #(#statics: 'static,)* #(#predicates,)* {
            type Params = #types;
            const NAME: &'static str = #name;
            const FAST_MATH: bool = #fast_math;
            #(const #constants: usize = #values;)*

            #library::__cpu_entry_points!(__image);

            #[inline(always)]
            unsafe fn call(#pattern: <Self::Params as #library::__private::Param>::Item<'_>) {
                #[inline(always)]
                #[allow(clippy::too_many_arguments)]
                #body
                #call
            }
        }
    }
}

/// The launcher's input for a parameter, if the caller passes one, and the statement that binds it.
fn argument(
    (pattern, parameter): &(&Pat, Parameter),
    position: usize,
    scope @ Scope { library, .. }: Scope,
    call: &Ident,
) -> (Option<TokenStream>, TokenStream) {
    let name = match pattern {
        Pat::Ident(pattern) => pattern.ident.clone(),
        _ => format_ident!("argument{position}"),
    };
    let (marker, lenient, label) =
        (parameter.marker(scope), parameter.lenient_marker(scope), name.to_string());
    if !parameter.is_passed() {
        return (None, quote!(#call.bind::<#lenient>(#label, ())?;));
    }
    if let Some(ty) = parameter.exact_input() {
        return (Some(quote!(#name: #ty)), quote!(#call.bind::<#marker>(#label, #name)?;));
    }
    let input = quote! {
        #[cfg(doc)] #name: impl #library::ToKernel<#marker>,
        #[cfg(not(doc))] #name: impl #library::ToKernel<#lenient>
    };
    (Some(input), quote!(#call.bind(#label, #name)?;))
}

fn without_parameter_attributes(function: &ItemFn) -> ItemFn {
    let mut function = function.clone();
    for input in &mut function.sig.inputs {
        if let FnArg::Typed(typed) = input {
            typed.attrs.retain(|attribute| !is_role(attribute));
        }
    }
    function
}

/// A launcher that accepts anything, beside an error, so that each call is not reported too.
pub fn stand_in(ItemFn { vis, sig, .. }: &ItemFn, library: &Path) -> TokenStream {
    let is_passed = |input: &&FnArg| match input {
        FnArg::Typed(typed) => !typed
            .attrs
            .iter()
            .any(|attribute| attribute.path().is_ident("index") || attribute.path().is_ident("shared")),
        FnArg::Receiver(_) => false,
    };
    let (name, inputs) =
        (&sig.ident, sig.inputs.iter().filter(is_passed).map(|_| quote!(_: impl ::core::marker::Sized)));
    quote! {
        #library::__launcher! {
            { #[allow(dead_code)] #vis fn #name(#(#inputs),*) -> #library::Result<()> { ::core::unreachable!() } }
            or {}
        }
    }
}
