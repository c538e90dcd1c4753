//! Printing from a kernel.

/// Prints a line to standard output from a kernel, with the formatting of `println!`.
///
/// It is for debugging: it slows the kernel a great deal. On a GPU, a line is cut at 255 bytes, and appears
/// when the host next waits for the stream.
///
/// ```
/// use gpu_layout::{kernel_println, prelude::*};
///
/// #[kernel]
/// fn report(value: &f32, #[index] i: usize) {
///     if *value < 0.0 {
///         kernel_println!("value {i} is {value:.2}");
///     }
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let values: GpuVec<f32> = GpuVec::from_slice(&Device::cpu(), &[1.0, -0.5])?;
/// report(&values)?; // Prints "value 1 is -0.50".
/// # Ok(()) }
/// ```
#[macro_export]
macro_rules! kernel_println {
    ($($format:tt)+) => {
        $crate::__private::print_line(::core::format_args!($($format)+))
    };
}
