//! Batches of records on the host, as the bytes of their stored structs.
//!
//! These types know a record only by its shape, so the code of a file format is compiled once and not for each type.

use crate::{
    Aos, Coordinates, Device, GpuLayout, GpuSlice, GpuVec, Layout, Result,
    container::span::{Moved, Span, side},
    record::shape::Shape,
    view::Window,
};
use gpu_layout_runtime::mapping::{Mapping, Region};
use std::{mem::MaybeUninit, ops::Range};

/// The host holds records of about this many bytes at a time.
const BATCH_BYTES: usize = 64 << 20;

/// A container's records, counted row by row.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    span: Span<'a>,
    shape: &'static Shape,
    rank: usize,
}

impl<'a> Rows<'a> {
    pub fn new<T: GpuLayout, I: Coordinates>(records: GpuSlice<'a, T, I>) -> Self {
        Self { span: records.span, shape: T::SHAPE, rank: I::RANK }
    }

    pub fn shape(&self) -> &'static Shape {
        self.shape
    }

    pub fn len(&self) -> usize {
        self.span.len()
    }

    /// The number of records along each axis that the container has.
    pub fn extent(&self) -> &[usize] {
        &self.span.window.region.extent[..self.rank]
    }

    pub fn download(&self, rows: Range<usize>) -> Result<Stored> {
        assert!(rows.end <= self.len());
        let (mut stored, span) = (Stored::new(self.shape, rows.len()), self.span);
        let transfer = Moved::of(self.shape).to(stored.window(), side(span.window).skip(rows.start));
        // SAFETY: the span holds these rows, and the target is our own.
        unsafe { transfer.download(&span.stream(), &[span.access(false)]) }.map(|()| stored)
    }
}

pub(crate) struct Stored {
    bytes: Vec<MaybeUninit<u8>>,
    len: usize,
    shape: &'static Shape,
}

impl Stored {
    /// Cuts `len` rows into batches. No rows make one empty batch.
    pub fn batches(shape: &Shape, len: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let step = (BATCH_BYTES / shape.size.max(1)).max(1);
        (0..len.max(1)).step_by(step).map(move |start| start..len.min(start + step))
    }

    /// Room for `len` records.
    pub fn new(shape: &'static Shape, len: usize) -> Self {
        Self { bytes: vec![MaybeUninit::uninit(); len * shape.size], len, shape }
    }

    pub fn one<T: GpuLayout>(record: T) -> Result<Self> {
        Rows::new(GpuVec::<T, Aos>::from_slice(&Device::cpu(), &[record])?.as_slice()).download(0..1)
    }

    pub fn repeat(&self, times: usize) -> Self {
        Self { bytes: self.bytes.repeat(times), len: self.len * times, ..*self }
    }

    /// It must have the shape of `T`, and every record must have been given valid values for all the leaves that it has.
    pub unsafe fn append_to<T: GpuLayout, L: Layout>(mut self, vector: &mut GpuVec<T, L>) -> Result<()> {
        // SAFETY: the caller's promise; `grow` gives room for as many records.
        vector.grow(self.len, &mut |room| unsafe { room.upload(self.window(), Moved::all::<T>()) })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The bytes of each record, if they have any.
    pub fn records(&mut self) -> impl Iterator<Item = &mut [MaybeUninit<u8>]> {
        self.bytes.chunks_exact_mut(self.shape.size.max(1))
    }

    /// Returns a window over the records. It is not aligned, which a transfer does not need.
    fn window(&mut self) -> Window {
        Window::new(Mapping::structs(self.bytes.as_mut_ptr().cast(), self.shape.size), Region::line(self.len))
    }
}
