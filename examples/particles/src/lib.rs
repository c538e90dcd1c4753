//! Lennard-Jones molecular dynamics in reduced units. `physics` is all that runs on the device.
//!
//! The program's flags and files are kept from release to release. This library serves its tests and benchmarks,
//! and changes without notice.

#![forbid(unsafe_code)]

mod physics;

#[cfg(not(target_os = "cuda"))]
pub mod formats;
#[cfg(not(target_os = "cuda"))]
mod picture;
#[cfg(not(target_os = "cuda"))]
pub mod program;
#[cfg(not(target_os = "cuda"))]
pub mod simulation;
#[cfg(not(target_os = "cuda"))]
pub mod system;
#[cfg(not(target_os = "cuda"))]
pub mod thermostat;
