//! The owners of records on a device, and the host's handles to parts of them.

mod append;
mod array;
mod erased;
mod host_vec;
#[cfg(feature = "ndarray")]
mod ndarray;
mod records;
mod shared;
mod slice;
mod slice_mut;
pub(crate) mod span;
pub(crate) mod total;
mod vec;

pub use append::Append;
pub use array::{GpuArray, GpuArray2, GpuArray3};
pub use host_vec::{Columns, ColumnsMut, HostVec};
pub(crate) use records::{Operand, Readable, Writable};
pub use records::{Prefix, Records, RecordsMut};
pub use shared::{HostDeviceBuffer, Mirrored, ZeroCopy};
pub use slice::GpuSlice;
pub use slice_mut::GpuSliceMut;
pub use total::Total;
pub use vec::GpuVec;
