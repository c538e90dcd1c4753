//! Where containers get their memory: resources, adaptors over them, and typed allocators.
//!
//! A resource serves every device: the stream of each request says which. On the CPU, all the system's
//! resources are the host's heap.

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
