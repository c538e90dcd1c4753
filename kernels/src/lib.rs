//! Parallel algorithms for [`gpu_layout`]: reductions, scans, sorts and filters, as in Thrust and CUB, and tools for particle
//! codes, as in Cabana.
//!
//! They work on *records*, which are the elements of a container: numbers, tuples or your own structs, in any memory layout.
//! Pass a whole vector, a slice of it, or one field of every record. An algorithm runs where its data is, on a GPU or on the
//! CPU.
//!
//! ```
//! use gpu_layout::prelude::*;
//! use gpu_layout_kernels::{sort_by_field, sum};
//!
//! let mut stars: GpuVec<(f32, u32)> = GpuVec::from_slice(&Device::best()?, &[(2.5, 7), (-1.0, 8)])?;
//! sort_by_field(&mut stars, |stars| stars.fields().0)?;
//! assert_eq!(stars.to_vec()?, [(-1.0, 8), (2.5, 7)]);
//! assert_eq!(sum(stars.fields().1)?, 15);
//! # Ok::<(), gpu_layout::Error>(())
//! ```
//!
//! # Where to look
//!
//! | job | names |
//! |---|---|
//! | reduce | [`sum`], [`min`], [`max`], [`argmin`], [`argmax`], [`reduce()`], [`histogram()`] |
//! | reduce in parts | [`reduce_by_key`], [`segmented_reduce`], [`unique`] |
//! | scan | [`inclusive_scan`], [`exclusive_scan`] |
//! | sort | [`sort()`], [`sort_pairs`], [`sort_by_field`], [`argsort`] |
//! | move | [`gather`], [`scatter`], [`permute`] |
//! | filter | [`select()`], [`partition`], [`remove`] |
//! | sort, permute or filter several containers | [`IndexMap`], [`remove_with_map`] |
//! | keep a list for each record | [`Jagged`] |
//! | grow and shrink inside kernels | [`Population`] |
//! | find neighbours | [`CellList`], [`NeighborList`], [`PointTree`] |
//! | sum over pairs | [`Pairs`] |
//! | find spheres that touch, and keep a state for each pair | [`ContactList`], [`Spheres`] |
//! | learn when a list is stale | [`Skin`] |
//! | move values between particles and a grid | [`Mesh`], [`Deposit`], and [`Collecting`] to visit only the nodes in use |
//! | run on several processes, with the feature `mpi` | [`Ranks`], [`Bricks`], [`Halo`] |
//!
//! A structure that the host builds has a second type, which a kernel names as its parameter. For example, the host passes a
//! `&CellList`, and the kernel takes [`Cells`]. An *invocation* is one call of a kernel's body, like one CUDA thread.
//!
//! # What holds for all of them
//!
//! - Results have the same bits on every run, on a GPU and on the CPU. Only the order of a [`Population`]'s births varies.
//! - Scratch space comes from the allocator of the records, keys or indices.
//! - An algorithm that returns a value or a length to the host waits for the device, as do
//!   [`Population::grow_to`], an [`IndexMap`], what builds a [`Jagged`], a [`PointTree`] or a [`ContactList`], and the calls
//!   between MPI ranks. The others only queue their work, and report a bad index, or a panic in your code, at the next wait.
//!   What they were to rearrange is then as it was.
//! - Indices are `u32`, so what sorts or moves records takes [`MAX_LEN`] of them at most.
//!
//! # Cargo features
//!
//! The first four are on by default. A program that does not need them builds sooner with `default-features = false`.
//!
//! | feature | adds |
//! |---|---|
//! | `contacts` | [`ContactList`] and [`Spheres`] |
//! | `meshes` | [`Mesh`] and [`Deposit`] |
//! | `segments` | [`reduce_by_key`], [`segmented_reduce`] and [`unique`] |
//! | `trees` | [`PointTree`] |
//! | `checkpoint` | methods that save a [`Jagged`], [`ContactList`], [`Deposit`] or [`Skin`] to a checkpoint, and read it back |
//! | `mpi` | communication between [`Ranks`], through the system's MPI; without it a job has one rank |
//!
//! # Your own operators and predicates
//!
//! GPU code is compiled ahead of time, so name each of your operators and predicates in `instantiate!`, in a library whose
//! `build.rs` compiles kernels:
//!
//! ```
//! use gpu_layout::{accumulate::Operator, prelude::*};
//! use gpu_layout_kernels::{Predicate, reduce, scan, select};
//!
//! pub struct Product;
//!
//! impl Operator<f64> for Product {
//!     const IDENTITY: f64 = 1.0;
//!
//!     fn combine(a: f64, b: f64) -> f64 {
//!         a * b
//!     }
//! }
//!
//! #[derive(Clone, Copy, GpuLayout)]
//! pub struct Above(pub f64);
//!
//! impl Predicate for Above {
//!     type Record = f64;
//!
//!     fn test(&self, value: &f64) -> bool {
//!         *value > self.0
//!     }
//! }
//!
//! gpu_layout::instantiate!(reduce<f64, Product>, scan<f64, Product>, select<Above>);
//!
//! # fn main() -> gpu_layout::Result<()> {
//! let values: GpuVec<f64> = GpuVec::from_slice(&Device::cpu(), &[2.0, 3.0, 4.0])?;
//! assert_eq!(reduce(&values, Product)?, 24.0);
//! assert_eq!(select(&values, Above(2.5))?.to_vec()?, [3.0, 4.0]);
//! # Ok(()) }
//! ```

