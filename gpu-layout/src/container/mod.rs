//! The owners of records on a device, and the host's handles to parts of them.

mod append;
mod array;
mod bits;
mod host_device;
mod host_vec;
mod indexed;
#[cfg(feature = "ndarray")]
mod ndarray;
mod operand;
mod prefix;
mod records;
mod slice;
mod slice_mut;
pub(crate) mod span;
mod staging;
mod storage;
pub(crate) mod total;
mod vec;

pub use append::Append;
pub use array::{GpuArray, GpuArray2, GpuArray3};
pub use host_device::{HostDeviceBuffer, Mirrored, ZeroCopy};
pub use host_vec::{Columns, ColumnsMut, HostVec};
pub(crate) use operand::{Operand, Readable, Writable};
pub use prefix::Prefix;
pub use records::{Records, RecordsMut};
pub use slice::{GpuSlice, LaunchShape};
pub use slice_mut::GpuSliceMut;
pub use total::Total;
pub use vec::GpuVec;
