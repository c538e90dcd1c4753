//! Handles to records that the running processor can reach: in kernels, and on the host where memory allows.

mod append;
mod atomic;
mod common;
mod coordinates;
mod iter;
mod locate;
mod message;
mod read;
mod record;
mod unchecked;
mod window;
mod write;

pub use append::Appender;
pub use atomic::{Atomic, AtomicInteger, AtomicView};
pub use coordinates::Coordinates;
pub use iter::Iter;
pub use read::{View, View2, View3};
pub use record::{RecordMut, RecordRef};
pub use unchecked::UnsafeView;
pub(crate) use window::Window;
pub use write::ViewMut;
