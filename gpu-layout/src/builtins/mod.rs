//! The functions that the compiler, or the `std` of the GPU build, may call from any kernel. On the host, the C library
//! and the compiler's own runtime supply them.

mod float_methods;
mod memory;
mod operators;
