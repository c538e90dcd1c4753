//! Reads `group(a, b)`, and checks it against the struct's fields.

use super::parse::Field;
use crate::errors::Errors;
use quote::ToTokens;
use syn::{Data, DeriveInput, Member, Token, meta::ParseNestedMeta, parse::Parse, token::Paren};

/// Returns the fields that one `group` names.
pub fn parse(option: &ParseNestedMeta) -> syn::Result<Vec<Member>> {
    let unnamed = || option.error("name the fields of a group, as in `group(pos, radius)`");
    if !option.input.peek(Paren) {
        return Err(unnamed());
    }
    let list;
    syn::parenthesized!(list in option.input);
    let nested = |error: syn::Error| {
        syn::Error::new(
            error.span(),
            "a group lists the struct's own fields by name, with commas between them",
        )
    };
    let members = Vec::from_iter(list.parse_terminated(Member::parse, Token![,]).map_err(nested)?);
    if members.is_empty() { Err(unnamed()) } else { Ok(members) }
}

/// Gives each field the number of its group.
pub fn assign(groups: &[Vec<Member>], input: &DeriveInput, fields: &mut [Field], errors: &mut Errors) {
    if let (Some(group), Data::Enum(_)) = (groups.first(), &input.data) {
        return errors
            .at(&group[0], "only a struct has groups; to keep an enum together, mark its field `whole`");
    }
    let spelling = |member: &Member| member.to_token_stream().to_string().trim_start_matches("r#").to_owned();
    for (number, group) in (1..).zip(groups) {
        for member in group {
            let name = spelling(member);
            match fields.iter_mut().find(|field| spelling(&field.member) == name) {
                None => errors.at(member, format!("`{}` has no field `{name}`", input.ident)),
                Some(Field { group: Some(_), .. }) => {
                    errors.at(member, format!("`{name}` is in a group already"))
                }
                Some(field) => field.group = Some(number),
            }
        }
    }
}
