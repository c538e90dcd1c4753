//! Reads and checks a kernel's options and signature.

use crate::{errors::Errors, parameter::Parameter};
use proc_macro2::TokenStream;
use std::collections::BTreeMap;
use syn::{
    AngleBracketedGenericArguments, Expr, FnArg, ItemFn, Pat, Path, ReturnType, Token,
    parse::{Parse, ParseStream, Parser},
    parse_quote,
    punctuated::Punctuated,
};

pub struct Kernel<'a> {
    pub function: &'a ItemFn,
    /// The path to the `gpu_layout` crate.
    pub library: Path,
    /// The options that are numbers, each with its name in lower case.
    pub numbers: BTreeMap<String, Expr>,
    pub fast_math: bool,
    pub instances: Vec<AngleBracketedGenericArguments>,
    pub parameters: Vec<(&'a Pat, Parameter)>,
}

mod keyword {
    syn::custom_keyword!(fast_math);
}

/// Each sets the constant of `Kernel` that has its name in capitals.
const NUMBER_OPTIONS: [&str; 3] = ["block", "resident", "stack"];

impl<'a> Kernel<'a> {
    pub fn new(options: TokenStream, function: &'a ItemFn) -> Result<Self, (syn::Error, Path)> {
        let mut errors = Errors::default();
        let library = parse_quote!(::gpu_layout);
        let mut kernel = Self {
            function,
            library,
            numbers: BTreeMap::new(),
            fast_math: false,
            instances: Vec::new(),
            parameters: Vec::new(),
        };
        (|input: ParseStream| kernel.options(input))
            .parse2(options)
            .unwrap_or_else(|error| errors.push(error));

        let signature = &function.sig;
        if let ReturnType::Type(_, ty) = &signature.output {
            errors
                .at(ty, "a kernel returns nothing; write through a `&mut T` parameter, or add to a `Sum<T>`");
        }
        if let Some(token) = &signature.asyncness {
            errors.at(token, "a kernel cannot be `async`; its launch already is");
        }
        if let Some(lifetime) = signature.generics.lifetimes().next() {
            errors.at(lifetime, "a kernel takes no lifetime parameters; leave the lifetimes out");
        }
        if let (Some(instance), true) = (kernel.instances.first(), signature.generics.params.is_empty()) {
            errors.at(instance, "only a generic kernel has instances; remove `for <…>`");
        }
        for input in &signature.inputs {
            match input {
                FnArg::Typed(source) => match Parameter::new(&source.attrs, (*source.ty).clone()) {
                    Ok(parameter) => kernel.parameters.push((&source.pat, parameter)),
                    Err(error) => errors.push(error),
                },
                FnArg::Receiver(receiver) => {
                    errors.at(receiver, "a kernel is a free function; write `record: &mut T`")
                }
            }
        }
        match errors.finish() {
            Ok(()) => Ok(kernel),
            Err(error) => Err((error, kernel.library)),
        }
    }

    fn options(&mut self, input: ParseStream) -> syn::Result<()> {
        while !input.is_empty() {
            if input.parse::<Option<Token![for]>>()?.is_some() || input.peek(Token![<]) {
                self.instances.push(input.parse()?);
            } else if input.peek(Token![crate]) {
                self.library = library(input)?;
            } else if input.parse::<Option<keyword::fast_math>>()?.is_some() {
                self.fast_math = true;
            } else if input
                .fork()
                .parse::<syn::Ident>()
                .is_ok_and(|name| NUMBER_OPTIONS.iter().any(|option| name == option))
            {
                let name: syn::Ident = input.parse()?;
                input.parse::<Token![=]>()?;
                self.numbers.insert(name.to_string(), input.parse()?);
            } else {
                return Err(
                    input.error("unknown option; write `for <f32>, <f64>`, `fast_math`, `block = 128`, `resident = 4`, `stack = 65536` or `crate = path`")
                );
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(())
    }
}

fn library(input: ParseStream) -> syn::Result<Path> {
    input.parse::<Token![crate]>()?;
    input.parse::<Token![=]>()?;
    input.parse()
}

/// The input of `instantiate!`.
pub struct Instances {
    pub library: Path,
    pub paths: Punctuated<Path, Token![,]>,
}

impl Parse for Instances {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let mut path = parse_quote!(::gpu_layout);
        if input.peek(Token![crate]) && input.peek2(Token![=]) {
            path = library(input)?;
            input.parse::<Token![,]>()?;
        }
        Ok(Self { library: path, paths: Punctuated::parse_terminated(input)? })
    }
}
