//! Plain structs stored as columns, and kernels over them in safe Rust, on an NVIDIA GPU or on the CPU.
//!
//! You write a struct and a function of one such struct. The library stores each field in its own array, so that memory accesses
//! coalesce, and compiles the function for both devices. A kernel moves only the fields that it uses.
//!
//! ```
//! use gpu_layout::prelude::*;
//!
//! #[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
//! pub struct Particle { pub pos: [f32; 3], pub vel: [f32; 3], pub mass: f32, pub id: u32 }
//!
//! #[kernel]
//! pub fn drift(p: &mut Particle, dt: f32) {
//!     for k in 0..3 { p.pos[k] += p.vel[k] * dt; }
//! }
//!
//! # fn main() -> gpu_layout::Result<()> {
//! let device = Device::cpu(); // `Device::best()?` once the kernel is in a library with a build.rs
//! let host = [Particle { pos: [0.0; 3], vel: [2.0; 3], mass: 1.0, id: 7 }];
//! let mut particles: GpuVec<Particle> = GpuVec::from_slice(&device, &host)?;
//! drift(&mut particles, 0.5)?;
//! assert_eq!(particles.to_vec()?[0].pos, [1.0; 3]);
//! # Ok(()) }
//! ```
//!
//! A kernel runs on a GPU if it is in a library whose `build.rs` calls `gpu_layout_build::compile_kernels()`. The kernels in
//! this reference are not, so their examples use [`Device::cpu`].
//!
//! # Concepts
//!
//! - A **record** is a plain value, such as `Particle`, whose type implements [`GpuLayout`](trait@GpuLayout).
//! - A **column** holds one scalar of every record, such as `pos[0]`.
//! - A **layout** says how the columns lie in memory: [`Soa`] (the default), [`Aos`] or [`Aosoa`]. Kernels run on all of them.
//! - A **container**, such as [`GpuVec`], owns records on a [`Device`]. A **slice** is the host's handle to a part of one.
//! - A **view**, such as [`View`], reads or writes records by index, inside a kernel or in memory that the host can reach.
//! - A **kernel** is a function marked [`#[kernel]`](macro@kernel). Calling it queues a launch on the device's stream.
//! - An **invocation** is one run of a kernel's body, for one record: what one thread does in a simple CUDA kernel.
//! - A **team** is a block of threads that cooperate through shared memory and barriers; see [`team`].
//!
//! # Where to look
//!
//! | to | use |
//! |---|---|
//! | store records on a device | [`GpuVec`], [`GpuArray2`], [`GpuArray3`] |
//! | pass or copy a range, or some fields | [`GpuSlice`], [`GpuSliceMut`], [`select!`] |
//! | keep records on the host, or on both sides | [`HostVec`], [`ZeroCopy`], [`Mirrored`] |
//! | read other records in a kernel | [`View`], [`Fields`] |
//! | write at any index | [`AtomicView`], [`UnsafeView`] |
//! | reduce to a sum, a minimum or a maximum | [`Sum`], [`Min`], [`Max`], [`Total`] |
//! | add records from a kernel | [`Appender`], [`Prefix`] |
//! | use shared memory, shuffles or a grid-wide barrier | [`team`] |
//! | compute in a kernel | [`math`], [`Real`], [`random`] |
//! | pass several parameters as one | [`Parameter`](trait@Parameter) |
//! | overlap work, or replay it as a CUDA graph | [`Stream`], [`Event`], [`Recording`] |
//! | choose where memory comes from | [`memory`] |
//! | work beside CUDA C++ or another CUDA library | [`cuda`] |
//! | debug or measure | [`kernel_println!`], [`profile`], [`time_layouts!`] |
//! | sort, scan or find neighbours | the crate `gpu-layout-kernels` |
//!
//! # Cargo features
//!
//! None is on by default.
//!
//! | feature | adds |
//! |---|---|
//! | `glam`, `half`, `nalgebra`, `num-complex` | those crates' types as records |
//! | `ndarray` | conversions between its arrays and [`GpuArray`] |
//! | `arrow` | the module `arrow`: Arrow IPC (Feather) files |
//! | `checkpoint` | the module `checkpoint`: the whole state of a run in one file |
//! | `vtk` | the module `vtk`: files for ParaView |
//! | `file` | the module `file`: replacing a file in one step. `arrow`, `checkpoint` and `vtk` turn it on |
//! | `cudarc`, `cust` | those crates' streams and buffers in [`cuda`] |
//! | `python` | `#[python]` and `python_module!`, which export records and kernels to Python |
//!
//! Items that this reference hides are for the macros, and change without notice.

