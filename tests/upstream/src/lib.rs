//! Records and kernels for another crate to use.

use columns::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
#[gpu_layout(crate = columns)]
pub struct Span<T> {
    pub ends: [T; 2],
    tag: Secret,
}

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
#[gpu_layout(crate = columns)]
struct Secret(u16);

impl<T> Span<T> {
    pub fn new(ends: [T; 2], tag: u16) -> Self {
        Self { ends, tag: Secret(tag) }
    }

    pub fn tag(&self) -> u16 {
        self.tag.0
    }
}

/// A type that knows nothing of columns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Complex<T> {
    pub re: T,
    pub im: T,
}

#[kernel(crate = columns)]
pub fn scale<R: Real>(value: &mut R, factor: R) {
    *value *= factor;
}

#[kernel(crate = columns)]
pub fn never_compiled(value: &mut u32) {
    *value += 1;
}

#[derive(Clone, Copy, GpuLayout)]
#[gpu_layout(crate = columns)]
#[non_exhaustive]
pub struct Growing {
    pub first: u8,
}
