//! What can be told about a type from its spelling. The traits catch the rest, with less helpful words.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use syn::Type;

/// Looks through parentheses, and through the invisible ones around a `macro_rules!` argument.
pub fn peel(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => peel(&group.elem),
        Type::Paren(paren) => peel(&paren.elem),
        _ => ty,
    }
}

/// The first part of `ty` that cannot be copied to a device, what it is, and what to store instead.
pub fn not_plain_data(ty: &Type) -> Option<(&Type, &'static str, &'static str)> {
    let index = "store an index into another vector, such as a `u32`";
    match peel(ty) {
        Type::Array(array) => not_plain_data(&array.elem),
        Type::Tuple(tuple) => tuple.elems.iter().find_map(not_plain_data),
        Type::Reference(_) => Some((ty, "a reference", index)),
        Type::Ptr(_) | Type::BareFn(_) => Some((ty, "a pointer", index)),
        Type::Slice(_) => Some((ty, "a slice", "use an array `[T; N]`")),
        Type::ImplTrait(_) | Type::TraitObject(_) => {
            Some((ty, "a trait object or `impl Trait`", "name a type"))
        }
        // A name says nothing: `Vec` or `Option` could be the user's own type.
        _ => None,
    }
}

pub fn is_primitive(ty: &Type) -> bool {
    let names = "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 bool char";
    matches!(peel(ty), Type::Path(path) if names.split(' ').any(|name| path.path.is_ident(name)))
}

/// Whether the tokens have one of these names, or a macro that might expand to one.
pub fn mentions(tokens: TokenStream, names: &[&Ident]) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => names.contains(&&ident),
        TokenTree::Group(group) => mentions(group.stream(), names),
        TokenTree::Punct(punct) => punct.as_char() == '!' && !names.is_empty(),
        TokenTree::Literal(_) => false,
    })
}

/// Gives another name to each lifetime that `generics` declares.
pub fn with_lifetimes(tokens: TokenStream, generics: &syn::Generics, name: &str) -> TokenStream {
    let mut follows_quote = false;
    let each = tokens.into_iter().map(|token| {
        let is_quote = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        match (std::mem::replace(&mut follows_quote, is_quote), token) {
            (true, TokenTree::Ident(old))
                if generics.lifetimes().any(|declared| declared.lifetime.ident == old) =>
            {
                Ident::new(name, old.span()).into()
            }
            (_, TokenTree::Group(old)) => {
                let mut group = Group::new(old.delimiter(), with_lifetimes(old.stream(), generics, name));
                group.set_span(old.span());
                group.into()
            }
            (_, other) => other,
        }
    });
    each.collect()
}

/// The parameters of `generics` as they are declared without defaults, and as they are passed.
pub fn parameters(generics: &syn::Generics) -> (Vec<TokenStream>, Vec<&Ident>) {
    let each = generics.params.iter().filter_map(|parameter| match parameter {
        syn::GenericParam::Type(syn::TypeParam { ident, bounds, .. }) => {
            Some((quote::quote!(#ident: #bounds), ident))
        }
        syn::GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
            Some((quote::quote!(const #ident: #ty), ident))
        }
        syn::GenericParam::Lifetime(_) => None,
    });
    each.unzip()
}