// What the features share is unused without them.
#![cfg_attr(
    not(all(feature = "contacts", feature = "meshes", feature = "segments", feature = "trees")),
    allow(dead_code)
)]

mod device;
#[cfg_attr(not(gpu_build), path = "tuning/cpu.rs")]
#[cfg_attr(gpu_build, path = "tuning/gpu.rs")]
mod tuning;

pub use device::{
    domain::Domain,
    jagged::{ListMut, Lists},
    lattice::Lattice,
    nearby::Cells,
    neighbors::{Neighbors, Quad},
    pairs::{Pair, Pairs},
    select::Predicate,
    skin::Leash,
};

#[cfg(feature = "contacts")]
pub use device::contacts::touching::{Contact, Contacts};
#[cfg(feature = "meshes")]
pub use device::mesh::{
    Mesh,
    collect::Collecting,
    deposit::{Depositing, Nodes},
    stencil::{Node, Stencil},
    sums::Sums,
};
#[cfg(feature = "trees")]
pub use device::tree::query::{Nearest, Tree};

/// Names the GPU code of [`reduce()`] and [`reduce_into`], for [`instantiate!`](crate#your-own-operators-and-predicates). The
/// sum, minimum and maximum of 32-bit and 64-bit integers and floats are compiled already.
#[allow(non_camel_case_types)]
pub type reduce<T, Op> = device::reduce::reduce<T, Op>;

/// Names the GPU code of all the scans, for [`instantiate!`](crate#your-own-operators-and-predicates). The sums of 32-bit and
/// 64-bit integers and floats are compiled already.
#[allow(non_camel_case_types)]
pub type scan<T, Op> = device::scan::scan<T, Op>;

/// Names the GPU code of [`reduce_by_key`] and [`segmented_reduce`], with any type of key, for
/// [`instantiate!`](crate#your-own-operators-and-predicates). The sums of 32-bit and 64-bit integers and floats are compiled
/// already.
#[allow(non_camel_case_types)]
#[cfg(feature = "segments")]
pub type segments<T, Op> = device::segments::segments<T, Op>;

/// Names the GPU code of [`select()`], [`partition`] and [`remove`] with a [`Predicate`], for
/// [`instantiate!`](crate#your-own-operators-and-predicates).
#[allow(non_camel_case_types)]
pub type select<P> = device::select::select<P>;

/// Names the GPU code of [`Halo::send_back`], for [`instantiate!`](crate#your-own-operators-and-predicates).
#[allow(non_camel_case_types)]
pub type send_back<T, Op> = device::halo::send_back<T, Op>;

#[cfg(not(gpu_build))]
mod host;

#[cfg(not(gpu_build))]
pub use host::{
    cells::CellList,
    checks::MAX_LEN,
    containers::Containers,
    histogram::{Binnable, histogram},
    index_map::{IndexMap, remove_with_map},
    jagged::{Bounds, Jagged},
    neighbors::NeighborList,
    population::Population,
    ranks::{
        Ranks, Traffic,
        bricks::Bricks,
        halo::{Halo, HaloFields},
    },
    rearrange::{gather, permute, scatter},
    reduce::{argmax, argmin, max, min, reduce, reduce_into, sum},
    scan::{exclusive_scan, exclusive_scan_into, inclusive_scan, inclusive_scan_into},
    select::{Choice, partition, remove, select, select_into},
    skin::Skin,
    sort::{Key, argsort, sort, sort_by_field, sort_pairs},
};

#[cfg(all(not(gpu_build), feature = "meshes"))]
pub use host::deposit::Deposit;
#[cfg(all(not(gpu_build), feature = "segments"))]
pub use host::segments::{
    reduce_by_key, reduce_by_key_into, segmented_reduce, segmented_reduce_into, unique, unique_into,
};
#[cfg(all(not(gpu_build), feature = "trees"))]
pub use host::tree::PointTree;
#[cfg(all(not(gpu_build), feature = "contacts"))]
pub use host::{contacts::ContactList, spheres::Spheres};
