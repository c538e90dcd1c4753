//! Reads and checks the item under the derive.

use super::group;
use crate::{errors::Errors, types::not_plain_data};
use quote::ToTokens;
use syn::{
    Attribute, Data, DeriveInput, Fields, Ident, Member, Path, Type, meta::ParseNestedMeta, parse_quote,
};

pub struct Record<'a> {
    pub input: &'a DeriveInput,
    /// The path to the `gpu_layout` crate.
    pub library: Path,
    pub is_vector: bool,
    /// Those of a struct.
    pub fields: Vec<Field<'a>>,
    /// Those of an enum, if any of them has fields.
    pub variants: Vec<(&'a Ident, Vec<Field<'a>>)>,
}

pub struct Field<'a> {
    pub source: &'a syn::Field,
    pub member: Member,
    /// The wrapper that the field is stored as, if any.
    pub wrapper: Option<Type>,
    /// The number of its group, from 1, if it is in one.
    pub group: Option<usize>,
}

impl<'a> Record<'a> {
    pub fn new(input: &'a DeriveInput) -> (Self, syn::Result<()>) {
        let mut errors = Errors::default();
        let (mut is_vector, mut groups) = (false, Vec::new());
        let library = type_options(&input.attrs, &mut errors, |option| {
            if option.path.is_ident("vector") {
                is_vector = true;
            } else if option.path.is_ident("group") {
                groups.push(group::parse(&option)?);
            } else {
                return Err(option.error(
                    "a record takes only `group(…)`, `vector` and `crate = path`; `whole` and `with = Type` go on a field",
                ));
            }
            Ok(())
        });

        let (mut fields, mut variants) = (Vec::new(), Vec::new());
        match &input.data {
            Data::Struct(data) => fields = Field::all(&data.fields, &library, &mut errors),
            Data::Enum(data) if data.variants.is_empty() => {
                errors.at(&input.ident, "an enum needs a variant to be stored")
            }
            Data::Enum(data)
                if data.variants.iter().any(|variant| !matches!(variant.fields, Fields::Unit)) =>
            {
                if let Some(variant) = data.variants.iter().nth(1 << u8::BITS) {
                    errors.at(
                        &variant.ident,
                        "an enum with fields can have 256 variants; nest some in another",
                    );
                }
                let mut read = |fields| Field::all(fields, &library, &mut errors);
                variants = Vec::from_iter(
                    data.variants.iter().map(|variant| (&variant.ident, read(&variant.fields))),
                );
            }
            Data::Enum(_) => {
                // Its padding would be moved as part of a number, and no constant can tell that it is there.
                let reprs = input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
                let mut lists = reprs.filter_map(|attribute| attribute.meta.require_list().ok());
                if let Some(list) = lists.find(|list| list.tokens.to_string().contains("align")) {
                    errors
                        .at(list, "an enum with padding cannot be stored; put `align` on a struct around it");
                }
            }
            Data::Union(data) => errors.at(
                data.union_token,
                "a union has no columns; write a struct, and convert with `to_bits` and `from_bits`",
            ),
        }
        group::assign(&groups, input, &mut fields, &mut errors);
        if is_vector {
            check_vector(&input.ident, &fields, &mut errors);
        }
        let record = Self { input, library, is_vector, fields, variants };
        // A lifetime is there for a reference, which has its own message.
        if let Some(lifetime) = input.generics.lifetimes().next()
            && !record.all_fields().any(|field| not_plain_data(&field.source.ty).is_some())
        {
            errors.at(lifetime, "a record cannot borrow; remove the lifetime");
        }
        (record, errors.finish())
    }

    /// The fields of the struct, or of all the variants.
    pub fn all_fields(&self) -> impl Iterator<Item = &Field<'a>> {
        self.fields.iter().chain(self.variants.iter().flat_map(|(_, fields)| fields))
    }
}

impl<'a> Field<'a> {
    /// The type that it is stored as.
    pub fn stored(&self) -> &Type {
        self.wrapper.as_ref().unwrap_or(&self.source.ty)
    }

    fn all(fields: &'a Fields, library: &Path, errors: &mut Errors) -> Vec<Self> {
        let each = fields.iter().zip(fields.members());
        each.map(|(source, member)| Self::new(source, member, library, errors)).collect()
    }

    fn new(source: &'a syn::Field, member: Member, library: &Path, errors: &mut Errors) -> Self {
        let (ty, mut wrapper) = (&source.ty, None);
        options(&source.attrs, errors, |option| {
            let chosen = if option.path.is_ident("whole") {
                parse_quote!(#library::Whole<#ty>)
            } else if option.path.is_ident("with") {
                option.value()?.parse()?
            } else {
                return Err(option.error("unknown option; write `whole` or `with = Type`"));
            };
            match wrapper.replace(chosen) {
                Some(_) => Err(option.error("a field takes only one of `whole` and `with = Type`")),
                None => Ok(()),
            }
        });
        if let Some((part, what, advice)) = not_plain_data(ty) {
            errors.at(part, format!("{what} cannot be stored on a device; {advice}"));
        }
        Self { source, member, wrapper, group: None }
    }
}

fn check_vector(name: &Ident, fields: &[Field], errors: &mut Errors) {
    let Some(first) = fields.first() else { return errors.at(name, "a vector is a struct with fields") };
    let spelling = |field: &Field| field.stored().to_token_stream().to_string();
    for field in fields {
        if field.wrapper.is_some() {
            errors.at(
                field.source,
                "a vector's fields take no options; put `whole` on the field that holds the vector",
            );
        } else if first.wrapper.is_none() && spelling(field) != spelling(first) {
            errors.at(&field.source.ty, "a vector's fields must all have one type");
        }
    }
}

/// Returns the path to the `gpu_layout` crate, and passes the type's other options to `other`.
pub fn type_options(
    attributes: &[Attribute],
    errors: &mut Errors,
    mut other: impl FnMut(ParseNestedMeta) -> syn::Result<()>,
) -> Path {
    let mut library = parse_quote!(::gpu_layout);
    options(attributes, errors, |option| {
        if !option.path.is_ident("crate") {
            return other(option);
        }
        library = option.value()?.parse()?;
        Ok(())
    });
    library
}

fn options(
    attributes: &[Attribute],
    errors: &mut Errors,
    mut each: impl FnMut(ParseNestedMeta) -> syn::Result<()>,
) {
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("gpu_layout")) {
        attribute.parse_nested_meta(&mut each).unwrap_or_else(|error| errors.push(error));
    }
}
