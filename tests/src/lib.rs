//! The records and kernels of the suite in `tests/`. They are in a library so that they reach the GPU.

#![cfg(feature = "slow-tests")]

pub mod algorithms;
pub mod arrays;
pub mod basics;
pub mod contacts;
pub mod core_methods;
pub mod enums;
pub mod failing;
pub mod groups;
pub mod jagged;
pub mod meshes;
pub mod numerics;
pub mod ordinary;
pub mod pairs;
pub mod records;
pub mod references;
pub mod rewritten;
pub mod signatures;
pub mod stacks;
pub mod teams;
pub mod trees;
pub mod vectors;
pub mod views;

#[cfg(not(gpu_build))]
mod devices;
#[cfg(not(gpu_build))]
pub use devices::{devices, gpu_or_skip, skip};
