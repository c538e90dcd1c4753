//! A batch of records on the host, as the bytes of their stored structs.

use crate::{
    Aos, Coordinates, Device, GpuLayout, GpuSlice, GpuVec, Layout, Result,
    container::span::{Moved, side},
    view::Window,
};
use gpu_layout_runtime::mapping::{Mapping, Region};
use std::{marker::PhantomData, mem::MaybeUninit, ops::Range};

/// The host holds records of about this many bytes at a time.
const BATCH_BYTES: usize = 64 << 20;

pub(crate) struct Stored<T> {
    bytes: Vec<MaybeUninit<u8>>,
    len: usize,
    records: PhantomData<T>,
}

impl<T: GpuLayout> Stored<T> {
    /// Cuts `len` rows into batches. No rows make one empty batch.
    pub fn batches(len: usize) -> impl Iterator<Item = Range<usize>> {
        let step = (BATCH_BYTES / T::SHAPE.size.max(1)).max(1);
        (0..len.max(1)).step_by(step).map(move |start| start..len.min(start + step))
    }

    /// Room for `len` records.
    pub fn new(len: usize) -> Self {
        Self { bytes: vec![MaybeUninit::uninit(); len * T::SHAPE.size], len, records: PhantomData }
    }

    /// Copies of a record.
    pub fn filled(len: usize, record: T) -> Result<Self> {
        Self::download(GpuVec::<T, Aos>::filled(&Device::cpu(), len, record)?.as_slice(), 0..len)
    }

    /// Some of these records, counted row by row.
    pub fn download<I: Coordinates>(records: GpuSlice<T, I>, rows: Range<usize>) -> Result<Self> {
        assert!(rows.end <= records.len());
        let (mut stored, span) = (Self::new(rows.len()), records.span);
        let transfer = Moved::all::<T>().to(stored.window(), side(span.window).skip(rows.start));
        // SAFETY: the slice holds these rows, and the target is our own.
        unsafe { transfer.download(&span.stream(), &[span.access(false)]) }.map(|()| stored)
    }

    /// Every record must have been given valid values for all the leaves that it has.
    pub unsafe fn append_to<L: Layout>(mut self, vector: &mut GpuVec<T, L>) -> Result<()> {
        // SAFETY: the caller's promise; `grow` gives room for as many records.
        vector.grow(self.len, |room| unsafe { room.upload(self.window(), Moved::all::<T>()) })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The bytes of each record, if they have any.
    pub fn records(&mut self) -> impl Iterator<Item = &mut [MaybeUninit<u8>]> {
        self.bytes.chunks_exact_mut(T::SHAPE.size.max(1))
    }

    /// Returns a window over the records. It is not aligned, which a transfer does not need.
    fn window(&mut self) -> Window {
        Window::new(Mapping::structs(self.bytes.as_mut_ptr().cast(), T::SHAPE.size), Region::line(self.len))
    }
}
