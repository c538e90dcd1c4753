//! Building blocks of particle codes, written on `gpu-layout`'s public API for both devices.

#![forbid(unsafe_code)]

mod cells;
mod domain;
mod neighbors;
mod scan;

pub use domain::Domain;

#[cfg(not(target_os = "cuda"))]
pub use {cells::CellList, neighbors::NeighborList};
