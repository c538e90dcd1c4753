//! What `gpu-layout`'s build, its macros and its runtime must spell alike. Programs have no use for this crate,
//! and it changes without notice.
//!
//! [`names`] has the symbols, `cfg`s and files. [`bundle`] is the format in which GPU code is embedded in a program.

#![no_std]

pub mod bundle;
pub mod names;
