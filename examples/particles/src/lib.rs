//! Lennard-Jones molecular dynamics in reduced units. `physics` is all that runs on the device.

#![forbid(unsafe_code)]

mod physics;

#[cfg(not(target_os = "cuda"))]
pub mod formats;
#[cfg(not(target_os = "cuda"))]
pub mod picture;
#[cfg(not(target_os = "cuda"))]
pub mod simulation;
#[cfg(not(target_os = "cuda"))]
pub mod system;
#[cfg(not(target_os = "cuda"))]
pub mod thermostat;
