//! Marks the closures that are bodies of loops, such as that of `particles.for_each(|particle, nodes| …)`, for inlining.
//!
//! On the CPU only what is inlined into a kernel's loop gets the processor's vector and `mul_add` instructions, and the compiler leaves
//! a long closure as a call.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Expr, Token, parse::Parser, parse_quote, punctuated::Punctuated};

/// Returns the code with `#[inline(always)]` on each closure that is passed to a method whose name starts with `for_each`.
pub fn inline_bodies(code: TokenStream) -> TokenStream {
    let mut done = Vec::new();
    for mut token in code {
        if let TokenTree::Group(group) = &token {
            let is_loop = matches!(&done[..], [.., TokenTree::Punct(dot), TokenTree::Ident(name)]
                if dot.as_char() == '.' && name.to_string().starts_with("for_each") && group.delimiter() == Delimiter::Parenthesis);
            let inside = inline_bodies(group.stream());
            let mut marked = Group::new(group.delimiter(), if is_loop { mark(inside) } else { inside });
            marked.set_span(group.span());
            token = marked.into();
        }
        done.push(token);
    }
    TokenStream::from_iter(done)
}

fn mark(arguments: TokenStream) -> TokenStream {
    let Ok(mut list) = Punctuated::<Expr, Token![,]>::parse_terminated.parse2(arguments.clone()) else {
        return arguments;
    };
    for argument in &mut list {
        if let Expr::Closure(closure) = argument
            && !closure.attrs.iter().any(|attribute| attribute.path().is_ident("inline"))
        {
            closure.attrs.push(parse_quote!(#[inline(always)]));
        }
    }
    list.into_token_stream()
}
