//! What `gpu-layout`'s build, its macros and its runtime must spell alike. Programs have no use for this crate,
//! and it changes without notice.
//!
//! [`names`] has the symbols, `cfg`s and files. [`bundle`] is the format in which GPU code is embedded in a program.

#![no_std]

mod builtins;
pub mod bundle;
pub mod names;
mod panic;

/// The source of the macros that name the builtins, for the `std` of the GPU build, which can depend on no crate.
pub const BUILTINS_SOURCE: &str = include_str!("builtins.rs");
