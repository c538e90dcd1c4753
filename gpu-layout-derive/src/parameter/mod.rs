//! One parameter of a kernel, and `#[derive(Parameter)]`, whose fields are written as such parameters are.

mod group;
mod role;
mod spelling;

pub use group::derive;
pub use role::{Parameter, Role, is_role};
pub use spelling::{Scope, nested};
