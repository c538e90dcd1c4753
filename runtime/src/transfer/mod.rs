//! Copies records between any two layouts, knowing only where their columns are.

mod between;
pub(crate) mod host;
mod request;

pub use request::{Side, Transfer};
