//! Writes the call of the declarative macro that implements the trait.

use super::parse::{Field, Record};
use crate::types::{mentions, parameters};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Data, DeriveInput, Fields};

pub fn implementation(
    record @ Record { input, library, is_vector, fields, variants }: &Record,
) -> TokenStream {
    let DeriveInput { attrs, vis, ident, generics, data } = input;
    let (declared, passed) = parameters(generics);
    let predicates: Vec<_> = generics.where_clause.iter().flat_map(|clause| &clause.predicates).collect();
    let generic = record.all_fields().map(Field::stored).filter(|ty| mentions(ty.to_token_stream(), &passed));
    let plain = (!passed.is_empty()).then(|| quote!(Self: #library::__private::Plain,));
    let bounds = quote!(#plain #(#generic: #library::GpuLayout,)*);
    let style = match data {
        Data::Enum(data) if variants.is_empty() => {
            let variants = data.variants.iter().map(|variant| &variant.ident);
            return quote!(#library::__scalar_layout!(#ident: #(#variants)*););
        }
        Data::Enum(_) => {
            let variants = variants.iter().map(|(name, fields)| variant(name, fields));
            return quote! {
                #library::__enum_layout! {
                    [#(#declared,)*] #ident<#(#passed),*>, [#(#predicates,)* #bounds] #(#variants)*
                }
            };
        }
        _ if fields.is_empty() => quote!(empty),
        Data::Struct(data) if matches!(data.fields, Fields::Named(_)) => quote!(named),
        _ => quote!(numbered),
    };
    let members = fields.iter().enumerate().map(|(position, field)| {
        let (syn::Field { vis, ty, .. }, member, stored) = (field.source, &field.member, field.stored());
        let wrapped = field.wrapper.as_ref().map(|wrapper| quote!(wrapped #wrapper));
        let group = field.group.map(|group| quote!(in #group at #position));
        quote!([#vis] #member: #ty => #stored, [#wrapped] #group)
    });
    let open_ended = attrs.iter().filter(|attribute| attribute.path().is_ident("non_exhaustive"));
    let views = format_ident!("{ident}Fields");
    let vector = is_vector.then(|| {
        let conversions = conversions(fields);
        quote!(#library::__vector!([#(#declared,)*] #ident<#(#passed),*>, [#(#predicates,)* #bounds] #conversions);)
    });
    quote! {
        #vector
        #library::__struct_layout! {
            #style [#(#open_ended)*] [#vis] #views for #ident<#(#passed),*>, Self,
            [#(#declared,)*] [#(#passed,)*] [#(#predicates,)*] [#bounds]
            #(#members)*
        }
    }
}

/// The vector that a struct stands for, and the conversions to it and from it.
fn conversions(fields: &[Field]) -> TokenStream {
    let (ty, len, members) =
        (fields[0].stored(), fields.len(), Vec::from_iter(fields.iter().map(|field| &field.member)));
    let names = Vec::from_iter((0..len).map(|position| format_ident!("__part{position}")));
    let (inner, parts, pattern) = match len {
        1 => (quote!(#ty), quote!(#(__whole.#members)*), quote!(#(#names)*)),
        _ => (quote!([#ty; #len]), quote!([#(__whole.#members),*]), quote!([#(#names),*])),
    };
    quote!(#inner, |__whole| #parts, |#pattern| Self { #(#members: #names),* })
}

fn variant(name: &Ident, fields: &[Field]) -> TokenStream {
    let fields = fields.iter().enumerate().map(|(position, field)| {
        let (member, ty, stored) = (&field.member, &field.source.ty, field.stored());
        let (new, old) = (format_ident!("__new{position}"), format_ident!("__old{position}"));
        quote!(#member #new #old: #ty => #stored,)
    });
    quote!(#name { #(#fields)* })
}

/// An implementation beside an error, so that each use of the type is not reported too.
pub fn stand_in(Record { input, library, .. }: &Record) -> TokenStream {
    let (ident, (declared, passed, clause)) = (&input.ident, input.generics.split_for_impl());
    let predicates = clause.iter().flat_map(|clause| &clause.predicates);
    quote! {
        unsafe impl #declared #library::GpuLayout for #ident #passed
        where
            #(#predicates,)*
            for<'unchecked> Self: #library::__private::Plain,
        {
            const SHAPE: &'static #library::__private::Shape = <() as #library::GpuLayout>::SHAPE;
            type Fields<__V: #library::Split> = ();
            unsafe fn visit(_: &mut impl #library::__private::Visitor, _: #library::__private::Cursor) {}
            unsafe fn split<__V: #library::Split>(_: &__V) -> Self::Fields<__V> {}
        }
    }
}
