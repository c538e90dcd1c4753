//! Working beside other CUDA code: `cust`, `cudarc`, and kernels in CUDA C++.
//!
//! This crate uses each GPU's primary context, as those libraries and the CUDA runtime do. So they all share
//! memory, with nothing to set up. A thread that has another context gets it back after each of our calls.
//!
//! | job | names |
//! |---|---|
//! | run our work on their stream, or theirs on ours | [`share_stream`], [`raw_stream`] |
//! | pass our records to their kernels | [`lend`], [`RawView`], [`Pointer`] |
//! | pass their buffers to our kernels | [`borrow`], [`borrow_mut`] |
//! | write a kernel in CUDA C++ | [`header()`], [`Module`], [`Function`] |
//!
//! The features `cust` and `cudarc` implement [`ForeignStream`] and [`ForeignBuffer`] for those crates' types.
//! For any other library there are [`share_raw_stream`] and [`borrow_raw`].
//!
//! # Ordering
//!
//! - On a shared stream, their work and ours run in the order of the calls.
//! - What they queue inside [`lend`], on that stream, is ordered against our work on every stream.
//! - What we queue inside [`borrow`] comes after their work so far on the buffer, and before their later work.
//!   `cudarc` tracks that, so the host does not wait. `cust` does not: its blocking calls are followed, its
//!   kernels only if their stream is the one that we run on, and the host waits at the end.
//! - Their kernels run even while a panic of ours is waiting to be taken, and a
//!   [`Recording`](crate::Recording) refuses them.
//! - A shared stream that they are capturing into a graph refuses our work. As CUDA has it, waiting for the whole
//!   device breaks their capture on any stream. We wait so when memory runs out or is released, and when a kernel
//!   that formats text is first launched.

mod arguments;
mod borrow;
#[cfg(feature = "cudarc")]
mod cudarc;
#[cfg(feature = "cust")]
mod cust;
mod header;
mod identifier;
mod module;
mod stream;

pub use arguments::{Argument, ByValue, Pointer, RawView, lend};
pub use borrow::{ForeignBuffer, borrow, borrow_mut, borrow_raw};
pub use header::header;
pub use module::{Function, Geometry, Module};
pub use stream::{ForeignStream, raw_stream, share_raw_stream, share_stream};
