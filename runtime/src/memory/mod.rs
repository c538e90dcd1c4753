//! Where containers get their memory: resources, adaptors over them, and typed allocators.
//!
//! A *resource* is a source of untyped memory, as in RMM or `std::pmr`. [`StreamOrdered`] (the default), [`DriverMemory`],
//! [`Pinned`], [`Managed`] and [`HostHeap`] get it from the system. The adaptors [`Pool`], [`Arena`], [`Limit`] and
//! [`Statistics`] wrap another resource, their *upstream*. Pass any of them to a container's constructor that ends in `_in`,
//! and share one through an `Arc`.
//!
//! A resource serves every device: the stream of each request says which. On the CPU, all the system's resources are the host's
//! heap.
//!
//! ```
//! use gpu_layout::{memory::Pinned, prelude::*};
//!
//! let mut numbers: GpuVec<u32> = GpuVec::with_capacity_in(&Device::best()?, 3, Pinned)?;
//! numbers.resize(3, 7)?;
//! assert_eq!(numbers.as_slice().host_view()?.at(2), 7); // The host reads pinned memory without a copy.
//! # Ok::<(), gpu_layout::Error>(())
//! ```

mod allocator;
mod arena;
mod global;
mod limit;
mod pointer;
mod pool;
mod resource;
mod statistics;
mod system;

pub use allocator::{
    Allocator, DeviceAllocator, MallocAllocator, NewAllocator, PolymorphicAllocator, StatelessAllocator,
};
pub use arena::Arena;
pub use global::Global;
pub use limit::Limit;
pub use pointer::DevicePtr;
pub use pool::Pool;
pub use resource::{MemoryKind, MemoryResource, ResourceId};
pub use statistics::{Statistics, Usage};
pub use system::{DriverMemory, HostHeap, Managed, Pinned, StreamOrdered};