#![cfg_attr(gpu_build, feature(rustc_attrs))]

use gpu_layout_runtime::host_only;

/// Calls a macro with the element names and numbers of each size of tuple.
macro_rules! for_tuples {
    ($each:ident) => {
        $each! {
            (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5)
            (A 0 B 1 C 2 D 3 E 4 F 5 G 6) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8)
            (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10)
            (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11)
        }
    };
}
use for_tuples;

pub mod accumulate;
#[cfg(gpu_build)]
mod builtins;
#[doc(hidden)]
mod hash;
mod kernel;
pub mod math;
mod optimiser;
mod print;
pub mod random;
mod record;
pub mod team;
mod unroll;
mod vector;
mod view;

pub use accumulate::{Max, Min, Sum};
pub use gpu_layout_derive::{GpuLayout, Parameter};
pub use gpu_layout_runtime::{PitchedPtr, PitchedPtrMut};
pub use kernel::params::{Parameter, fields::Fields};
pub use math::real::Real;
pub use record::{
    GpuLayout, Scalar, Split, Whole, layout_hash,
    select::{Field, FieldList, Selection},
};
pub use unroll::{is_small_launch, unroll};
pub use vector::Vector;
pub use view::{
    Appender, Atomic, AtomicInteger, AtomicView, Coordinates, Iter, RecordMut, RecordRef, UnsafeView, View,
    View2, View3, ViewMut,
};

#[doc = include_str!("kernel/kernel.md")]
pub use gpu_layout_derive::kernel;

/// Compiles instances of generic kernels for the GPU, whichever crate they come from.
///
/// Write it in a library that has the `build.rs`. A renamed dependency goes first, as `crate = path,`.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// #[kernel]
/// pub fn clear<T: GpuLayout + Default>(value: &mut T) {
///     *value = T::default();
/// }
///
/// gpu_layout::instantiate!(clear<u8>, clear<[f64; 3]>);
///
/// # fn main() -> gpu_layout::Result<()> {
/// let mut bytes: GpuVec<u8> = GpuVec::filled(&Device::cpu(), 2, 7)?;
/// clear(&mut bytes)?;
/// assert_eq!(bytes.to_vec()?, [0, 0]);
/// # Ok(()) }
/// ```
pub use gpu_layout_derive::instantiate;

#[cfg(feature = "python")]
#[doc = include_str!("python/python.md")]
pub use gpu_layout_derive::python;

/// Makes the library a Python module of this name, with every record and function that has [`python`](macro@python).
/// Needs the feature `python`.
///
/// Write it once, as `python_module!(name);`, in a library that maturin builds. A renamed dependency goes first, as `crate = path,`.
/// The module also has `synchronize`, the exception `KernelPanic`, and the text of its `.pyi` file as `__stubs__`.
///
/// [`python`](macro@python) has an example.
#[cfg(feature = "python")]
pub use gpu_layout_derive::python_module;

