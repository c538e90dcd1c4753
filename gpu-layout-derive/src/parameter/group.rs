//! `#[derive(Parameter)]`: the struct as a list of parameters, and the struct of their arguments.

use super::{Parameter, Scope, nested};
use crate::{
    errors::Errors,
    record::type_options,
    types::{parameters, with_lifetimes},
};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Data, DataStruct, DeriveInput, Field, Fields, Path, WherePredicate};

pub fn derive(input: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let library = type_options(&input.attrs, &mut errors, |option| {
        Err(option.error("this struct takes only `crate = path`"))
    });
    let mut members = Vec::new();
    if let Data::Struct(DataStruct { fields: Fields::Named(fields), .. }) = &input.data {
        for field in &fields.named {
            let ty = syn::parse2(with_lifetimes(field.ty.to_token_stream(), &input.generics, "_"));
            match ty.and_then(|ty| Parameter::new(&field.attrs, ty)) {
                Ok(parameter) => members.push((field, parameter)),
                Err(error) => errors.push(error),
            }
        }
    } else {
        errors.at(&input.ident, "only a struct with named fields can derive `Parameter`");
    }
    let (group, error) = (Group { input, library, members }, errors.finish().err());
    let (parameter, arguments) = (group.parameter(error.is_some()), group.arguments());
    TokenStream::from_iter([
        error.map(syn::Error::into_compile_error).unwrap_or_default(),
        parameter,
        arguments,
    ])
}

struct Group<'a> {
    input: &'a DeriveInput,
    library: Path,
    members: Vec<(&'a Field, Parameter)>,
}

impl Group<'_> {
    /// The struct's type, with this for each of its lifetimes.
    fn ty(&self, lifetime: TokenStream) -> TokenStream {
        let DeriveInput { ident, generics, .. } = self.input;
        let (lifetimes, (_, passed)) = (generics.lifetimes().map(|_| &lifetime), parameters(generics));
        quote!(#ident<#(#lifetimes,)* #(#passed),*>)
    }

    /// The generic parameters of an `impl`, and its `where` clause.
    fn generics(&self) -> [TokenStream; 2] {
        let (generics, library) = (&self.input.generics, &self.library);
        let predicates = Vec::from_iter(generics.where_clause.iter().flat_map(|clause| &clause.predicates));
        let bounds = generics.type_params().map(|syn::TypeParam { ident, bounds, .. }| {
            let is_of_it = |predicate: &&WherePredicate| {
                matches!(predicate, WherePredicate::Type(predicate) if *ident == predicate.bounded_ty.to_token_stream().to_string())
            };
            match bounds.is_empty() && !predicates.iter().any(is_of_it) {
                true => quote!(#ident: #library::GpuLayout),
                false => quote!(#ident: 'static),
            }
        });
        let declared = parameters(generics).0;
        [quote!(#(#declared,)*), quote!(where #(#bounds,)* #(#predicates,)*)]
            .map(|tokens| with_lifetimes(tokens, generics, "static"))
    }

    /// Beside an error it still implements the traits, so that each use of the struct is not reported too.
    fn parameter(&self, has_errors: bool) -> TokenStream {
        let (Self { input, library, members }, [declared, clause]) = (self, self.generics());
        let (private, ident) = (quote!(#library::__private), &input.ident);
        let scope = Scope { library, generics: &parameters(&input.generics).1 };
        let (any, fixed, lent) = (self.ty(quote!('_)), self.ty(quote!('static)), self.ty(quote!('__item)));
        let items = Vec::from_iter(
            (0..members.len()).map(|position| format_ident!("item{position}", span = Span::mixed_site())),
        );
        let (pattern, list) =
            (nested(items.iter()), nested(members.iter().map(|(_, member)| member.param(scope))));
        let fields = members.iter().zip(&items).map(|((Field { ident, .. }, member), item)| {
            let value = member.value(item);
            quote!(#ident: #value)
        });
        let whole = if has_errors { quote!(::core::unreachable!()) } else { quote!(#ident { #(#fields),* }) };
        quote! {
            // SAFETY: the arguments are bound in the order of the members.
            #[automatically_derived]
            #[allow(clippy::all)]
            unsafe impl<#declared> #library::Parameter for #any #clause {
                type Param = #private::Grouped<#fixed>;
            }

            #[doc(hidden)]
            #[automatically_derived]
            #[allow(unused, clippy::all)]
            impl<#declared> #private::Group for #fixed #clause {
                type Members = #list;
                type Item<'__item> = #lent;

                #[inline(always)]
                unsafe fn assemble<'__item>(#pattern: <Self::Members as #private::Param>::Item<'__item>) -> Self::Item<'__item> {
                    #whole
                }
            }
        }
    }

    fn arguments(&self) -> TokenStream {
        let (
            Self { input: DeriveInput { attrs, vis, ident, generics, .. }, library, members },
            [declared, clause],
        ) = (self, self.generics());
        let (private, name, any) =
            (quote!(#library::__private), format_ident!("{ident}Arguments"), self.ty(quote!('_)));
        let scope = Scope { library, generics: &parameters(generics).1 };
        let (mut types, mut bounds, mut fields, mut bindings) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let call = Ident::new("call", Span::mixed_site());
        for (Field { vis, ident, .. }, member) in members {
            let (label, marker) = (ident.to_token_stream().to_string(), member.lenient_marker(scope));
            let value = if member.is_passed() { quote!(self.#ident) } else { quote!(()) };
            bindings.push(quote!(#call.bind::<#marker>(#label, #value)?;));
            if let Some(ty) = member.exact_input() {
                fields.push(quote!(#vis #ident: #ty));
            } else if member.is_passed() {
                let ty = format_ident!("__A{}", types.len());
                fields.push(quote!(#vis #ident: #ty));
                bounds.push(quote!(#ty: #library::ToKernel<#marker>));
                types.push(ty);
            }
        }
        let open_ended = attrs.iter().filter(|attribute| attribute.path().is_ident("non_exhaustive"));
        let summary = format!("What a caller passes for each field of `{ident}`.");
        quote! {
            #library::__launcher! {
                {
                    #[doc = #summary]
                    #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug)]
                    #[allow(dead_code, missing_docs, non_snake_case, clippy::all)]
                    #(#open_ended)*
                    #vis struct #name<#(#types),*> { #(#fields),* }

                    // SAFETY: each member is bound, in order.
                    #[doc(hidden)]
                    #[automatically_derived]
                    #[allow(unused, clippy::all)]
                    unsafe impl<#declared #(#bounds),*> #private::Bind<fn(#any)> for #name<#(#types),*> #clause {
                        #[inline]
                        fn bind<'__call>(self, #call: &mut #private::Call<'__call>) -> #library::Result<()>
                        where
                            Self: '__call,
                        {
                            #(#bindings)*
                            ::core::result::Result::Ok(())
                        }
                    }
                } or {}
            }
        }
    }
}
