//! Lennard-Jones molecular dynamics in reduced units. `physics` is all that runs on the device.
//!
//! The program's flags and files are kept from release to release. This library serves its tests and benchmarks,
//! and changes without notice.

#![forbid(unsafe_code)]

mod physics;

#[cfg(not(gpu_build))]
pub mod formats;
#[cfg(not(gpu_build))]
mod log;
#[cfg(not(gpu_build))]
mod picture;
#[cfg(not(gpu_build))]
pub mod program;
#[cfg(not(gpu_build))]
pub mod simulation;
#[cfg(not(gpu_build))]
pub mod system;
#[cfg(not(gpu_build))]
pub mod thermostat;