host_only! {
    #[cfg(feature = "arrow")]
    pub mod arrow;
    #[cfg(all(feature = "checkpoint", not(feature = "arrow")))]
    #[allow(dead_code, unused_imports, reason = "checkpoints use only a part of it")]
    mod arrow;
    #[cfg(feature = "checkpoint")]
    pub mod checkpoint;
    mod container;
    pub mod cuda;
    mod description;
    #[cfg(feature = "file")]
    pub mod file;
    mod layout;
    pub mod profile;
    #[cfg(feature = "python")]
    #[doc(hidden)]
    mod python;
    mod recording;
    #[cfg(any(feature = "arrow", feature = "checkpoint", feature = "vtk"))]
    #[allow(dead_code, reason = "each format uses only a part of it")]
    mod table;
    #[cfg(feature = "vtk")]
    pub mod vtk;

    pub use container::{
        Append, Columns, ColumnsMut, GpuArray, GpuArray2, GpuArray3, GpuSlice, GpuSliceMut, GpuVec, HostDeviceBuffer,
        HostVec, LaunchShape, Mirrored, Prefix, Records, RecordsMut, Total, ZeroCopy,
    };
    pub use description::{ColumnInfo, Description};
    pub use gpu_layout_runtime::{Device, Error, Event, KernelPanic, Result, Stream, memory};
    pub use kernel::params::argument::{Argument, ToKernel};
    pub use layout::{Aos, Aosoa, Layout, Soa};
    pub use recording::{Lend, Loan, Recording};
}

/// The names under which a kernel's parameters appear in its launcher's signature.
///
/// `&T` appears as [`Ref<T>`](parameter::Ref), and `&mut T` as [`Mut<T>`](parameter::Mut). A parameter marked `#[column]`,
/// `#[device]` or `#[total]` appears as [`Column`](parameter::Column), [`OnDevice`](parameter::OnDevice) or
/// [`Finished`](parameter::Finished). Any other type `P` appears as `fn(P)`.
///
/// [`ToKernel`] has an example that names a parameter in this way.
pub mod parameter {
    pub use crate::kernel::params::{
        finished::Finished,
        on_device::OnDevice,
        record::{Mut, Ref},
        view::Column,
    };
}

/// What nearly every program needs: `use gpu_layout::prelude::*;`.
///
/// The [front page](crate) has an example.
pub mod prelude {
    pub use crate::{
        Appender, AtomicView, GpuLayout, Max, Min, Real, RecordMut, RecordRef, Sum, UnsafeView, View, View2,
        View3, ViewMut, Whole, kernel, math, select,
    };

    super::host_only! {
        pub use crate::{
            Aos, Aosoa, Device, GpuArray2, GpuArray3, GpuSlice, GpuSliceMut, GpuVec, HostDeviceBuffer, Soa, Stream, Total,
        };
    }
}

/// Marks a view of records `T` that lasts for `'a`.
type Borrowing<'a, T> = core::marker::PhantomData<(&'a (), fn(T) -> T)>;

mod sealed {
    pub trait Sealed {}
}
use sealed::Sealed;

/// For the code that the macros generate. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use crate::{
        accumulate::private::Arithmetic,
        hash::{mix, mix_text},
        kernel::{
            Kernel, entry,
            params::{
                Param,
                fields::{Halves, Same, hide, update},
                group::{Group, Grouped},
                index::OwnIndex,
                spelling,
                tile::Fixed,
            },
        },
        record::{
            Plain, Wraps,
            builtin::Offsets,
            coding::{Coded, Decoder, Encoder, Sink, Source},
            leaf::{Cursor, Visitor},
            shape::{Member, Shape, Variant},
            stored_bits, unwrapped,
        },
    };
    pub use gpu_layout_abi::{in_root_package, mark_entry};
    pub use gpu_layout_runtime::target::print_line;
    pub use memoffset::offset_of;

    super::host_only! {
        pub use crate::kernel::{launch::{launch, registry::Registration}, params::{argument::Bind, call::Call}};
        pub use gpu_layout_runtime::image::Image;
        pub use inventory::submit;

        #[cfg(feature = "python")]
        pub mod python {
            pub use crate::python::*;
        }
    }

    pub const fn by_value<T>(value: T) -> T {
        value
    }

    pub const fn assert_wraps<W: Wraps<T>, T>() {}
}
