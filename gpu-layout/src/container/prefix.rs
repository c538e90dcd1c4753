//! Records whose length is on the device.

use super::{GpuSlice, Records};
use crate::{Error, Result};

/// A kernel argument whose length is read from device memory when the kernel runs, so that the host need not
/// wait to learn it. Zipped with others, it limits the whole launch.
///
/// ```
/// use gpu_layout::{Prefix, prelude::*};
///
/// #[kernel]
/// fn negate(x: &mut i32) {
///     *x = -*x;
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let device = Device::cpu();
/// let mut values: GpuVec<i32> = GpuVec::from_slice(&device, &[1, 2, 3])?;
/// let len: GpuVec<u64> = GpuVec::from_slice(&device, &[2])?;
/// negate(Prefix::new(&mut values, &len)?)?;
/// assert_eq!(values.to_vec()?, [-1, -2, 3]);
/// # Ok(()) }
/// ```
#[doc(alias = "internal_get_size_pointer")]
#[derive(Clone, Copy, Debug)]
pub struct Prefix<'a, A> {
    pub(super) records: A,
    pub(super) len: GpuSlice<'a, u64>,
}

impl<'a, A: Records<Index = usize>> Prefix<'a, A> {
    /// Makes an argument of the first `len[0]` of `records`, or all of them if there are fewer. `len` must hold one number.
    pub fn new(records: A, len: impl Records<Item = u64, Index = usize> + 'a) -> Result<Self> {
        let len = len.into_slice();
        expect_one_length(len).map(|()| Self { records, len })
    }
}

pub(super) fn expect_one_length(len: GpuSlice<u64>) -> Result<()> {
    match len.len() {
        1 => Ok(()),
        count => Err(Error::LengthMismatch(format!("a length on the device is one number, not {count}"))),
    }
}
