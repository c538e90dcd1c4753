//! What [`python`](macro@crate::python) and [`python_module!`](crate::python_module) expand to.

mod block;
mod call;
mod container;
mod dlpack;
mod errors;
mod export;
mod field;
mod import;
mod inputs;
mod lending;
mod module;
mod streams;
mod strided;
mod stubs;
mod values;

pub use call::{Function, Given};
pub use container::Class;
pub use inputs::{Input, Need, Output};
pub use module::fill;
pub use pyo3;
pub use values::Value;
