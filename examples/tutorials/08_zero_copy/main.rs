//! One piece of code for both kinds of buffer that the host and kernels share.

use gpu_layout::{Mirrored, ZeroCopy, prelude::*};
use tutorials::zero_copy::square;

fn sum_of_squares(buffer: &mut impl HostDeviceBuffer<u64>) -> gpu_layout::Result<u64> {
    buffer.host_mut()?.iter_mut().zip(1..).for_each(|(slot, n)| *slot = n);
    square(buffer.device_slice_mut()?)?;
    // This waits for the kernel. Only a mirrored buffer has anything to copy.
    Ok(buffer.host()?.iter().sum())
}

fn main() -> gpu_layout::Result<()> {
    let device = Device::best()?;
    let mut mirrored = Mirrored::<u64>::filled(&device, 100, 0)?;
    assert_eq!(sum_of_squares(&mut ZeroCopy::filled(&device, 100, 0)?)?, 338_350);
    assert_eq!(sum_of_squares(&mut mirrored)?, 338_350);
    println!("both give 338350; the mirror copied {} times", mirrored.copies());
    Ok(())
}
