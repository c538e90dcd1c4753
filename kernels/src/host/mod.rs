//! The algorithms as a program calls them: checks, scratch space, and the order of the kernels.

pub mod cells;
pub mod checks;
#[cfg(feature = "contacts")]
pub mod contacts;
pub mod containers;
#[cfg(feature = "meshes")]
pub mod deposit;
mod hashed;
pub mod histogram;
pub mod index_map;
pub mod jagged;
#[cfg(feature = "meshes")]
pub mod mesh;
pub mod neighbors;
mod points;
pub mod population;
pub mod ranks;
pub mod rearrange;
pub mod reduce;
pub mod scan;
pub mod scratch;
#[cfg(feature = "segments")]
pub mod segments;
pub mod select;
mod serial_sort;
pub mod skin;
pub mod sort;
#[cfg(feature = "contacts")]
pub mod spheres;
#[cfg(feature = "trees")]
pub mod tree;
