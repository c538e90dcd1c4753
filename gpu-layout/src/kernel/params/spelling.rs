//! From a parameter as it is written to its `Param`, in such a way that an unsuitable one is a single error.
//!
//! The compiler reports an unmet bound wherever a type is named, but is silent about a type that holds a constant with
//! an error in it. So the macros name a parameter through [`If`], whose constant calls one of the `expect` functions. The
//! launcher's signature asks a [`Probe`] instead, and takes [`Anything`] for an unsuitable parameter. A constant in a type
//! cannot use a kernel's generic parameters, so a parameter that mentions them is named directly.

use super::{Param, Parameter, encoder};
use crate::GpuLayout;
use core::marker::PhantomData;

/// Gives a type's unwritten lifetimes the value `'static`. It is implemented for `fn(&()) -> T`.
pub trait Elided {
    type Static;
}

impl<F: FnOnce(&'static ()) -> T, T> Elided for F {
    type Static = T;
}

/// Stands for a parameter that is written with neither `&` nor an attribute.
pub struct ByValue<T>(PhantomData<T>);

/// What stands for a suitable parameter.
pub trait Suitable {
    type Param: Param;
}

impl<P: Param> Suitable for P {
    type Param = P;
}

impl<T: Parameter> Suitable for ByValue<T> {
    type Param = T::Param;
}

/// What a kernel may take a reference to.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take a reference to a `{Self}`",
    label = "a reference is to this invocation's own record of a container, and this type is not a record",
    note = "to give all invocations the same value, drop the `&`",
    note = "a record or a value derives `GpuLayout`; for all the records of a container, write `View<T>`"
)]
pub trait Record {}

#[diagnostic::do_not_recommend]
impl<T: GpuLayout> Record for T {}

pub const fn expect_record<T: Record>() -> bool {
    true
}

pub const fn expect_parameter<T: Parameter>() -> bool {
    true
}

pub const fn expect_param<P: Param>() -> bool {
    true
}

/// `Probe::<S>::IS_SUITABLE` is the inherent constant if that exists, and otherwise the one of [`Unsuitable`].
pub struct Probe<S>(PhantomData<S>);

impl<S: Suitable> Probe<S> {
    pub const IS_SUITABLE: bool = true;
}

pub trait Unsuitable {
    const IS_SUITABLE: bool = false;
}

impl<S> Unsuitable for Probe<S> {}

/// Stands for a parameter of a kernel that does not compile.
pub struct Anything;

encoder! {
    [A] A => Anything, |_, _call| unreachable!("the kernel has a compile error");
}

pub struct If<const IS_SUITABLE: bool>;

pub trait Then<T> {
    type Type;
}

impl<T> Then<T> for If<true> {
    type Type = T;
}

impl<T> Then<T> for If<false> {
    type Type = Anything;
}
