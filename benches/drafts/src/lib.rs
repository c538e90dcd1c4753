//! First drafts: kernels written straight from a textbook, as a new user would write them.
//!
//! They measure what the library makes of ordinary code, so they must never be shaped for the optimiser. They have
//! no inline attributes, no kernel options, no `unroll`, `near` or `at_each`. If one is slow, mend the library.
//! Their twins in CUDA C++ are in `benches/twins/drafts`.

#![forbid(unsafe_code)]
#![allow(clippy::needless_range_loop)]

pub mod chemistry;
pub mod detector;
pub mod fast_math;
pub mod granular;
pub mod heat;
pub mod lattice_boltzmann;
pub mod monte_carlo;
pub mod mpm;
pub mod plasma;
pub mod rigid_bodies;
pub mod sparse;
pub mod sph;
