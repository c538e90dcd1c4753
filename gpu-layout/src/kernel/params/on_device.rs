//! `#[device]`: a plain value that is read from device memory when the kernel runs.

use super::{decoder, encoder, signature::Signature, words::WINDOW_WORDS};
use crate::{GpuLayout, record::access};
use core::marker::PhantomData;

/// Stands for a `#[device]` parameter.
///
/// The kernel reads the value from a vector of one record when it runs, so the host need not wait for it.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// #[kernel]
/// fn scale(x: &mut f32, #[device] factor: f32) {
///     *x *= factor;
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let device = Device::cpu();
/// let mut xs: GpuVec<f32> = GpuVec::from_slice(&device, &[1.0, 2.0])?;
/// let factor: GpuVec<f32> = GpuVec::from_slice(&device, &[3.0])?;
/// scale(&mut xs, &factor)?;
/// assert_eq!(xs.to_vec()?, [3.0, 6.0]);
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct OnDevice<T>(PhantomData<T>);

encoder! {
    [T: GpuLayout, A: crate::Records<Item = T>] A => OnDevice<T>, |records, call| {
        let (operand, (kernel, parameter)) = (records.operand(), (call.kernel, call.parameter));
        match operand.span.window.region.count() {
            1 => call.window(operand, false).map(drop),
            count => Err(crate::Error::LengthMismatch(format!(
                "kernel `{kernel}`: `{parameter}` is one value, but its container has {count} records"
            ))),
        }
    };
}

decoder! {
    [T: GpuLayout] OnDevice<T>, lent as T, Signature::new::<T>("on device", WINDOW_WORDS, 0),
    decode: |words| -> T { access::load(&words.window_for::<usize, false>().mapping, 0) }
    lend: |value, _| value
}
