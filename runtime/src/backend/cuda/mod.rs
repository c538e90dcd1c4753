//! The CUDA back end, on the driver API. The driver is loaded at run time.

pub(crate) mod accesses;
mod command;
mod context;
mod copy;
mod driver;
pub mod foreign;
mod graph;
mod mark;
mod memory;
mod modules;
mod occupancy;
mod queue;
mod staging;
mod status;
mod sys;

pub(crate) use context::{count, open};
