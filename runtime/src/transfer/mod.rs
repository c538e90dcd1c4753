//! Copies records between any two layouts, knowing only where their columns are.

pub(crate) mod plan;

#[cfg(target_os = "cuda")]
mod kernel;

crate::host_only! {
    mod between;
    pub(crate) mod host;
    mod request;

    pub use request::{Side, Transfer};
}
