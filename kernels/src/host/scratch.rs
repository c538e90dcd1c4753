//! Scratch space, which comes from the allocator of the records that an algorithm works on.

use gpu_layout::{
    GpuLayout, GpuSlice, GpuVec, Records, Result,
    accumulate::{Add, Number, Operator},
};

/// Numbers that a kernel is about to overwrite.
pub fn unspecified<T: Number>(beside: impl Records, len: usize) -> Result<GpuVec<T>> {
    room(beside, len, Add::IDENTITY)
}

/// Records that a kernel is about to overwrite. `record` is any valid one.
pub fn room<T: GpuLayout>(beside: impl Records, len: usize, record: T) -> Result<GpuVec<T>> {
    let mut records = GpuVec::with_capacity_beside(beside, len)?;
    records.resize_for_overwrite(len, record).map(|()| records)
}

pub fn zeros<T: Number>(beside: impl Records, len: usize) -> Result<GpuVec<T>> {
    filled(beside, len, Add::IDENTITY)
}

pub fn filled<T: GpuLayout>(beside: impl Records, len: usize, record: T) -> Result<GpuVec<T>> {
    let mut records = GpuVec::with_capacity_beside(beside, len)?;
    records.resize(len, record).map(|()| records)
}

/// Lends records as one line, row by row. An array with gaps between its rows is copied for that.
pub fn as_line<T: GpuLayout, R>(
    records: impl Records<Item = T>,
    work: impl FnOnce(GpuSlice<T>) -> Result<R>,
) -> Result<R> {
    let records = records.into_slice();
    if let Some(line) = records.flatten() {
        return work(line);
    }
    let mut copy = GpuVec::<T>::with_capacity_beside(records, records.len())?;
    copy.extend_from(records)?;
    work(copy.as_slice())
}

/// Stands in for an argument that a kernel is not to use.
pub fn none<T: GpuLayout>(beside: impl Records) -> GpuVec<T> {
    GpuVec::new(beside.into_slice().device())
}
