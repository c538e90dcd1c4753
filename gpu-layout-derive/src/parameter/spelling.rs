//! Writes the types that stand for a parameter. The library's module of this name says why they are so roundabout.

use super::{Parameter, Role};
use crate::types::{is_primitive, mentions};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Path, spanned::Spanned};

/// Where parameters are written.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// The path to the `gpu_layout` crate.
    pub library: &'a Path,
    pub generics: &'a [&'a Ident],
}

/// Nested pairs that end in `()`.
pub fn nested(items: impl DoubleEndedIterator<Item = impl ToTokens>) -> TokenStream {
    items.rfold(quote!(()), |rest, item| quote!((#item, #rest)))
}

impl Parameter {
    /// The `P` of `Argument<P>`. Wrapping in `fn(…)` is what lets a view's lifetime stay unwritten.
    pub fn marker(&self, Scope { library, .. }: Scope) -> TokenStream {
        // An error in the marker is reported where its path starts.
        let locate = |mut token: TokenTree| {
            token.set_span(token.span().located_at(self.ty.span()));
            token
        };
        let (ty, library) =
            (&self.ty, TokenStream::from_iter(library.to_token_stream().into_iter().map(locate)));
        match &self.role {
            Role::Each(record) => quote_spanned!(ty.span()=> #library::parameter::Ref<#record>),
            Role::EachMut(record) => quote_spanned!(ty.span()=> #library::parameter::Mut<#record>),
            Role::Own => quote_spanned!(ty.span()=> #library::parameter::Ref<#ty>),
            Role::Index => quote_spanned!(ty.span()=> #library::__private::OwnIndex<#ty>),
            Role::Column => quote_spanned!(ty.span()=> #library::parameter::Column<fn(#ty)>),
            Role::Shared(len) => quote!(#library::__private::Fixed<fn(#ty), { #len }>),
            Role::Device => quote_spanned!(ty.span()=> #library::parameter::OnDevice<#ty>),
            Role::Total(operator) => {
                quote_spanned!(ty.span()=> #library::parameter::Finished<#ty, #operator>)
            }
            Role::Writes(_) | Role::Other => quote_spanned!(ty.span()=> fn(#ty)),
        }
    }

    /// The type that implements `Param`.
    pub fn param(&self, scope @ Scope { library, .. }: Scope) -> TokenStream {
        let (spelling, span, mut subject) =
            (quote!(#library::__private::spelling), self.ty.span(), self.subject(scope));
        if self.is_checked(scope) {
            let ty = &self.ty;
            let check = match &self.role {
                Role::Each(record) | Role::EachMut(record) => quote_spanned!(span=> expect_record::<#record>),
                Role::Other => quote_spanned!(span=> expect_parameter::<#ty>),
                _ => quote_spanned!(span=> expect_param::<#subject>),
            };
            subject = quote_spanned!(span=> <#spelling::If<{ #spelling::#check() }> as #spelling::Then<#subject>>::Type);
        }
        quote_spanned!(span=> <#subject as #spelling::Suitable>::Param)
    }

    /// What the caller passes, unless that is anything which implements `ToKernel`. It lets a literal take its type.
    pub fn exact_input(&self) -> Option<&syn::Type> {
        Some(&self.ty).filter(|ty| matches!(self.role, Role::Other) && is_primitive(ty))
    }

    /// The marker, or one that takes anything if the parameter is unsuitable.
    pub fn lenient_marker(&self, scope @ Scope { library, .. }: Scope) -> TokenStream {
        let (spelling, marker, subject) =
            (quote!(#library::__private::spelling), self.marker(scope), self.subject(scope));
        if !self.is_checked(scope) {
            return marker;
        }
        let is_suitable = quote!({
            #[allow(unused_imports)]
            use #spelling::Unsuitable as _;
            #spelling::Probe::<#subject>::IS_SUITABLE
        });
        quote!(<#spelling::If<#is_suitable> as #spelling::Then<#marker>>::Type)
    }

    /// What the body gets, from the item that the `Param` lends.
    pub fn value(&self, item: &Ident) -> TokenStream {
        if matches!(self.role, Role::Own) { quote!(*#item) } else { quote!(#item) }
    }

    /// The type that implements `Suitable`.
    fn subject(&self, scope @ Scope { library, .. }: Scope) -> TokenStream {
        let (spelling, ty) = (quote!(#library::__private::spelling), &self.ty);
        match self.role {
            Role::Other if !is_primitive(ty) => {
                quote_spanned!(ty.span()=> #spelling::ByValue<<fn(&()) -> #ty as #spelling::Elided>::Static>)
            }
            _ => self.marker(scope),
        }
    }

    /// Whether it may be unsuitable, and a constant can tell.
    fn is_checked(&self, scope: Scope) -> bool {
        let is_plain = match &self.role {
            Role::Each(ty) | Role::EachMut(ty) => is_primitive(ty),
            Role::Index => self.ty.to_token_stream().to_string() == "usize",
            _ => self.exact_input().is_some(),
        };
        !is_plain && !mentions(self.marker(scope), scope.generics)
    }
}
