//! One suite for every device present. With `GPU_LAYOUT_REQUIRE_GPU=1`, a missing GPU fails it.

mod allocation_failures;
mod allocators;
mod arrays;
mod arrow;
mod between_devices;
mod buffers;
mod conformance;
mod foreign;
mod grids;
mod guests;
mod kernels;
mod layouts;
mod math;
mod neighbors;
mod panics;
mod populations;
mod rearranging;
mod recordings;
mod reductions;
mod selections;
mod sorts;
mod streams;
mod support;
mod teams;
mod vec_model;
mod views;
