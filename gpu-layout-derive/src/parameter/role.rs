//! Reads what a parameter's `&` or attribute says about how it is shared.

use crate::types::{not_plain_data, peel};
use syn::{Attribute, Expr, Ident, Meta, Token, Type, punctuated::Punctuated};

pub struct Parameter {
    /// The type as it is written, with no named lifetime.
    pub ty: Type,
    pub role: Role,
}

pub enum Role {
    /// `&T`
    Each(Box<Type>),
    /// `&mut T`
    EachMut(Box<Type>),
    /// `#[own]`
    Own,
    /// `#[index]`
    Index,
    /// `#[column]`
    Column,
    /// `#[shared(len)]`
    Shared(Box<Expr>),
    /// `#[device]`
    Device,
    /// `#[total]`, or `#[total(Operator)]`
    Total(Option<Box<Type>>),
    /// `#[writes(field, …)]`
    Writes(Vec<Ident>),
    /// The type says the rest.
    Other,
}

pub fn is_role(attribute: &Attribute) -> bool {
    ["own", "index", "column", "shared", "device", "total", "writes"]
        .iter()
        .any(|name| attribute.path().is_ident(name))
}

impl Parameter {
    pub fn new(attributes: &[Attribute], ty: Type) -> syn::Result<Self> {
        let refuse = |ty: &Type, message: &str| Err(syn::Error::new_spanned(ty, message));
        let (role, data) = match peel(&ty) {
            Type::Reference(reference) if reference.mutability.is_some() => {
                (Role::EachMut(reference.elem.clone()), &*reference.elem)
            }
            Type::Reference(reference) => (Role::Each(reference.elem.clone()), &*reference.elem),
            other => (Role::Other, other),
        };
        if let Some((part, what, _)) = not_plain_data(data) {
            let advice = "write `&T` or `&mut T` for this invocation's record, `View<T>` to read any record, or a plain value";
            return refuse(part, &format!("a kernel cannot take {what}; {advice}"));
        }
        let role = match attributes.iter().find(|attribute| is_role(attribute)) {
            None => role,
            Some(_) if !matches!(role, Role::Other) => {
                return refuse(&ty, "a parameter with this attribute is passed by value; remove the `&`");
            }
            Some(attribute) => Role::of(attribute)?,
        };
        Ok(Self { ty, role })
    }

    /// Whether the caller passes anything for it.
    pub fn is_passed(&self) -> bool {
        !matches!(self.role, Role::Index | Role::Shared(_))
    }
}

impl Role {
    fn of(attribute: &Attribute) -> syn::Result<Self> {
        let bare = |role| attribute.meta.require_path_only().map(|_| role);
        match attribute.path().require_ident()?.to_string().as_str() {
            "own" => bare(Self::Own),
            "index" => bare(Self::Index),
            "column" => bare(Self::Column),
            "device" => bare(Self::Device),
            "shared" => Ok(Self::Shared(attribute.meta.require_list()?.parse_args()?)),
            "total" if matches!(attribute.meta, Meta::Path(_)) => Ok(Self::Total(None)),
            "total" => Ok(Self::Total(Some(attribute.parse_args()?))),
            _ => {
                let fields = Vec::from_iter(
                    attribute.parse_args_with(Punctuated::<Ident, Token![,]>::parse_separated_nonempty)?,
                );
                match (1..fields.len()).find(|&position| fields[..position].contains(&fields[position])) {
                    Some(position) => {
                        Err(syn::Error::new_spanned(&fields[position], "this field is named twice"))
                    }
                    None => Ok(Self::Writes(fields)),
                }
            }
        }
    }
}
