//! The host's end of an appender.

use super::{GpuSliceMut, RecordsMut, prefix::expect_one_length};
use crate::{GpuLayout, Result};

/// What a caller passes for an [`Appender`](crate::Appender): room for records, and the length on the device that says where the
/// next one goes. [`Prefix`](crate::Prefix) then gives the records to other kernels.
///
/// [`Appender`](crate::Appender) has an example.
#[derive(Debug)]
pub struct Append<'a, T: GpuLayout> {
    pub(crate) room: GpuSliceMut<'a, T>,
    pub(crate) len: GpuSliceMut<'a, u64>,
}

impl<'a, T: GpuLayout> Append<'a, T> {
    /// Makes an argument whose records go to `room[len[0]]` and on. `len` must hold one number, which counts those that find
    /// no room too.
    pub fn new(
        room: impl RecordsMut<Item = T, Index = usize> + 'a,
        len: impl RecordsMut<Item = u64, Index = usize> + 'a,
    ) -> Result<Self> {
        let len = len.into_slice_mut();
        expect_one_length(len.as_slice())?;
        Ok(Self { room: room.into_slice_mut(), len })
    }
}
