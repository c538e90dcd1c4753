//! The algorithms as a program calls them: checks, scratch space, and the order of the kernels.

pub mod cells;
pub mod checks;
pub mod contacts;
pub mod containers;
pub mod deposit;
mod hashed;
pub mod histogram;
pub mod index_map;
pub mod jagged;
pub mod mesh;
pub mod neighbors;
mod points;
pub mod population;
pub mod ranks;
pub mod rearrange;
pub mod reduce;
pub mod scan;
pub mod scratch;
pub mod segments;
pub mod select;
mod serial_sort;
pub mod skin;
pub mod sort;
pub mod spheres;
pub mod tree;
