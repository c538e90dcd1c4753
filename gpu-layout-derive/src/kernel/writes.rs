//! `#[writes(…)]`: gives a kernel's body a struct with a `&mut` to each field that it writes, and a view of each other.

use crate::parameter::{Parameter, Role};
use proc_macro2::Span;
use quote::{format_ident, quote};
use syn::{FnArg, ItemFn, Path, parse_quote};

/// Wraps the body, if the parameter at this position has the attribute.
pub fn lend_fields(body: &mut ItemFn, position: usize, Parameter { ty, role }: &Parameter, library: &Path) {
    let (Role::Writes(fields), FnArg::Typed(input)) = (role, &mut body.sig.inputs[position]) else { return };
    // The body cannot name these, so it has no way to the other fields of `own`.
    let hidden =
        |name: &str, number: usize| format_ident!("__{name}{position}_{number}", span = Span::mixed_site());
    let [whole, own, all] = ["whole", "own", "all"].map(|name| hidden(name, 0));
    let [references, views, types] = ["reference", "view", "F"]
        .map(|name| Vec::from_iter((0..fields.len()).map(|number| hidden(name, number))));
    let (private, lent) = (quote!(#library::__private), hidden("Fields", 0));
    let (pattern, block) = (std::mem::replace(&mut *input.pat, parse_quote!(#whole)), &body.block);

    let innermost = quote!({
        let #pattern = #lent { #(#fields: #references,)* __others: #all };
        #block
    });
    let updates = references.iter().rfold(
        innermost,
        |inner, reference| quote!(#private::update(#reference, #[inline(always)] |#reference| #inner)),
    );
    *body.block = parse_quote!({
        #[allow(dead_code, non_camel_case_types, non_snake_case)]
        struct #lent<'a, All, #(#types),*> { #(#fields: &'a mut #types,)* __others: All }

        #[allow(non_camel_case_types)]
        impl<All, #(#types),*> ::core::ops::Deref for #lent<'_, All, #(#types),*> {
            type Target = All;

            #[inline(always)]
            fn deref(&self) -> &All {
                &self.__others
            }
        }

        // SAFETY: the fields that are taken from `own` are those that are hidden in `all`.
        let (#own, mut #all) = unsafe { <#ty as #private::Halves>::halves(#whole) };
        let #private::Same::<<#ty as #private::Halves>::Own> { #(#fields: #references,)* .. } = #own;
        let #private::Same::<<#ty as #private::Halves>::All> { #(#fields: #views,)* .. } = &mut #all;
        #(#private::hide(#views);)*
        #updates
    });
}
