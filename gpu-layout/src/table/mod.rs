//! Records as the rows of a table on the host, which is what every file format starts from.

mod leaves;
mod stored;

pub(crate) use leaves::{Leaf, Role};
pub(crate) use stored::{Rows, Stored};
